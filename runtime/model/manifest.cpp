#include "runtime/model/manifest.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

#include "runtime/model/manifest_draft.h"
#include "runtime/model/manifest_field.h"
#include "runtime/model/model_error.h"

namespace mlasim {
namespace {

using Field = ManifestField;
using Kind = Step::Kind;

constexpr std::size_t kMaxTensors = 100'000;
constexpr std::ptrdiff_t kMaxStages = 2048;
constexpr std::ptrdiff_t kMaxValues = 2'000'000;
constexpr auto kMaxSize = static_cast<std::int64_t>(kMaxTensorBytes);

const Words<Kind> kKernels{{"quantization_transform", Kind::Quantize},
                           {"dequantization_transform", Kind::Dequantize},
                           {"cast_transform", Kind::Cast},
                           {"tessellation_transform", Kind::Tessellate},
                           {"detessellation_transform", Kind::Detessellate},
                           {"slice_transform", Kind::Slice},
                           {"pack_transform", Kind::Pack},
                           {"unpack_transform", Kind::Unpack},
                           {"reshape_transform", Kind::Reshape},
                           {"batch_flatten_transform", Kind::Reshape},
                           {"pass_through", Kind::PassThrough}};

const Words<std::optional<Kind>> kProcessors{
    {"ev74", std::nullopt}, {"mla", Kind::Mla}, {"a65", Kind::A65}};

const Words<DType> kTypes{{"int8", DType::Int8},     {"uint8", DType::UInt8},
                          {"int16", DType::Int16},   {"uint16", DType::UInt16},
                          {"int32", DType::Int32},   {"bfloat16", DType::BFloat16},
                          {"bf16", DType::BFloat16}, {"float32", DType::Float32},
                          {"fp32", DType::Float32},  {"float64", DType::Float64}};

// RT_POSITVE_INFINITY is the SDK's own spelling.
const Words<Rounding> kRoundings{
    {"tozero", Rounding::TowardZero},       {"rt_zero", Rounding::TowardZero},
    {"tonearest", Rounding::NearestEven},   {"rt_even", Rounding::NearestEven},
    {"topositiveinfinity", Rounding::Up},   {"rt_positve_infinity", Rounding::Up},
    {"tonegativeinfinity", Rounding::Down}, {"rt_negative_infinity", Rounding::Down}};

const Words<CycleSource> kSources{{"measured", CycleSource::Measured},
                                  {"estimate", CycleSource::Estimate}};

template <typename Fact>
void state(const DraftTensor& tensor, std::optional<Fact>& fact, Fact value, const char* what) {
  if (fact && *fact != value) {
    throw InputError(
        fmt::format("it disagrees with another plugin on the {} of '{}'", what, tensor.name));
  }
  fact = std::move(value);
}

void state_type(DraftTensor& tensor, const Field& field) {
  state(tensor, tensor.dtype, field.word(kTypes), "type");
}

void state_shape(DraftTensor& tensor, Shape shape) {
  state(tensor, tensor.shape, std::move(shape), "shape");
}

void state_quantization(DraftTensor& tensor, const Field& params) {
  std::vector<Quantization> channels;
  for (const Field& channel : params["channel_params"].list(1, 1U << 16U)) {
    const std::vector<Field> pair = channel.list(2, 2);
    const double scale = pair[0].number();
    if (scale < 1e-37 || scale > 1e37) {
      channel.fail(fmt::format("holds the scale {}; it must be a positive FP32 number", scale));
    }
    channels.push_back({scale, static_cast<std::int32_t>(pair[1].integer(-65536, 65535))});
  }
  if (!tensor.quantization.empty() && tensor.quantization != channels) {
    throw InputError(
        fmt::format("it disagrees with another plugin on the scale of '{}'", tensor.name));
  }
  tensor.quantization = std::move(channels);
}

void state_tiling(DraftTensor& tiled, DraftTensor& dense, const Field& params, const Shape& shape) {
  const TensorDesc one_tile{.shape = params["slice_shape"].shape()};
  (void)one_tile.elements(); // Throws before as_nhwc could overflow.
  const std::array<std::int64_t, 4> tile = as_nhwc(one_tile.shape);
  if (tile[0] != 1) {
    params["slice_shape"].fail(
        "has a depth; only tiles of rows, columns and channels are modelled");
  }
  state(tiled, tiled.tiling,
        Tiling{{tile[1], tile[2], tile[3]}, params.flag("align_c16"), params.flag("cblock")},
        "tiling");
  for (DraftTensor* tensor : {&tiled, &dense}) {
    state_type(*tensor, params["frame_type"]);
    state_shape(*tensor, shape);
  }
}

Shape only_shape(const Field& shapes) { return shapes.list(1, 1).front().shape(); }

void read_kernel(Step& step, const Field& params, DraftTensor& in, DraftTensor& out) {
  if (step.kind == Kind::Tessellate) {
    return state_tiling(out, in, params, only_shape(params["input_shapes"]));
  }
  if (step.kind == Kind::Detessellate) {
    return state_tiling(in, out, params, params["frame_shape"].shape());
  }
  state_shape(in, only_shape(params["input_shapes"]));
  state_shape(out, only_shape(params["output_shapes"]));
  if (step.kind == Kind::Quantize) {
    state_type(out, params["output_data_type"]);
    state_quantization(out, params);
    step.rounding = params["rounding"].word(kRoundings);
    const auto bits = static_cast<std::int64_t>(8 * element_bytes(out.dtype.value()));
    if (const auto stated = params.find("num_bits"); stated && stated->integer(1, 64) != bits) {
      stated->fail(fmt::format("must be {}, the width of the output's type", bits));
    }
  } else if (step.kind == Kind::Dequantize) {
    state_type(in, params["input_data_type"]);
    state_quantization(in, params);
  } else if (step.kind == Kind::Cast) {
    state_type(out, params["out_dtype"]);
    if (const auto type = params.find("in_dtype")) {
      state_type(in, *type);
    }
  } else if (step.kind == Kind::Slice) {
    step.begin = params["begin"].shape(0);
    Shape extent = params["end"].shape();
    for (std::size_t axis = 0; axis < std::min(extent.size(), step.begin.size()); ++axis) {
      extent[axis] -= step.begin[axis];
    }
    if (extent != out.shape) {
      throw InputError("'begin' and 'end' do not give the shape in 'output_shapes'");
    }
  }
}

class Reader {
public:
  Manifest read(const Field& root) {
    if (const auto name = root.find("name")) {
      manifest_.name = name->text();
    }
    if (const auto version = root.find("model_sdk_version")) {
      manifest_.sdk_version = version->text();
    }
    if (const auto notes = root.find("mlasim")) {
      read_notes(*notes);
    }
    for (const Field& node : root["input_nodes"].list(1, kMaxStepTensors)) {
      read_input(node);
    }
    const std::vector<Field> plugins = root["plugins"].list(1, kMaxManifestSteps);
    manifest_.steps.resize(plugins.size());
    // All outputs first, since a plugin may be listed before the one that feeds it.
    for_each_plugin(plugins, &Reader::read_outputs);
    for_each_plugin(plugins, &Reader::read_step);
    const auto stages = std::ranges::count_if(manifest_.steps, &Step::is_network);
    if (stages == 0 || stages > kMaxStages) {
      throw InputError(
          fmt::format("{} plugins run on the MLA or an A65; 1 to {} may", stages, kMaxStages));
    }
    find_outputs();
    order_steps(manifest_.steps, tensors_);
    manifest_.tensors = resolve_tensors(manifest_.steps, std::move(tensors_));
    for (std::vector<Manifest::Port>* ports : {&manifest_.inputs, &manifest_.outputs}) {
      for (Manifest::Port& port : *ports) {
        std::string name = std::move(port.desc.name);
        port.desc = manifest_.tensors[port.tensor];
        port.desc.name = std::move(name);
      }
    }
    return std::move(manifest_);
  }

private:
  void for_each_plugin(const std::vector<Field>& plugins,
                       void (Reader::*read_part)(Step&, const Field&)) {
    for (std::size_t index = 0; index < plugins.size(); ++index) {
      Step& step = manifest_.steps[index];
      try {
        step.name = plugins[index]["name"].text();
        (this->*read_part)(step, plugins[index]);
      } catch (const InputError& error) {
        throw InputError(fmt::format("plugin {} ('{}'): {}", index + 1, step.name, error.what()));
      }
    }
  }

