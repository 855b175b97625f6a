0:
  name: MLA_0/placeholder_0_0
1:
  name: "MLA_0/add_0"
  start_cycle: 0
  end_cycle: 2999
  run_time: 3.1us
2:
  name: MLA_0/reshape_0
  start_cycle: 3000
  end_cycle: 2999
