#include "policy/DefaultPolicy.h"

#include <fmt/core.h>

namespace simaai::neat::policy {
namespace {

template <typename Number>
Evaluation within(const char* policy, const char* quantity, Number value, Number least,
                  Number most) {
  const bool allowed = least <= value && value <= most;
  return {allowed ? Decision::Allow : Decision::Deny,
          fmt::format("{}: {} {} is {} [{}, {}]", policy, quantity, value,
                      allowed ? "within" : "outside", least, most)};
}

} // namespace

Evaluation DecoderPolicy::validate_resolution(int width, int height) const {
  const Evaluation across = within("decoder_policy", "width", width, 1, max_width);
  return across.ok() ? within("decoder_policy", "height", height, 1, max_height) : across;
}

Evaluation EncoderPolicy::validate_bitrate(int bitrate_kbps) const {
  return within("encoder_policy", "bitrate", bitrate_kbps, min_bitrate_kbps, max_bitrate_kbps);
}

Evaluation MemoryPolicy::validate_pool_bytes(std::size_t requested_bytes) const {
  return within<std::size_t>("memory_policy", "pool size", requested_bytes, 1, max_pool_bytes);
}

Evaluation RtspPolicy::validate_port(int port) const {
  return within("rtsp_policy", "port", port, min_port, max_port);
}

} // namespace simaai::neat::policy
