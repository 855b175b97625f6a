// The names of formats and media types, and the cost classes of conversions.
#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "pipeline/FormatSpec.h"
#include "pipeline/PayloadType.h"
#include "pipeline/TensorConversion.h"
#include "pipeline/TessellatedTensor.h"

namespace simaai::neat {
namespace {

struct FormatName {
  const char* name;
  FormatTag tag;
};

/// A tag's first entry is the one that is printed.
constexpr auto kFormatNames = std::to_array<FormatName>({
    {"", FormatTag::Auto},
    {"RGB", FormatTag::RGB},
    {"BGR", FormatTag::BGR},
    {"GRAY8", FormatTag::GRAY8},
    {"GRAY", FormatTag::GRAY8},
    {"NV12", FormatTag::NV12},
    {"I420", FormatTag::I420},
    {"YUV420", FormatTag::I420},
    {"YUYV", FormatTag::YUYV},
    {"ENCODED", FormatTag::ENCODED},
    {"H264", FormatTag::H264},
    {"AVC", FormatTag::H264},
    {"H265", FormatTag::H265},
    {"HEVC", FormatTag::H265},
    {"BYTESTREAM", FormatTag::ByteStream},
    {"BYTE_STREAM", FormatTag::ByteStream},
    {"RAW_BYTES", FormatTag::ByteStream},
    {"OPAQUE_BYTES", FormatTag::ByteStream},
    {"OCTET_STREAM", FormatTag::ByteStream},
    {"MLA", FormatTag::MLA},
    {"BBOX", FormatTag::BBOX},
    {"ARGMAX", FormatTag::ARGMAX},
    {"DETESSDEQUANT", FormatTag::DETESSDEQUANT},
    {"FP32", FormatTag::FP32},
    {"INT8", FormatTag::INT8},
    {"UINT8", FormatTag::UINT8},
    {"BF16", FormatTag::BF16},
    {"BFLOAT16", FormatTag::BF16},
    {"EVXX_FLOAT32", FormatTag::EVXX_FLOAT32},
    {"EVXX_INT8", FormatTag::EVXX_INT8},
    {"EVXX_BFLOAT16", FormatTag::EVXX_BFLOAT16},
    {"EVXX_BF16", FormatTag::EVXX_BFLOAT16},
});

constexpr std::array<std::string_view, 4> kMediaTypes{
    "", "video/x-raw", "application/vnd.simaai.tensor", "video/x-h264"};

bool names_type(std::string value, std::string_view type) {
  return normalize_tensor_caps_format(std::move(value)) == type;
}

bool mentions(const std::string& text, std::string_view part) {
  return upper_copy_ascii(text).find(part) != std::string::npos;
}

} // namespace

const char* format_tag_name(FormatTag tag) {
  const auto* found = std::ranges::find(kFormatNames, tag, &FormatName::tag);
  return found != kFormatNames.end() ? found->name : "";
}

std::string format_tag_to_string(FormatTag tag) { return format_tag_name(tag); }

FormatTag format_tag_from_string(const std::string& value) {
  std::string name = upper_copy_ascii(value);
  std::ranges::replace(name, '-', '_');
  const auto* found = std::ranges::find(kFormatNames, name, &FormatName::name);
  return found != kFormatNames.end() ? found->tag : FormatTag::Auto;
}

bool is_raw_video_format(FormatTag tag) { return tag >= FormatTag::RGB && tag <= FormatTag::YUYV; }
bool is_tensor_payload_format(FormatTag tag) { return tag >= FormatTag::ByteStream; }

std::string upper_copy_ascii(std::string value) {
  for (char& letter : value) {
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  return value;
}

std::string normalize_tensor_caps_format(std::string value) {
  constexpr std::string_view kPrefix = "EVXX_";
  std::string type = upper_copy_ascii(value);
  type.erase(0, type.starts_with(kPrefix) ? kPrefix.size() : 0);
  type = type == "FP32" ? "FLOAT32" : type == "BF16" ? "BFLOAT16" : type;
  constexpr std::array kTypes{"FLOAT32", "BFLOAT16", "INT8", "INT16", "INT32"};
  return std::ranges::count(kTypes, type) > 0 ? std::string(kPrefix) + type : std::move(value);
}

bool tensor_format_is_bf16_alias(std::string value) {
  return names_type(std::move(value), "EVXX_BFLOAT16");
}

bool tensor_format_is_fp32_alias(std::string value) {
  return names_type(std::move(value), "EVXX_FLOAT32");
}

bool tensor_format_is_int8_alias(std::string value) {
  return names_type(std::move(value), "EVXX_INT8");
}

bool tensor_format_is_int16_alias(std::string value) {
  return names_type(std::move(value), "EVXX_INT16");
}

bool tensor_format_is_int32_alias(std::string value) {
  return names_type(std::move(value), "EVXX_INT32");
}

std::string normalize_caps_format_for_media(std::string media_type, std::string format) {
  const bool tensor = upper_copy_ascii(std::move(media_type)) ==
                      upper_copy_ascii(media_type_from_payload_type(PayloadType::Tensor));
  return tensor ? normalize_tensor_caps_format(std::move(format)) : format;
}

std::ostream& operator<<(std::ostream& os, const FormatSpec& spec) { return os << spec.str(); }

PayloadType payload_type_from_media_type(std::string_view media_type) {
  if (media_type == "video/x-h265" || media_type == "image/jpeg") {
    return PayloadType::Encoded;
  }
  const auto* found = std::ranges::find(kMediaTypes, media_type);
  return found != kMediaTypes.end() ? static_cast<PayloadType>(found - kMediaTypes.begin())
                                    : PayloadType::Auto;
}

PayloadType input_type_from_media_type(std::string_view media_type) {
  return payload_type_from_media_type(media_type);
}

std::string media_type_from_payload_type(PayloadType payload_type) {
  return std::string(kMediaTypes.at(static_cast<std::size_t>(payload_type)));
}

bool is_tessellated_int8_format(const std::string& fmt) {
  return mentions(fmt, "INT8") && upper_copy_ascii(fmt) != "UINT8";
}

bool is_tessellated_bf16_format(const std::string& fmt) {
  return mentions(fmt, "BF16") || mentions(fmt, "BFLOAT16");
}

ConversionCost estimate_conversion_cost(ConversionKind kind, std::uint64_t bytes_copied) {
  const bool moves_bytes = kind != ConversionKind::Reinterpret && kind != ConversionKind::View;
  return {moves_bytes ? bytes_copied : 0, kind == ConversionKind::Transfer  ? 2
                                          : kind == ConversionKind::Convert ? 1
                                                                            : 0};
}

bool conversion_allowed(ConversionPolicy policy, ConversionKind /*kind*/) {
  return policy != ConversionPolicy::Strict;
}

} // namespace simaai::neat