  void read_notes(const Field& notes) {
    PackNotes& packed = manifest_.packed.emplace();
    if (const auto cycles = notes.find("mla_cycles")) {
      for (const Field& count : cycles->list(1, kMaxManifestSteps)) {
        packed.cycles.push_back(count.integer(1, kMaxCycles));
      }
      packed.source = notes["cycle_source"].word(kSources);
    }
    if (const auto bytes = notes.find("weight_bytes")) {
      packed.weight_bytes = bytes->integer(0, kMaxSize);
    }
    packed.channels_last = notes.flag("twin_channels_last");
  }

  std::size_t declare(const Field& node) {
    DraftTensor tensor{.name = node["name"].text()};
    tensor.size = node["size"].integer(1, kMaxSize);
    if (const auto type = node.find("logical_dtype")) {
      tensor.hinted_dtype = type->word(kTypes);
    }
    if (const auto shape = node.find("logical_shape")) {
      tensor.hinted_shape = shape->shape();
    }
    if (!by_name_.emplace(tensor.name, tensors_.size()).second) {
      throw InputError(fmt::format("two nodes are named '{}'", tensor.name));
    }
    if (tensors_.size() == kMaxTensors) {
      throw InputError(fmt::format("there are over {} nodes", kMaxTensors));
    }
    public_names_.push_back(tensor.name);
    tensors_.push_back(std::move(tensor));
    return tensors_.size() - 1;
  }

