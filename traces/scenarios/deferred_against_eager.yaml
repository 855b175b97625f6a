# Only the CVU reads the MLA's large output, so invalidating it for the CPU is wasted work.
#   mlasim sweep deferred_against_eager.yaml --vary streams.camera.processmla.defer_output_invalidate=true,false --minimize invalidated_bytes
format: 1
duration: 2s
models:
  segmenter: {archive: ../silicon/routes/yolo_v8n_seg_mpk.json, mla_cycles: 855000}
streams:
  camera:
    fps: 60
    model: segmenter
    processmla: {defer_output_invalidate: true}
