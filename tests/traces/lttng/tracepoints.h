// Neat's two tracepoints, with the fields that its own parser reads. LTTng includes this file
// several times over, once for each provider and purpose.
#if defined(EMIT_SPANS)
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sima_neat_plugin
#else
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sima_neat_edge
#endif

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints.h"

#include <lttng/tracepoint.h>

// clang-format off
#if defined(EMIT_SPANS)
LTTNG_UST_TRACEPOINT_EVENT(sima_neat_plugin, plugin_span,
  LTTNG_UST_TP_ARGS(int, type, int, node, const char*, element, const char*, backend,
                    const char*, phase, const char*, kernel, int64_t, frame),
  LTTNG_UST_TP_FIELDS(
    lttng_ust_field_integer(uint32_t, event_type, type)
    lttng_ust_field_integer_hex(uint64_t, run_id_hash, 0xA7)
    lttng_ust_field_integer_hex(uint64_t, graph_id_hash, 0xB8)
    lttng_ust_field_integer(int32_t, pipeline_segment_id, 0)
    lttng_ust_field_integer(int32_t, runtime_node_id, node)
    lttng_ust_field_integer(int32_t, public_node_id, node)
    lttng_ust_field_string(plugin_instance_id, element)
    lttng_ust_field_string(element_name, element)
    lttng_ust_field_string(stream_id, "cam0")
    lttng_ust_field_string(backend, backend)
    lttng_ust_field_string(phase, phase)
    lttng_ust_field_string(kernel_name, kernel)
    lttng_ust_field_integer(int64_t, frame_id, frame)
    lttng_ust_field_integer_hex(uint64_t, request_id, frame + 1)
    lttng_ust_field_integer(uint64_t, message_id, 0)))
#else
LTTNG_UST_TRACEPOINT_EVENT(sima_neat_edge, message,
  LTTNG_UST_TP_ARGS(int, type, int, edge, int64_t, frame),
  LTTNG_UST_TP_FIELDS(
    lttng_ust_field_integer(uint32_t, event_type, type)
    lttng_ust_field_integer_hex(uint64_t, run_id_hash, 0xA7)
    lttng_ust_field_integer_hex(uint64_t, graph_id_hash, 0xB8)
    lttng_ust_field_integer(uint64_t, message_id, frame)
    lttng_ust_field_integer(int32_t, edge_id, edge)
    lttng_ust_field_string(stream_id, "cam0")
    lttng_ust_field_integer(int64_t, frame_id, frame)
    lttng_ust_field_integer(int64_t, input_seq, frame)
    lttng_ust_field_integer(int64_t, orig_input_seq, frame)))
#endif
// clang-format on

#if !defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#include <lttng/tracepoint-event.h>
#endif