  void read_input(const Field& node) {
    Manifest::Port port{.tensor = declare(node), .desc = {.name = node["name"].text()}};
    if (const auto range = node.find("input_range")) {
      const std::vector<Field> ends = range->list(2, 2);
      if (ends[0].number() < ends[1].number()) {
        port.range = {ends[0].number(), ends[1].number()};
      }
    }
    manifest_.inputs.push_back(std::move(port));
  }

  void read_outputs(Step& step, const Field& plugin) {
    for (const Field& node : plugin["output_nodes"].list(1, kMaxStepTensors)) {
      step.outputs.push_back(declare(node));
      // The compiler appends the model's own name for an output: "dequantize_2/bbox_0".
      if (public_names_.back().starts_with(step.name + '/')) {
        public_names_.back().erase(0, step.name.size() + 1);
      }
    }
  }

  void read_step(Step& step, const Field& plugin) {
    for (const Field& node : plugin["input_nodes"].list(1, kMaxStepTensors)) {
      const std::string name = node["name"].text();
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) {
        throw InputError(fmt::format("nothing produces its input '{}'", name));
      }
      const std::uint64_t size = node["size"].integer(1, kMaxSize);
      if (size != tensors_[found->second].size) {
        throw InputError(fmt::format("it reads {} bytes from '{}', which has {}", size, name,
                                     tensors_[found->second].size));
      }
      step.inputs.push_back(found->second);
    }
    const Field config = plugin["config_params"];
    const std::optional<Kind> network = plugin["processor"].word(kProcessors);
    step.kind = network ? *network : config["kernel"].word(kKernels);
    if (network) {
      step.executable = plugin["resources"]["executable"].text();
    }

    const auto expect = [](bool holds) {
      if (!holds) {
        throw InputError("its kernel does not take that many input and output nodes");
      }
    };
    switch (step.kind) {
    case Kind::Mla:
      return read_batch(step, config);
    case Kind::A65:
      hint_types(step.inputs, config["input_types"]);
      return hint_types(step.outputs, config["output_types"]);
    case Kind::PassThrough:
      return expect(step.inputs.size() == step.outputs.size());
    case Kind::Pack:
      return expect(step.outputs.size() == 1);
    case Kind::Unpack:
      expect(step.inputs.size() == 1);
      return hint_parts(step.outputs, config["params"]);
    default:
      expect(step.inputs.size() == 1 && step.outputs.size() == 1);
      read_kernel(step, config["params"], tensors_[step.inputs[0]], tensors_[step.outputs[0]]);
    }
  }

