#include "runtime/neat/src/run/intake.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/graph/caps.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/bridge.h"
#include "runtime/neat/src/tensor/device_storage.h"

namespace simaai::neat::internal {
namespace {

bool allows_cpu_tensors() {
  const char* value = std::getenv("SIMA_ALLOW_INPUTSTREAM_CPU_TO_EV74_COPY");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

/// The picture that boxes map back to, when it was preprocessed in an earlier run.
void note_original_image(std::span<const Tensor> tensors, mlasim::Frame& frame) {
  for (const Tensor& tensor : tensors) {
    if (const auto& meta = tensor.semantic.preprocess; meta && frame.source_width == 0) {
      frame.source_width = meta->original_width;
      frame.source_height = meta->original_height;
    }
  }
}

} // namespace

Pushed::~Pushed() {
  for (Tensor& tensor : tensors_in(sample)) {
    release_storage(std::move(tensor.storage));
  }
}

std::span<Tensor> tensors_in(Sample& sample) {
  if (sample.tensor && sample.kind != SampleKind::TensorSet) {
    return {&*sample.tensor, 1};
  }
  return sample.tensors;
}

Sample flattened(const Sample& bundle) {
  Sample whole = bundle.frame_id >= 0 || !bundle.stream_id.empty() ? bundle : bundle.front();
  whole.kind = SampleKind::TensorSet;
  whole.tensor.reset();
  whole.tensors.clear();
  whole.fields.clear();
  for (const Sample& field : bundle) {
    const std::string& label = field.port_name.empty() ? field.stream_label : field.port_name;
    for (Tensor& tensor : tensors_from_sample(field)) {
      tensor.route.name = label.empty() ? tensor.route.name : label;
      whole.tensors.push_back(std::move(tensor));
    }
  }
  return whole;
}

TensorDescs descs_of(const Sample& sample) {
  if (const std::optional<mlasim::VideoCodec> codec = codec_of(sample)) {
    return {*EncodedIntake().take(sample, *codec).desc};
  }
  TensorDescs descs;
  for (const Tensor& tensor : tensors_from_sample(sample)) {
    descs.push_back(mlasim::desc_of(tensor));
  }
  return descs;
}

PushedAs form_of_mats(const Topology& graph) {
  return graph.linear && graph.own_options(0).payload_type == PayloadType::Tensor
             ? PushedAs::Tensors
             : PushedAs::Mats;
}

Intake::Intake(const Blueprint& blueprint, const Plan& plan, std::size_t input,
               std::int64_t& graph_sequence)
    : blueprint_(blueprint), planned_(plan.inputs[input]), input_(input),
      options_(blueprint.topology.own_options(input)),
      began_(mlasim::this_process().driver().clock().now()),
      enters_pipeline_(!blueprint.topology.feeds_junction(input)), graph_sequence_(graph_sequence),
      feeds_device_(std::ranges::any_of(
          planned_.consumers,
          [](const Consumer& consumer) { return consumer.program->unit != mlasim::Unit::A65; })),
      feeds_accelerator_(std::ranges::any_of(planned_.consumers,
                                             [](const Consumer& consumer) {
                                               return consumer.program->unit == mlasim::Unit::Cvu ||
                                                      consumer.program->unit == mlasim::Unit::Mla;
                                             })),
      refuses_cpu_tensors_(blueprint.topology.wants_device_memory(input) ||
                           (feeds_accelerator_ && has(Change::EveryDeviceStageRefusesCpu))),
      pending_inputs_(
          std::get<mlasim::InputSpec>(plan.spec.nodes[planned_.node].role).queue.capacity) {}

bool Intake::takes_whole(const Sample& bundle) const {
  return !planned_.consumers.empty() && !planned_.consumers.front().joined &&
         tensors_from_sample(bundle.front()).size() <
             planned_.consumers.front().program->inputs.size();
}

std::optional<mlasim::RunFault> Intake::refusal_of(Sample& sample, PushedAs form,
                                                   bool trial) const {
  if (form == PushedAs::Mats && blueprint_.topology.chain && refuses_cpu_tensors_ && !trial &&
      !is_picture(settled_) && tensors_in(sample).front().dtype == TensorDType::Float32) {
    return mlasim::RunFault{error_codes::kRuntimeElementFailed,
                            "Neat fails when a chain feeds a device with a CV_32F cv::Mat. Push a "
                            "Tensor that was made with TensorMemory::EV74"};
  }
  if (!refuses_cpu_tensors_ || form == PushedAs::Staged ||
      (form == PushedAs::Mats && blueprint_.topology.chain)) {
    return std::nullopt;
  }
  const bool placed =
      form == PushedAs::Mats || std::ranges::all_of(tensors_in(sample), mlasim::in_device_memory);
  const bool copied_back =
      !trial && blueprint_.run.advanced.copy_input && !has(Change::SamplesKeepTheirStorage);
  if ((placed && !copied_back) || codec_of(sample) || allows_cpu_tensors()) {
    return std::nullopt;
  }
  if (placed) {
    return mlasim::RunFault{error_codes::kRuntimeElementFailed,
                            "with advanced.copy_input, Neat 0.4 copies a tensor to CPU memory and "
                            "then refuses it for a device. Leave copy_input off"};
  }
  return mlasim::RunFault{
      error_codes::kRuntimeElementFailed,
      fmt::format("the input '{}' feeds a device, and was given a tensor in CPU memory. Create it "
                  "with TensorMemory::EV74, or set SIMA_ALLOW_INPUTSTREAM_CPU_TO_EV74_COPY=1 to "
                  "have it copied",
                  blueprint_.topology.inputs[input_].name)};
}

/// Whether Neat copies what is pushed in this form into one block, before it looks at it.
bool Intake::packs(PushedAs form) const {
  return form == PushedAs::Staged || !has_limits(blueprint_.topology, planned_, input_) ||
         (form == PushedAs::Mats && (blueprint_.topology.chain || refuses_cpu_tensors_));
}

mlasim::RunFault Intake::fault_of(const Misfit& misfit) {
  fails_set_up_ = settled_.empty() && enters_pipeline_ && !blueprint_.topology.chain;
  return misfit.fault(fails_set_up_);
}

bool Intake::becomes_mat(Sample& sample, PushedAs form) const {
  const std::span<Tensor> tensors = tensors_in(sample);
  if (form != PushedAs::Samples || !blueprint_.topology.chain || tensors.size() != 1 ||
      !tensors.front().semantic.image || options_.payload_type == PayloadType::Tensor) {
    return false;
  }
  const mlasim::TensorDesc desc = mlasim::desc_of(tensors.front());
  return desc.pixels != mlasim::PixelFormat::None && !is_yuv(desc.pixels) &&
         desc.shape.size() == 3 && !has(Change::SamplesKeepTheirStorage);
}

void Intake::turn_into_mat(Sample& sample) const {
  Tensor& given = tensors_in(sample).front();
  Tensor copy = given.clone();
  release_storage(std::move(given.storage));
  ImageType& format = copy.semantic.image->format;
  const ImageType tagged = format;
  if (format != ImageType::GRAY8) {
    format = options_.format.tag == FormatTag::RGB ? ImageType::RGB : ImageType::BGR;
  }
  if (format != tagged || sample.frame_id >= 0 || sample.pts_ns >= 0 || !sample.stream_id.empty() ||
      !sample.attributes.empty()) {
    warn("portability",
         "Neat 0.4 turns a picture that is pushed to a chain as a Sample into a cv::Mat. Its "
         "numbers, stream, time stamp and attributes are lost, and its colour order is the Input's",
         "Name the graph's Input, which keeps them all.");
  }
  sample = sample_from_tensors({std::move(copy)});
}

void Intake::number(Sample& sample) {
  const Topology& graph = blueprint_.topology;
  sequence_before_ = sequence_;
  if (graph.chain) {
    sample.input_seq = sample.input_seq < 0 ? sequence_++ : sample.input_seq;
  } else if (sample.input_seq < 0) {
    sample.input_seq = sample.orig_input_seq < 0 ? graph_sequence_++ : sample.orig_input_seq;
  }
  sample.orig_input_seq = sample.orig_input_seq < 0 ? sample.input_seq : sample.orig_input_seq;
  if (!graph.chain && enters_pipeline_) {
    sample.input_seq = sequence_++;
  }

  const Endpoint& endpoint = graph.inputs[input_];
  const std::string name = graph.chain ? "0" : endpoint.named ? endpoint.name : "default";
  sample.stream_id = sample.stream_id.empty() ? name : sample.stream_id;
  if (!graph.chain) {
    sample.port_name = sample.port_name.empty() ? name : sample.port_name;
    sample.stream_label = sample.stream_label.empty() ? name : sample.stream_label;
  }
}

void Intake::stamp(Pushed& pushed, PushedAs form, mlasim::Frame& frame) const {
  Sample& sample = pushed.sample;
  if (enters_pipeline_) {
    sample_tensor_list(sample, "Run::push");
    // Neat copies a CPU picture's bytes into a bare buffer, and wraps anything else.
    const Tensor& first = tensors_in(sample).front();
    const bool on_host =
        !mlasim::in_device_memory(first) || (blueprint_.run.advanced.copy_input && !feeds_device_);
    const bool bare =
        first.semantic.image && on_host &&
        (blueprint_.topology.chain || form != PushedAs::Mats || !refuses_cpu_tensors_);
    // It makes up a number and a time stamp only for a wrapped frame that has neither.
    const bool makes_up = !bare && sample.frame_id < 0 && sample.pts_ns < 0;
    static std::int64_t made_up = 0; // For all the process's runs.
    sample.frame_id = makes_up ? made_up++ : sample.frame_id;
    if (sample.pts_ns < 0 && options_.do_timestamp) {
      sample.pts_ns = (mlasim::this_process().driver().clock().now() - began_).count();
      pushed.untimed = !makes_up;
    }
    if (sample.duration_ns < 0 && options_.fps_n > 0) {
      sample.duration_ns = std::int64_t{1'000'000'000} * options_.fps_d / options_.fps_n;
    }
  }
  frame.number = sample.frame_id;
  frame.pts_ns = sample.pts_ns;
  frame.dts_ns = sample.dts_ns;
}

mlasim::FrameTensor Intake::take(Tensor& tensor, std::size_t index, PushedAs form,
                                 const Pushed* watched, mlasim::Site site) {
  const bool linear = blueprint_.topology.chain;
  const bool on_host = !mlasim::in_device_memory(tensor);
  // Neat never copies a tensor that a device can read where it lies, but for a trial's picture.
  const bool is_image = tensor.semantic.image.has_value();
  const bool tries_picture = watched == nullptr && is_image;
  const bool asked_to_copy =
      (on_host || !feeds_device_ || tries_picture) && blueprint_.run.advanced.copy_input;
  // Neat reads late only the tensors, and the images of a chain, that it has no reason to convert.
  const bool converted = form == PushedAs::Mats ? !is_image || !linear : is_image && !feeds_device_;
  const bool delivers_copy =
      planned_.reaches_output &&
      (enters_pipeline_ || blueprint_.run.output_memory == OutputMemory::Owned);
  const bool copied =
      asked_to_copy || (on_host && (delivers_copy || (converted && !planned_.consumers.empty())));
  if (copied) {
    Tensor copy = tensor.clone();
    release_storage(std::move(tensor.storage));
    tensor = std::move(copy);
  }
  const auto& previous = index < descs_.size() ? descs_[index] : nullptr;
  // A copy is well formed, and if no stage reads it the engine needs only its description.
  const bool same_unread_copy =
      copied && planned_.consumers.empty() && previous && *previous == mlasim::desc_of(tensor);
  mlasim::FrameTensor taken = same_unread_copy ? mlasim::FrameTensor{previous, previous->bytes()}
                                               : mlasim::to_frame_tensor(tensor, false, previous);
  if (asked_to_copy && on_host) { // Cloning device memory has paid already.
    mlasim::charge_copy(taken.bytes);
  }
  if (on_host && feeds_accelerator_ && form != PushedAs::Mats && form != PushedAs::Staged &&
      !std::exchange(warned_of_cpu_tensors_, true) && !allows_cpu_tensors()) {
    warn(
        "portability",
        "a tensor in CPU memory is pushed to a stage on the CVU or the MLA. It is copied here, but "
        "Neat 0.6 refuses it",
        "Create it with TensorMemory::EV74, or set SIMA_ALLOW_INPUTSTREAM_CPU_TO_EV74_COPY=1.");
  }
  if (on_host && !copied && !planned_.consumers.empty() && watched != nullptr) {
    pending_inputs_.watch(taken, tensor, watched->push, site);
  }
  if (taken.buffer || !planned_.reaches_output) {
    release_storage(std::move(tensor.storage));
  }
  return taken;
}

/// Only a picture may change from one frame to the next.
void Intake::require_same_tensor(const TensorDescs& tensors) const {
  if (!enters_pipeline_ || tensors.size() != 1 || settled_.size() != 1 ||
      (is_picture(settled_) && is_picture(tensors)) || settled_.front().coding) {
    return;
  }
  const mlasim::TensorDesc& before = settled_.front();
  const mlasim::TensorDesc& now = tensors.front();
  if (now.dtype != before.dtype || now.shape != before.shape || now.pixels != before.pixels) {
    fail(error_codes::kRuntimeElementFailed,
         fmt::format("the stream began with {}, and cannot change to {}", describe(before),
                     describe(now)));
  }
}

void Intake::check_own_limits(const TensorDescs& tensors) const {
  try {
    check_limits(options_, blueprint_.run, tensors, first_.empty() ? tensors : first_);
  } catch (const NeatError& broken) {
    if (has_limits(blueprint_.topology, planned_, input_)) {
      throw;
    }
    warn(
        "portability",
        "Neat does not check the limits of an Input that feeds a junction, so this frame passes: " +
            broken.report().repro_note,
        "Check the frame yourself if you rely on the limit.");
  }
}

void Intake::judge(const std::vector<mlasim::FrameTensor>& tensors) {
  if (std::ranges::equal(tensors, descs_, {}, &mlasim::FrameTensor::desc)) {
    return;
  }
  TensorDescs descs;
  for (const mlasim::FrameTensor& tensor : tensors) {
    descs.push_back(*tensor.desc);
  }
  std::shared_ptr<const mlasim::RunFault> misfit;
  const char* stream_fault = error_codes::kRuntimeElementFailed;
  try {
    require_same_tensor(descs);
    check_own_limits(descs);
    stream_fault = nullptr;
    for (const Consumer& consumer : planned_.consumers) {
      if (consumer.check) {
        consumer.check(descs);
      }
    }
  } catch (const Misfit& refusal) {
    misfit = std::make_shared<mlasim::RunFault>(fault_of(refusal));
  } catch (const NeatError& error) {
    if (std::ranges::any_of(planned_.consumers, [&](const Consumer& consumer) {
          return !consumer.joined && consumer.program->inputs.size() != descs.size();
        })) {
      throw;
    }
    const bool keeps_code = stream_fault == nullptr || has(Change::ElementErrorCodes);
    misfit = std::make_shared<mlasim::RunFault>(mlasim::RunFault{
        keeps_code ? error.report().error_code : stream_fault, error.report().repro_note});
  }
  if (settled_.empty()) {
    first_ = settled_ = descs;
  }
  const auto same_format = [](const mlasim::TensorDesc& now, const auto& before) {
    return now.coding ? now.coding == before->coding
                      : now.shape == before->shape && now.dtype == before->dtype &&
                            now.pixels == before->pixels;
  };
  renegotiations_ += descs_.empty() || std::ranges::equal(descs, descs_, same_format) ? 0 : 1;
  misfit_ = std::move(misfit);
  descs_.resize(tensors.size());
  std::ranges::transform(tensors, descs_.begin(), &mlasim::FrameTensor::desc);
}

mlasim::Frame Intake::frame_of(Sample sample, PushedAs form, bool trial, mlasim::Site site) {
  const auto pushed = std::make_shared<Pushed>(std::move(sample), planned_.node, input_);
  if (tensors_in(pushed->sample).empty()) {
    fail_plainly(error_codes::kRuntimePull, "Run::push: the sample holds no tensor");
  }
  pushed->push = trial ? pushes_ : pushes_++;
  pending_inputs_.begin_push(pushed->push);
  mlasim::Frame frame{.attachment = pushed, .trial = trial};
  if (!pushed->sample.stream_id.empty()) {
    frame.stream = mlasim::this_process().driver().names().intern(pushed->sample.stream_id);
  }
  const bool is_own_copy = !trial && becomes_mat(pushed->sample, form);
  if (is_own_copy) {
    turn_into_mat(pushed->sample);
    form = PushedAs::Mats;
  }
  // Outside a chain, the trial frame passes by the graph's own counters.
  if (!trial || blueprint_.topology.chain) {
    number(pushed->sample);
  }
  stamp(*pushed, form, frame);
  if (const auto flaw = packs(form) ? std::nullopt : flaw_in(pushed->sample)) {
    frame.refuse(fault_of(*flaw));
    return frame;
  }
  if (std::optional<mlasim::RunFault> refusal = refusal_of(pushed->sample, form, trial)) {
    frame.refuse(std::move(*refusal));
    return frame;
  }

  const std::span<Tensor> tensors = tensors_in(pushed->sample);
  note_original_image(tensors, frame);
  if (const std::optional<mlasim::VideoCodec> codec = codec_of(pushed->sample)) {
    frame.tensors = {encoded_.take(pushed->sample, *codec)};
  } else {
    for (Tensor& tensor : tensors) {
      frame.tensors.push_back(take(tensor, frame.tensors.size(), form,
                                   trial || is_own_copy ? nullptr : pushed.get(), site));
    }
  }
  judge(frame.tensors);
  if (misfit_) {
    frame.failure = misfit_;
    frame.tensors.clear();
  } else if (planned_.needs_source_size && frame.source_width == 0 && !is_picture(settled_)) {
    frame.refuse({error_codes::kRuntimeElementFailed,
                  "the box decoder does not know the size of the picture that these tensors were "
                  "made from. Set boxdecode_original_width and boxdecode_original_height, or the "
                  "decoder's own original size"});
  }
  return frame;
}

bool Intake::loses(const mlasim::Frame& frame) {
  if (frame.tensors.size() != 1 || !is_picture(settled_) || !enters_pipeline_) {
    return false;
  }
  const mlasim::TensorDesc& now = *frame.tensors.front().desc;
  mlasim::TensorDesc& before = settled_.front();
  const auto announced = std::exchange(next_size_, std::nullopt);
  if (now.pixels == before.pixels && now.shape == before.shape) {
    return false;
  }
  if (now.pixels == before.pixels && announced != size_of(now) &&
      blueprint_.mode == RunMode::Async && blueprint_.run.preset != RunPreset::Realtime &&
      !has(Change::SizeChangesAtOnce)) {
    next_size_ = size_of(now);
    return true;
  }
  before = now;
  return false;
}

} // namespace simaai::neat::internal
