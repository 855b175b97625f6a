// Compiled once for each provider.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#if defined(EMIT_SPANS)
void emit_span(int type, int node, const char* element, const char* backend, const char* phase,
               const char* kernel, int64_t frame) {
  lttng_ust_tracepoint(sima_neat_plugin, plugin_span, type, node, element, backend, phase, kernel,
                       frame);
}
#else
void emit_message(int type, int edge, int64_t frame) {
  lttng_ust_tracepoint(sima_neat_edge, message, type, edge, frame);
}
#endif
