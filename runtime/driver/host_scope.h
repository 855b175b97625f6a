#pragma once

namespace mlasim {

/// Marks this thread as running mlasim's own code. Inside it the libc hooks pass through, threads
/// that it starts are the host's, and no other program thread runs unless this one parks. So the
/// runtime needs no locks. Scopes nest.
class HostScope {
public:
  HostScope() { ++depth_; }
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope() { --depth_; }

  [[nodiscard]] static bool active() { return depth_ > 0; }

private:
  friend class ProgramScope;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local int depth_;
};

/// Suspends every HostScope, around a call back into the program.
class ProgramScope {
public:
  ProgramScope() : saved_(HostScope::depth_) { HostScope::depth_ = 0; }
  ProgramScope(const ProgramScope&) = delete;
  ProgramScope& operator=(const ProgramScope&) = delete;
  ~ProgramScope() { HostScope::depth_ = saved_; }

private:
  int saved_;
};

} // namespace mlasim
