# 48 decoded cameras feed one Run, which keeps the latest frame of each.
# Giving each its own Run shows what sharing saves:
#   mlasim sweep 48_cameras.yaml --vary streams.camera.share=model,nothing --set streams.camera.join=queue
format: 1
duration: 10s
models:
  detector: {archive: ../silicon/routes/yolo26n-det-int8-b1_mpk.json, mla_cycles: 721000}
streams:
  camera:
    count: 48
    fps: 10
    phase: random
    model: detector
    input: 1280x720 NV12
    input_memory: device
    share: model
    join: latest
    consumer: {work: 500us}