  void read_batch(Step& step, const Field& config) {
    const std::optional<Field> desired = config.find("desired_batch_size");
    const std::optional<Field> actual = config.find("actual_batch_size");
    const std::int64_t batch = desired ? desired->integer(1, kMaxModelBatch) : 1;
    const std::int64_t compiled = actual ? actual->integer(1, batch) : batch;
    step.launches = (batch + compiled - 1) / compiled;
    manifest_.batch_size = std::max(manifest_.batch_size, batch);
    manifest_.compiled_batch_size = std::max(manifest_.compiled_batch_size, compiled);
  }

  void hint_types(const std::vector<std::size_t>& tensors, const Field& types) {
    const std::vector<Field> list = types.list(tensors.size(), tensors.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      tensors_[tensors[index]].hinted_dtype = list[index]["scalar"].word(kTypes);
      const Field shape = list[index]["shape"];
      tensors_[tensors[index]].hinted_shape =
          shape.list(0, kMaxModelRank).empty() ? Shape{1} : shape.shape();
    }
  }

  void hint_parts(const std::vector<std::size_t>& tensors, const Field& params) {
    const std::vector<Field> types = params["tensor_types"].list(tensors.size(), tensors.size());
    const std::vector<Field> shapes = params["tensor_shapes"].list(tensors.size(), tensors.size());
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      if (DraftTensor& tensor = tensors_[tensors[index]]; !tensor.hinted_dtype) {
        tensor.hinted_dtype = types[index].word(kTypes);
        tensor.hinted_shape = shapes[index].shape();
      }
    }
  }

  /// The inputs of a final PassThrough; without one, whatever no plugin reads.
  void find_outputs() {
    std::vector<std::size_t> outputs;
    if (const Step& last = manifest_.steps.back(); last.kind == Kind::PassThrough) {
      outputs = last.inputs;
    } else {
      std::vector<bool> read(tensors_.size());
      for (const Step& step : manifest_.steps) {
        for (const std::size_t tensor : step.inputs) {
          read[tensor] = true;
        }
      }
      for (std::size_t tensor = manifest_.inputs.size(); tensor < read.size(); ++tensor) {
        if (!read[tensor]) {
          outputs.push_back(tensor);
        }
      }
    }
    if (outputs.size() > kMaxStepTensors) {
      throw InputError(fmt::format("the model has over {} outputs", kMaxStepTensors));
    }
    for (const std::size_t tensor : outputs) {
      manifest_.outputs.push_back({.tensor = tensor, .desc = {.name = public_names_[tensor]}});
    }
  }

  Manifest manifest_;
  std::vector<DraftTensor> tensors_;
  std::vector<std::string> public_names_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

template <typename Iterator> bool precedes_networks(Iterator step, Iterator end, Kind kind) {
  return std::any_of(step, std::find_if(step, end, std::mem_fn(&Step::is_network)),
                     [&](const Step& other) { return other.kind == kind; });
}

} // namespace

bool Manifest::has_before_network(Step::Kind kind) const {
  return precedes_networks(steps.begin(), steps.end(), kind);
}

bool Manifest::has_after_network(Step::Kind kind) const {
  return precedes_networks(steps.rbegin(), steps.rend(), kind);
}

Manifest parse_manifest(std::string_view text, std::string_view source) {
  try {
    if (std::ranges::count(text, ',') > kMaxValues) {
      throw InputError(fmt::format("it holds over {} values", kMaxValues));
    }
    const Json root = parse_json(text, "bad JSON");
    return Reader().read(Field(root, "the manifest"));
  } catch (const InputError& error) {
    throw ModelError(ModelError::Class::SchemaError, source, error.what());
  }
}

} // namespace mlasim
