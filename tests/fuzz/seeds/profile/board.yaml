format: 1
base: gen1
name: mine
mla: {clock_mhz: 600, scheduling: fifo}
a65.call: 20us
memory.ocm_bytes: 3MiB
stage.mla_0.cycles: 1000
stage.p/post.time: 1ms
