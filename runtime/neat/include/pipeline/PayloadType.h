#pragma once

#include <string>
#include <string_view>

namespace simaai::neat {

enum class PayloadType { Auto = 0, Image, Tensor, Encoded };
using InputType [[deprecated("use PayloadType")]] = PayloadType;

/// Auto for a media type that Neat does not know.
PayloadType payload_type_from_media_type(std::string_view media_type);
PayloadType input_type_from_media_type(std::string_view media_type);
std::string media_type_from_payload_type(PayloadType payload_type);

} // namespace simaai::neat
