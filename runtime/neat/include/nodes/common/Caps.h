#pragma once

#include <memory>
#include <string>

#include "builder/Node.h"

namespace simaai::neat::nodes {

/// GStreamer text is not modelled: a build refuses this node.
std::shared_ptr<Node> Custom(std::string fragment, InputRole role = InputRole::None);

/// Requires images of this format and size; -1 is any.
std::shared_ptr<Node> CapsRaw(const std::string& format, int width = -1, int height = -1,
                              int fps = -1, CapsMemory memory = CapsMemory::Any);
std::shared_ptr<Node> CapsNV12SysMem(int w, int h, int fps);
std::shared_ptr<Node> CapsI420(int w, int h, int fps, CapsMemory memory = CapsMemory::Any);

} // namespace simaai::neat::nodes
