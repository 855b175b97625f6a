#include "sim/workloads/scenario/stream_reader.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <limits>

#include "runtime/base/text.h"
#include "runtime/base/values.h"
#include "runtime/media/video_jobs.h"
#include "runtime/tiled/kernel_program.h"
#include "sim/workloads/scenario/run_keys.h"

namespace mlasim {
namespace {

auto integer_in(int least, int most) {
  return [=](std::string_view text) { return parse_integer_in(text, least, most); };
}

/// Fails at the first of `keys` that is present.
void forbid(const Field& entry, std::initializer_list<std::string_view> keys,
            std::string_view reason) {
  for (const std::string_view key : keys) {
    if (const auto field = entry.find(key)) {
      field->fail(reason);
    }
  }
}

double parse_rate(std::string_view text) {
  if (lower_case(text) == "max") {
    return 0;
  }
  try {
    return parse_number_in(text, 0.001, 1e6);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; give frames a second, with no unit, or max", error.what()));
  }
}

TensorDesc parse_image(std::string_view text) {
  constexpr int kLongestSide = 16384;
  const std::size_t blank = text.find_last_of(" \t");
  const std::vector<std::string> sides = split(lower_case(text.substr(0, blank)), 'x');
  if (blank == std::string_view::npos || sides.size() != 2) {
    throw InputError(fmt::format("'{}' is not a size and a format, such as 1280x720 NV12", text));
  }
  const int width = parse_integer_in(sides[0], 1, kLongestSide);
  const int height = parse_integer_in(sides[1], 1, kLongestSide);
  constexpr std::size_t kRawFormats = 5;
  const std::size_t format = parse_word(
      text.substr(blank + 1), {"RGB", "BGR", "GRAY8", "NV12", "I420", "H264", "H265", "MJPEG"});
  const bool is_raw = format < kRawFormats;
  const auto pixels = is_raw ? static_cast<PixelFormat>(1 + format) : PixelFormat::Nv12;
  if (is_yuv(pixels) && (width % 2 != 0 || height % 2 != 0)) {
    throw InputError(fmt::format("'{}': this format needs an even width and height", text));
  }
  TensorDesc image =
      is_raw ? picture_of(pixels, {width, height})
             : usual_packet(static_cast<VideoCodec>(format - kRawFormats), {width, height});
  image.name = "image";
  return image;
}

void read_phase(const Field& field, SourceSettings& source) {
  source.phase = SourceSettings::Phase::Listed;
  if (field.is_list()) {
    for (const Field& offset : field.list(1)) {
      source.offsets.push_back(offset.parse(parse_span));
    }
  } else if (field.text().find_first_of("0123456789") != std::string::npos) {
    source.offsets.push_back(field.parse(parse_span));
  } else {
    source.phase = field.parse([](std::string_view text) {
      return parse_enum<SourceSettings::Phase>(text, {"spread", "random"});
    });
    if (source.fps == 0) {
      field.fail("a source with 'fps: max' has no period; give a time");
    }
  }
}

SourceSettings read_source(const Field& entry) {
  SourceSettings source;
  source.fps = entry.require("fps", "30").parse(parse_rate);
  if (const auto phase = entry.find("phase")) {
    read_phase(*phase, source);
  }
  entry.read("jitter", source.jitter, parse_span);
  if (source.fps == 0 && source.jitter > Duration{0}) {
    forbid(entry, {"jitter"}, "a source with 'fps: max' has no times to vary");
  }
  entry.read("frames", source.frames, integer_in(0, std::numeric_limits<int>::max()));
  entry.read("work", source.work, parse_span);
  entry.read("input_memory", source.device_memory, [](std::string_view text) {
    return parse_word(text, {"host", "device"}) == 1;
  });
  return source;
}

ConsumerSettings read_consumer(const Field& keys) {
  ConsumerSettings consumer;
  keys.read("threads", consumer.threads, integer_in(1, 64));
  keys.read("read", consumer.read, parse_flag);
  keys.read("work", consumer.work, parse_span);
  keys.read("hold", consumer.hold, parse_span);
  keys.read("jitter", consumer.jitter, parse_span);
  keys.read("keep", consumer.keep, integer_in(0, 4096));
  return consumer;
}

std::size_t find_model(const Field& field, const std::vector<ScenarioModel>& models) {
  std::vector<std::string> names;
  for (const ScenarioModel& model : models) {
    if (lower_case(model.name) == lower_case(field.text())) {
      return names.size();
    }
    names.push_back(model.name);
  }
  field.fail(
      fmt::format("'{}' is not among 'models'{}", field.text(), hint_for(field.text(), names)));
}

void read_route(const Field& entry, const std::vector<ScenarioModel>& models, StreamGroup& group) {
  entry.read("input", group.image, parse_image);
  if (const auto kernel = entry.find("kernel")) {
    forbid(entry, {"model", "input", "input_memory", "processmla"},
           "does not apply to a stream with a 'kernel'");
    group.kernel = read_kernel_program(*kernel);
  } else if (const auto model = entry.find("model")) {
    group.model = find_model(*model, models);
  } else if (group.image) {
    forbid(entry, {"processmla", "processcvu", "priority"}, "needs a 'model' or a 'kernel'");
  } else {
    entry.fail("name a 'model' or a 'kernel', or give an 'input' that passes straight through");
  }
}

/// "5" or "0..12".
std::pair<int, int> parse_crops(std::string_view text) {
  constexpr int kMost = 1000;
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos && text.find('-', 1) != std::string_view::npos) {
    throw InputError(
        fmt::format("'{}' is not a count; write a range with two dots, as in 0..4", text));
  }
  const int fewest = parse_integer_in(text.substr(0, dots), 0, kMost);
  return {fewest, dots == std::string_view::npos
                      ? fewest
                      : parse_integer_in(text.substr(dots + 2), fewest, kMost)};
}

std::vector<CascadeStep> read_cascade(const Field& steps,
                                      const std::vector<ScenarioModel>& models) {
  constexpr std::size_t kMostSteps = 8;
  std::vector<CascadeStep> cascade;
  for (const Field& keys : steps.is_list() ? steps.list(0, kMostSteps) : std::vector{steps}) {
    CascadeStep& step =
        cascade.emplace_back(CascadeStep{find_model(keys.require("model", "NAME"), models)});
    keys.read("input", step.image, parse_image);
    keys.read("work", step.work, parse_span);
    if (const auto crops = keys.find("per_frame")) {
      std::tie(step.fewest, step.most) = crops->parse(parse_crops);
    }
    if (step.image && step.image->coding) {
      forbid(keys, {"input"}, "a crop is a raw picture");
    }
  }
  return cascade;
}

void read_video(const Field& entry, StreamGroup& group) {
  using Send = StreamGroup::Send;
  const Coding* coding = group.image && group.image->coding ? &*group.image->coding : nullptr;
  if (coding == nullptr) {
    forbid(entry, {"decoder"}, "needs an 'input' in H264, H265 or MJPEG");
  } else {
    forbid(entry, {"input_memory"}, "compressed video comes from the network, in host memory");
  }
  if (const auto decoder = entry.find("decoder")) {
    decoder->read("num_buffers", group.decoder_buffers, integer_in(1, 4096));
  }
  entry.read("send", group.send, [](std::string_view text) {
    return parse_enum<Send>(text, {"nothing", "passthrough", "h264", "h265"});
  });
  if (group.send == Send::Passthrough &&
      (coding == nullptr || coding->codec == VideoCodec::Mjpeg)) {
    forbid(entry, {"send"}, "'passthrough' needs an 'input' in H264 or H265");
  }
  if (group.send != Send::Nothing && coding == nullptr &&
      (!group.image || group.image->pixels != PixelFormat::Nv12)) {
    forbid(entry, {"send"}, "the encoder needs an 'input' that is NV12 or compressed");
  }
}

void read_runtime_options(const Field& entry, StreamGroup& group) {
  for (const char* name : {"run", "processmla", "processcvu"}) {
    const auto keys = entry.find(name);
    for (const Field& field : keys ? keys->entries() : std::vector<Field>{}) {
      (void)field.parse([&](const std::string& text) {
        return apply_run_key({fmt::format("{}.{}", name, field.key()), text}, group.run,
                             group.jobs);
      });
    }
  }
  entry.read("priority", group.jobs.mla.priority, integer_in(-1000, 1000));
  group.jobs.cvu.priority = group.jobs.mla.priority;
  if (const auto output = entry.find("output")) {
    output->read("max_buffers", group.output.max_buffers, integer_in(1, 4096));
    output->read("drop", group.output.drop, parse_flag);
  }
}

} // namespace

