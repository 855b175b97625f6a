# A light detector shares the MLA with bursts of a heavy segmenter, whose jobs cannot be interrupted.
#   mlasim sweep two_models.yaml --vary streams.camera.priority=0,1 --minimize camera.latency_p99_ms
format: 1
duration: 5s
models:
  detector: {archive: ../silicon/routes/yolo26n-det-int8-b1_mpk.json, mla_cycles: 721000}
  segmenter: {archive: ../silicon/routes/yolo26s-seg-bf16-mla_tess_mpk.json, mla_cycles: 6782000}
streams:
  camera:
    count: 4
    fps: 30
    jitter: 2ms
    model: detector
    input: 1280x720 NV12
    run: {overflow_policy: keep_latest}
  survey:
    count: 4
    fps: 4
    phase: 0
    model: segmenter
    input: 1280x720 NV12
