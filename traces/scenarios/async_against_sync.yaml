# ResNet-50 at full speed. A synchronous stage leaves the MLA idle between frames.
#   mlasim sweep async_against_sync.yaml --vary streams.batch.processmla.async=true,false
format: 1
duration: 2s
models:
  classifier: {archive: ../silicon/routes/resnet_50_mpk.json, mla_cycles: 645000}
streams:
  batch:
    fps: max
    model: classifier
    processmla: {async: true}
