# Written by `mlasim fit` from 16 measured routes.
# Error: latency 1.26% mean, 4.6% worst; fps 1.02% mean, 4.0% worst.
format: 1
a65.handoff: 200us
a65.tensor: 18.9us
mla.job: 10.3us
cvu.jobs: 4
cvu.port_gbps: 9.94
cvu.layout_cycles: 0.289
cvu.plane_cycles: 0.517
cvu.pixel_cycles: 4.66
cvu.ragged_cycles: 1.44
cvu.widen_cycles: 4.53
