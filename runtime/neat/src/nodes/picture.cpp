// Preprocessing, for the Preproc node and for models that take pictures.
#include "runtime/neat/src/nodes/picture.h"
#include "runtime/driver/filter_names.h"

#include <algorithm>
#include <cmath>

#include "nodes/sima/Preproc.h"
#include "runtime/engine/pipeline_spec.h"
#include "runtime/neat/src/misfit.h"
#include "runtime/neat/src/nodes/conversions.h"
#include "runtime/neat/src/nodes/model_plan.h"
#include "runtime/neat/src/sdk.h"

namespace simaai::neat {
namespace internal {

using mlasim::PixelFormat;
using mlasim::PreprocessParams;

namespace {

bool is_planar(PixelFormat format) {
  return format == PixelFormat::Nv12 || format == PixelFormat::I420;
}

void require_picture(const PictureInput& input, const TensorDesc& got) {
  const auto complaint = [&](const std::string& wanted) {
    return fmt::format("Preproc takes {}, but got {}", wanted, mlasim::describe(got));
  };
  const auto reject = [&](const char* code, const std::string& wanted) {
    fail(code, complaint(wanted));
  };
  const char* wrong_format =
      has(Change::ElementErrorCodes) ? error_codes::kInputShape : error_codes::kMediaFormat;
  const auto is_colour = [](PixelFormat format) {
    return format == PixelFormat::Rgb || format == PixelFormat::Bgr;
  };
  if (got.pixels == PixelFormat::None) {
    const std::string wanted = "a UINT8 picture with semantic.image set";
    if (got.dtype == DType::UInt8) {
      fail_to_fit(Misfit::Of::Contract, error_codes::kInputShape, complaint(wanted));
    }
    reject(error_codes::kInputShape, wanted);
  }
  if (input.format != PixelFormat::None && got.pixels != input.format) {
    if (!is_colour(input.format) || !is_colour(got.pixels) || has(Change::ColourMustMatch)) {
      reject(wrong_format, fmt::format("{} pictures", mlasim::name_of(input.format)));
    }
    warn("portability",
         fmt::format("Preproc was set up for {} and reads a picture as {}, as that is tagged so. "
                     "Neat 0.6 refuses it",
                     mlasim::name_of(input.format), mlasim::name_of(got.pixels)),
         "A cv::Mat that is pushed to a chain is BGR unless InputOptions::format says otherwise.");
  }
  mlasim::Shape shape = got.shape;
  if (is_planar(got.pixels)) {
    shape.push_back(1);
  }
  const auto [batch, rows, columns, channels] = mlasim::as_nhwc(shape);
  if (batch != input.batch || channels != (is_colour(got.pixels) ? 3 : 1) || got.tiling) {
    reject(error_codes::kInputShape,
           input.batch == 1
               ? "one picture, with the channels of its format"
               : fmt::format("one tensor of [{}, rows, columns, channels] in RGB, BGR or GRAY8",
                             input.batch));
  }
  const auto [width, height] = input.largest;
  if (input.exact && (columns != width || rows != height)) {
    reject(error_codes::kInputShape, fmt::format("only {}x{} pictures", width, height));
  }
  if (columns > width || rows > height || channels > input.max_depth) {
    const std::string wanted =
        fmt::format("pictures up to {}x{} with {} channels (see preprocess.input_max_width, "
                    "input_max_height and input_max_depth)",
                    width, height, input.max_depth);
    if (input.of_model) {
      fail_to_fit(Misfit::Of::Contract, error_codes::kInputCapacity, complaint(wanted));
    }
    reject(error_codes::kInputCapacity, wanted);
  }
}

PixelFormat parse_pixels(const char* field, const std::string& name) {
  const PixelFormat format = mlasim::to_pixels(format_tag_from_string(name));
  if (format == PixelFormat::None) {
    fail(error_codes::kMediaFormat,
         fmt::format("Preproc: {} is '{}', not RGB, BGR, GRAY8, NV12 or I420", field, name));
  }
  return format;
}

PreprocessParams::Filter parse_filter(const std::string& who, const std::string& scaling_type) {
  if (const auto filter = mlasim::filter_named(scaling_type)) {
    return *filter;
  }
  refuse(fmt::format(
      "{}: the scaling_type '{}' (unlike BILINEAR, NEAREST_NEIGHBOUR, BICUBIC and INTERAREA)", who,
      scaling_type));
}

void require_modelled(const PreprocOptions& options) {
  const PreprocOptions usual;
  const auto either = [](int value, int other) { return value == 0 || value == other; };
  for (const auto& [modelled, what] : {
           std::pair{options.single_output_handoff, "single_output_handoff = false"},
           {options.input_offset == 0, "an input_offset"},
           {options.input_stride == 1 && options.output_stride == 1, "a stride other than 1"},
           {either(options.scaled_width, options.output_width()) &&
                either(options.scaled_height, options.output_height()),
            "a scaled size other than the output's"},
           {options.cpu == usual.cpu || options.cpu == "EV74", "a cpu other than the CVU"},
           {options.debug == usual.debug, "debug output"},
       }) {
    if (!modelled) {
      refuse(fmt::format("Preproc with {}", what));
    }
  }
}

PreprocessParams params_of(const PreprocOptions& options) {
  const std::string padding = upper_copy_ascii(options.padding_type);
  if (padding != "CENTER" && padding != "TOPLEFT" && padding != "NONE") {
    refuse("Preproc with the padding_type " + options.padding_type);
  }
  using enum PreprocessParams::Fit;
  PreprocessParams params{.fit = !options.aspect_ratio ? Stretch
                                 : padding == "NONE"   ? Crop
                                                       : Letterbox,
                          .centered = padding != "TOPLEFT",
                          .output_pixels = parse_pixels("output_img_type", options.output_img_type),
                          .normalize = options.normalize,
                          .mean = three_of("channel_mean", options.channel_mean),
                          .stddev = three_of("channel_stddev", options.channel_stddev)};
  set_sampling("Preproc", options.scaling_type, options.pad_value, params);
  return params;
}

NodeRecipe preproc_recipe(const PreprocOptions& options) {
  require_modelled(options);
  const PreprocessParams params = params_of(options);
  if (!options.has_output_shape() ||
      options.output_channels() != (params.output_pixels == PixelFormat::Gray8 ? 1 : 3)) {
    fail(error_codes::kOptionOutOfRange,
         "Preproc: output_shape must be {rows, columns, channels of output_img_type}");
  }
  if (options.batch_size < 1 || options.batch_size > mlasim::kMaxModelBatch) {
    fail(error_codes::kOptionOutOfRange,
         fmt::format("Preproc: batch_size must be from 1 to {}", mlasim::kMaxModelBatch));
  }
  TensorDesc output{"output_tensor",
                    parse_dtype(options.output_dtype),
                    {options.batch_size, options.output_height(), options.output_width(),
                     options.output_channels()}};
  const bool real = output.dtype == DType::Float32 || output.dtype == DType::BFloat16;
  if (options.q_scale.has_value() != options.q_zp.has_value() ||
      (options.q_scale ? real : !real && options.normalize)) {
    fail(error_codes::kOptionOutOfRange, "Preproc: q_scale and q_zp go together, with an integer "
                                         "output_dtype, and normalised integers need them");
  }
  if (options.q_scale && options.q_zp) {
    output.quantization = {checked_quantization("Preproc", *options.q_scale, *options.q_zp)};
  }
  if (options.tessellate) {
    output.tiling =
        checked_tiling("Preproc", {options.slice_shape.begin(), options.slice_shape.end()});
  }

  PictureInput input{.exact = !options.dynamic_input_dims,
                     .batch = options.batch_size,
                     .of_model = options.model_managed_contract};
  if (!options.input_img_type.empty()) {
    input.format = parse_pixels("input_img_type", options.input_img_type);
  }
  if (options.input_height() > 0 && options.input_width() > 0) {
    input.largest = {options.input_width(), options.input_height()};
  } else if (input.exact || !options.input_shape.empty()) {
    fail(error_codes::kOptionOutOfRange, "Preproc: input_shape must give rows and columns");
  }
  NodeRecipe recipe = picture_recipe(input, preprocess_job(input, params, output));
  recipe.element_name = options.element_name;
  recipe.pool_buffers = pool_buffers_of("Preproc", options);
  return recipe;
}

} // namespace

TensorDesc PictureInput::desc() const {
  TensorDesc desc{"image", DType::UInt8, {largest.height, largest.width}, format};
  if (is_planar(format)) {
    if (batch != 1) {
      refuse("a batch of NV12 or I420 pictures");
    }
    desc.shape = {largest.height + largest.height % 2, largest.width + largest.width % 2};
    return desc;
  }
  if (format == PixelFormat::None) {
    desc.pixels = PixelFormat::Rgb;
  }
  desc.shape.push_back(format == PixelFormat::Gray8 ? 1 : 3);
  if (batch != 1) {
    desc.shape.insert(desc.shape.begin(), batch);
  }
  return desc;
}

PreprocessParams::Fit to_fit(ResizeMode mode) { return static_cast<PreprocessParams::Fit>(mode); }

const char* name_of(PreprocessParams::Fit fit) {
  return token_of(fit, std::array{"stretch", "letterbox", "crop"});
}

std::array<float, 3> three_of(const char* field, const std::vector<float>& values) {
  if (values.size() != 1 && values.size() != 3) {
    fail(error_codes::kOptionOutOfRange, fmt::format("{} needs 1 or 3 values", field));
  }
  return {values.front(), values[values.size() / 2], values.back()};
}

void set_sampling(const std::string& who, const std::string& scaling_type, int pad_value,
                  PreprocessParams& params) {
  params.filter = parse_filter(who, scaling_type);
  const auto positive = [](float value) { return std::isfinite(value) && value > 0; };
  if (pad_value < 0 || pad_value > 255) {
    fail(error_codes::kOptionOutOfRange, who + ": pad_value must be from 0 to 255");
  }
  if (params.normalize && !std::ranges::all_of(params.stddev, positive)) {
    fail(error_codes::kOptionOutOfRange, who + ": stddev values must be > 0");
  }
  if (is_planar(params.output_pixels)) {
    refuse(who + ": output as NV12 or I420");
  }
  params.pad_value = static_cast<std::uint8_t>(pad_value);
}

JobPtr preprocess_job(const PictureInput& input, const PreprocessParams& params,
                      const TensorDesc& output) {
  mlasim::JobBuilder job("preproc", Unit::Cvu, {input.desc()});
  TensorDesc dense = output;
  dense.tiling.reset();
  const auto picture = job.add(mlasim::OpKind::Preprocess, job.input(0), dense, params);
  return job.finish(
      {output.tiling ? job.add(mlasim::OpKind::Tessellate, picture, output) : picture});
}

PreprocessRuntimeMeta geometry_of(const mlasim::JobProgram& job, mlasim::PictureSize source) {
  const mlasim::Op& op = job.ops.front();
  const auto& params = std::get<PreprocessParams>(op.params);
  const auto [batch, rows, columns, channels] = mlasim::as_nhwc(op.outputs.front().desc.shape);
  const auto [x, y] = mlasim::fit_picture(source, {columns, rows}, params.fit, params.centered);
  const auto whole = [](std::int64_t pixels) {
    return static_cast<int>(std::max<std::int64_t>(pixels, 0));
  };
  PreprocessRuntimeMeta meta{
      .original_width = whole(source.width),
      .original_height = whole(source.height),
      .resized_width = whole(columns),
      .resized_height = whole(rows),
      .scaled_width = whole(x.scaled),
      .scaled_height = whole(y.scaled),
      .pad_left = whole(x.offset),
      .pad_right = whole(columns - x.scaled - x.offset),
      .pad_top = whole(y.offset),
      .pad_bottom = whole(rows - y.scaled - y.offset),
      .resize_mode = name_of(params.fit),
      .color_out = std::string(mlasim::name_of(params.output_pixels)),
      .normalize = params.normalize,
      .quantize = !op.outputs.front().desc.quantization.empty(),
      .tessellate = job.results.front().desc.tiling.has_value(),
  };
  meta.affine_m00 = meta.affine_scale_x = 1 / x.scale;
  meta.affine_m11 = meta.affine_scale_y = 1 / y.scale;
  meta.affine_m02 = meta.affine_offset_x = x.to_source(0);
  meta.affine_m12 = meta.affine_offset_y = y.to_source(0);
  return meta;
}

NodeRecipe picture_recipe(const PictureInput& input, const JobPtr& job) {
  NodeRecipe recipe = fixed_recipe("Preproc", job, nullptr);
  const auto [batch, rows, columns, channels] =
      mlasim::as_nhwc(job->ops.front().outputs.front().desc.shape);
  recipe.output.height = static_cast<int>(rows);
  recipe.output.width = static_cast<int>(columns);
  recipe.output.depth = static_cast<int>(channels);
  recipe.output.layout = "HWC";
  recipe.inputs = {"input_image"};
  recipe.plan = [job](const Arrival& arrival) {
    if (arrival.pre_unit == Unit::A65) {
      throw std::invalid_argument(
          "Preproc runs on the EV74 only, but the options put preprocessing on A65");
    }
    return Jobs{job};
  };
  recipe.check = [input, job](const TensorDescs& arriving) {
    TensorDescs rest = arriving;
    if (!rest.empty()) {
      require_picture(input, rest.front());
      if (rest.front().pixels == PixelFormat::Nv12 && has(Change::GreyRefusesNv12) &&
          std::get<PreprocessParams>(job->ops.front().params).output_pixels == PixelFormat::Gray8) {
        fail(error_codes::kKernelUnsupported, "in Neat 0.6 Preproc does not turn NV12 into GRAY8");
      }
      rest.front() = job->inputs.front();
    }
    require_tensors("Preproc", job->inputs, rest);
  };
  recipe.finish = [job](Sample& pulled, const Sample& pushed, const mlasim::Frame& frame) {
    if (frame.source_width <= 0 || frame.source_height <= 0) {
      return;
    }
    PreprocessRuntimeMeta meta = geometry_of(*job, {frame.source_width, frame.source_height});
    if (const Tensor* picture = first_tensor(pushed);
        picture != nullptr && picture->semantic.image) {
      meta.color_in = Sample::image_format_string(picture->semantic.image->format);
    }
    for (Tensor& tensor : pulled.tensors) {
      tensor.semantic.preprocess = meta;
    }
  };
  recipe.suggest = [format = input.desc().pixels](InputOptions& options) {
    if (options.format.empty()) {
      options.format = std::string(mlasim::name_of(format));
    }
  };
  return recipe;
}

} // namespace internal

PreprocOptions::PreprocOptions(const Model& model) {
  using Fit = mlasim::PreprocessParams::Fit;
  const internal::ModelPlan& plan = *internal::ModelAccess::plan(model);
  const Model::PreprocessRequirements needs = model.preprocess_requirements();
  if (!plan.picture) {
    internal::fail_plainly(error_codes::kPipelineShape,
                           "PreprocOptions(Model): the model's options do not ask for images");
  }
  const auto& params = std::get<mlasim::PreprocessParams>(plan.pre.front()->ops.front().params);
  const auto [width, height] = plan.picture->largest;
  input_shape = {static_cast<int>(height), static_cast<int>(width),
                 static_cast<int>(plan.picture->max_depth)};
  output_shape = needs.output_shape;
  slice_shape = needs.slice_shape;
  batch_size = static_cast<int>(plan.picture->batch);
  scaled_width = output_width();
  scaled_height = output_height();
  normalize = params.normalize;
  aspect_ratio = params.fit != Fit::Stretch;
  tessellate = needs.tess_needed;
  dynamic_input_dims = !plan.picture->exact;
  q_zp = needs.q_zp;
  q_scale = needs.q_scale;
  channel_mean.assign(params.mean.begin(), params.mean.end());
  channel_stddev.assign(params.stddev.begin(), params.stddev.end());
  input_img_type = mlasim::name_of(plan.picture->format);
  output_img_type = needs.output_format;
  output_dtype = needs.output_dtype;
  scaling_type = plan.preprocess.effective.resize.scaling_type;
  padding_type = params.fit == Fit::Crop ? "NONE" : params.centered ? "CENTER" : "TOPLEFT";
  pad_value = params.pad_value;
  upstream_name = plan.options.upstream_name;
  num_buffers = num_buffers_model = mlasim::kDefaultPoolBuffers;
  num_buffers_locked = model_managed_contract = true;
}

Preproc::Preproc(PreprocOptions opt)
    : KernelNode(internal::preproc_recipe(opt)), options_(std::move(opt)) {}

void Preproc::apply_input_contract(const InputContract& /*contract*/, std::string* /*err*/) {
  internal::refuse("Preproc::apply_input_contract");
}

const std::string& Preproc::config_path() const { internal::refuse("Preproc::config_path"); }

const std::string& Preproc::config_snapshot_path() const {
  internal::refuse("Preproc::config_snapshot_path");
}

const nlohmann::json* Preproc::config_json() const { internal::refuse("Preproc::config_json"); }

std::shared_ptr<Node> nodes::Preproc(PreprocOptions opt) {
  return std::make_shared<neat::Preproc>(std::move(opt));
}

} // namespace simaai::neat
