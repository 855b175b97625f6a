format: 1
products:
  detector:
    scenario: products/one_model.yaml
    set: {streams.one.fps: max, duration: 4s}
    neat: 0.6
    fitted: true
    measured: {one.latency_ms: 7}
    at_least: {fps: 300}
    at_most: {memory_mib: 64}
