#pragma once

#include <cstddef>
#include <string>

// Range checks for a program's own use. The runtime does not consult them.
namespace simaai::neat::policy {

enum class Decision { Allow, Deny };

struct Evaluation {
  Decision decision = Decision::Allow;
  std::string reason;

  bool ok() const noexcept { return decision == Decision::Allow; }
};

struct DecoderPolicy {
  int max_width = 3840;
  int max_height = 2160;
  bool allow_dynamic_caps = true;

  Evaluation validate_resolution(int width, int height) const;
};

struct EncoderPolicy {
  int min_bitrate_kbps = 100;
  int max_bitrate_kbps = 100000;

  Evaluation validate_bitrate(int bitrate_kbps) const;
};

struct MemoryPolicy {
  std::size_t max_pool_bytes = std::size_t{1} << 30U;

  Evaluation validate_pool_bytes(std::size_t requested_bytes) const;
};

struct RtspPolicy {
  int min_port = 1024;
  int max_port = 65535;

  Evaluation validate_port(int port) const;
};

struct DefaultPolicy {
  DecoderPolicy decoder{};
  EncoderPolicy encoder{};
  MemoryPolicy memory{};
  RtspPolicy rtsp{};
};

inline DefaultPolicy make_default_policy() { return {}; }

} // namespace simaai::neat::policy
