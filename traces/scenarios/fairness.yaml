# 24 streams with uneven phases offer 480 fps to one consumer that takes about 420.
#   mlasim sim fairness.yaml
format: 1
duration: 10s
streams:
  camera:
    count: 24
    fps: 20
    phase: random
    input: 1280x720 NV12
    share: consumer
    join: latest
    consumer: {hold: 2.26ms}