Duration parse_span(std::string_view text) {
  const Duration span = parse_duration(text);
  if (span > std::chrono::weeks{1}) {
    throw InputError(fmt::format("'{}' is over the limit of 168h", text));
  }
  return span;
}

StreamGroup read_stream(const Field& entry, const std::vector<ScenarioModel>& models) {
  StreamGroup group{.name = std::string(entry.key()), .origin = entry.origin()};
  entry.read("count", group.count, integer_in(0, kMaxScenarioStreams));
  entry.read("share", group.share, [](std::string_view text) {
    return parse_enum<StreamGroup::Share>(text, {"nothing", "consumer", "model"});
  });
  entry.read("join", group.join_latest, [](std::string_view text) {
    return parse_word(text, {"queue", "latest"}) == 1;
  });
  if (group.join_latest && group.share == StreamGroup::Share::Nothing) {
    forbid(entry, {"join"}, "the copies join only with 'share: model' or 'share: consumer'");
  }
  read_route(entry, models, group);
  read_video(entry, group);
  if (!group.model) {
    forbid(entry, {"then"}, "needs a 'model' to come first");
  } else if (const auto steps = entry.find("then")) {
    group.cascade = read_cascade(*steps, models);
  }
  group.source = read_source(entry);
  if (group.join_latest && group.source.fps == 0) {
    forbid(entry, {"join"}, "'latest' never makes a source wait, so it needs a rate, not 'max'");
  }
  read_runtime_options(entry, group);
  if (const auto consumer = entry.find("consumer")) {
    group.consumer = read_consumer(*consumer);
  }
  return group;
}

