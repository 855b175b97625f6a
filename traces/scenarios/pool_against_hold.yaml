# Six workers each hold one of the MLA's own output buffers while they use it.
#   mlasim sweep pool_against_hold.yaml --vary streams.batch.processmla.output_pool_buffers=1..10 --vary streams.batch.consumer.hold=0ms..4ms --html pools.html
format: 1
duration: 2s
models:
  classifier: {archive: ../silicon/routes/resnet_50_mpk.json, mla_cycles: 645000, post: false}
streams:
  batch:
    fps: max
    model: classifier
    processmla: {output_pool_buffers: 4}
    consumer: {threads: 6, hold: 3ms}