StreamGroup read_guest(const Field& entry, const std::vector<StreamGroup>& earlier) {
  const Field with = entry.require("with", "NAME");
  const auto host =
      std::ranges::find(earlier, lower_case(with.text()),
                        [](const StreamGroup& group) { return lower_case(group.name); });
  if (host == earlier.end() || host->share == StreamGroup::Share::Nothing || host->host) {
    with.fail("must name an earlier entry that has 'share: model' or 'share: consumer'");
  }
  constexpr std::array<std::string_view, 7> kOwnKeys{"with",   "count",  "fps", "phase",
                                                     "jitter", "frames", "work"};
  for (const Field& field : entry.entries()) {
    if (std::ranges::count(kOwnKeys, lower_case(field.key())) == 0) {
      field.fail(fmt::format("the streams of one Run have the same; set it in '{}'", host->name));
    }
  }
  StreamGroup guest = *host;
  guest.name = entry.key();
  guest.origin = entry.origin();
  guest.host = host - earlier.begin();
  guest.count.reset();
  entry.read("count", guest.count, integer_in(0, kMaxScenarioStreams));
  guest.source = read_source(entry);
  guest.source.device_memory = host->source.device_memory;
  if (guest.join_latest && guest.source.fps == 0) {
    forbid(entry, {"fps"}, "'join: latest' never makes a source wait, so it needs a rate");
  }
  return guest;
}

} // namespace mlasim
