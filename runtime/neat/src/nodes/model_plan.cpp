#include "runtime/neat/src/nodes/model_plan.h"

#include <algorithm>
#include <set>

#include "runtime/base/host_scope.h"
#include "runtime/base/text.h"
#include "runtime/model/planner.h"
#include "runtime/neat/src/blocking.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/device_storage.h"

namespace simaai::neat::internal {
namespace {

bool ends_at(const Model::InferenceTerminalPolicy& policy, const mlasim::JobProgram& job,
             std::size_t index) {
  const auto names = [](const std::optional<std::string>& given, std::string_view a,
                        std::string_view b) {
    return !given || mlasim::lower_case(*given) == a || mlasim::lower_case(*given) == b;
  };
  const bool mla = job.unit == Unit::Mla;
  const bool cvu = job.unit == Unit::Cvu;
  const std::string plugin = mla ? "processmla" : cvu ? "processcvu" : "processtvm";
  const auto* network = std::get_if<mlasim::NetworkParams>(&job.ops.front().params);
  return (!policy.mla_only || mla) && policy.last_stage_index.value_or(index) == index &&
         names(policy.last_stage_name, job.name,
               network != nullptr ? mlasim::lower_case(network->executable) : job.name) &&
         names(policy.last_plugin_id, plugin, "neat" + plugin) &&
         names(policy.last_processor, mlasim::lower_case(mlasim::name_of(job.unit)),
               mla   ? "mla"
               : cvu ? "ev74"
                     : "apu");
}

/// Cuts the inference short where the policy says. False if it says nothing.
bool apply_terminal_policy(const Model::InferenceTerminalPolicy& policy, Jobs& jobs) {
  if (!policy.mla_only && !policy.last_stage_index && !policy.last_stage_name &&
      !policy.last_plugin_id && !policy.last_processor) {
    return false;
  }
  std::string stages;
  while (!jobs.empty() && !ends_at(policy, *jobs.back(), jobs.size() - 1)) {
    stages.insert(0, " " + jobs.back()->name);
    jobs.pop_back();
  }
  if (jobs.empty()) {
    fail(error_codes::kPipelineShape, "inference_terminal fits none of the stages" + stages);
  }
  return true;
}

void plan_postprocessing(ModelPlan& plan) {
  const Model::Options& options = plan.options;
  if (options.semantic_segmentation.enable) {
    refuse("Model::Options::semantic_segmentation");
  }
  if (!options.yolox_seg_pose.pose_classes.empty() || !options.multimask_output) {
    refuse("Model::Options::yolox_seg_pose or multimask_output");
  }
  const bool cut = apply_terminal_policy(options.inference_terminal, plan.inference);
  if (options.decode_type == BoxDecodeType::Unspecified) {
    if (options.score_threshold != 0 || options.nms_iou_threshold != 0 || options.top_k != 0) {
      plan.preprocess.warnings.emplace_back(
          "with no decode_type, score_threshold, nms_iou_threshold and top_k apply only to a "
          "SimaBoxDecode made from this model");
    }
    plan.ends_raw = cut;
    plan.post = cut ? Jobs{} : adapter_jobs(plan, true);
    return;
  }
  if (cut) {
    fail(error_codes::kPipelineShape,
         "inference_terminal ends the route before the box decoding that decode_type asks for");
  }
  plan.boxes = with_model_defaults({BoxDecodeOptions(options.decode_type)}, options);
  plan.post = {outline_box_job(*plan.boxes, plan)};
}

std::string kind_of(const mlasim::JobProgram& job) {
  for (const char* kind : {"Quant", "Tess", "QuantTess", "Cast", "CastTess", "Detess", "Dequant",
                           "DetessCast", "DetessDequant"}) {
    if (mlasim::lower_case(kind) == step_name(job)) {
      return kind;
    }
  }
  return "ModelFragment";
}

NodeRecipe inference_recipe(const ModelPlan& plan) {
  NodeRecipe recipe = fixed_recipe("ModelFragment", plan.inference.front(), nullptr);
  recipe.plugin_kind = "processmla";
  recipe.element = "neatprocessmla";
  recipe.output = {.format = "MLA"};
  recipe.plan = [model = plan.model, count = plan.inference.size()](const Arrival& /*arrival*/) {
    // Planned again, now as something to run: this is where a missing twin is refused.
    Jobs jobs = mlasim::plan_route(*model, {.pre = false, .post = false}).jobs;
    jobs.resize(count);
    return jobs;
  };
  if (const TensorDescs raw = raw_outputs(plan);
      plan.ends_raw && raw.size() == 1 && plan.inference.back()->unit == Unit::Mla) {
    recipe.finish = [raw](Sample& pulled, const Sample& /*pushed*/, const mlasim::Frame& frame) {
      // Neat hands over the MLA's buffer as bytes, with its padding.
      if (frame.tensors.size() == 1 && *frame.tensors.front().desc == raw.front()) {
        Tensor& tensor = pulled.tensors.front();
        tensor.dtype = TensorDType::UInt8;
        tensor.shape = {static_cast<std::int64_t>(raw.front().bytes())};
        tensor.strides_bytes = {1};
        tensor.layout = TensorLayout::Unknown;
        tensor.semantic.quant.reset();
        tensor.semantic.tess.reset();
      }
    };
  }
  return recipe;
}

NodeRecipe post_recipe(const ModelPlan& plan) {
  const JobPtr& job = plan.post.front();
  if (!plan.boxes) {
    return fixed_recipe(kind_of(*job), job, &Arrival::post_unit);
  }
  NodeRecipe recipe = box_recipe_shell(*plan.boxes);
  recipe.check = fixed_recipe(recipe.kind, job, nullptr).check;
  recipe.plan = [shared = plan.shared_from_this(), request = *plan.boxes](Arrival arrival) {
    arrival.tensors = raw_outputs(*shared);
    return Jobs{box_job(request, arrival, shared.get())};
  };
  return recipe;
}

} // namespace

std::shared_ptr<const ModelPlan> plan_model(const std::string& path,
                                            const Model::Options& options) {
  const mlasim::HostScope host;
  mlasim::Process& process = mlasim::this_process();
  auto plan = std::make_shared<ModelPlan>();
  plan->options = options;
  try {
    plan->model = mlasim::open_model(path, {.overrides = process.model_overrides(),
                                            .values = process.driver().computes_values(),
                                            .archives_only = true});
    plan->inference =
        mlasim::plan_route(*plan->model, {.pre = false, .post = false, .runnable = false}).jobs;
    plan_preprocessing(*plan);
    plan_postprocessing(*plan);
  } catch (const mlasim::ModelError& error) {
    fail(error.code(), error.what());
  } catch (const mlasim::InputError& error) {
    fail(error_codes::kPipelineShape, error.what());
  }
  static auto& opened = *new std::set<std::filesystem::path>;
  const mlasim::StartTimes times = process.start_times();
  const bool first = opened.insert(std::filesystem::weakly_canonical(path)).second;
  mlasim::charge_time(first ? times.first_load : times.load);
  if (!options.cleanup_extracted_model_data) {
    warn_no_effect("cleanup_extracted_model_data",
                   "an archive is read in place, so no files remain");
  }
  return plan;
}

Jobs adapter_jobs(const ModelPlan& plan, bool after) {
  return mlasim::plan_route(*plan.model, {.pre = !after, .inference = false, .post = after}).jobs;
}

TensorDescs raw_outputs(const ModelPlan& plan) { return results_of(*plan.inference.back()); }

std::string step_name(const mlasim::JobProgram& job) {
  return job.name.substr(0, job.name.find('_'));
}

std::vector<NodeRecipe> stage_recipes(const ModelPlan& plan, Model::Stage stage) {
  const auto wanted = [&](Model::Stage part) {
    return stage == part || stage == Model::Stage::Full;
  };
  std::vector<NodeRecipe> recipes;
  if (wanted(Model::Stage::Preprocess) && !plan.pre.empty()) {
    const JobPtr& job = plan.pre.front();
    recipes.push_back(plan.picture ? picture_recipe(*plan.picture, job)
                                   : fixed_recipe(kind_of(*job), job, &Arrival::pre_unit));
  }
  if (wanted(Model::Stage::Inference)) {
    recipes.push_back(inference_recipe(plan));
  }
  if (wanted(Model::Stage::Postprocess) && !plan.post.empty()) {
    recipes.push_back(post_recipe(plan));
  }
  if (!recipes.empty() && !recipes.front().suggest) {
    recipes.front().suggest = [](InputOptions& options) {
      options.payload_type = PayloadType::Tensor;
    };
  }
  return recipes;
}

std::vector<std::shared_ptr<Node>> stage_nodes(const ModelPlan& plan, Model::Stage stage,
                                               const Model::RouteOptions& route) {
  const Model::Options& options = plan.options;
  std::vector<std::shared_ptr<Node>> nodes;
  for (NodeRecipe& recipe : stage_recipes(plan, stage)) {
    recipe.role += route.name_suffix.empty() ? options.name_suffix : route.name_suffix;
    recipe.model_execution = execution_of(options);
    recipe.route_execution = execution_of(route);
    if (nodes.empty() && stage != Model::Stage::Postprocess) {
      recipe.properties += " upstream=" + (route.upstream_name.empty() ? options.upstream_name
                                                                       : route.upstream_name);
      recipe.properties += route.buffer_name.empty() ? "" : " buffer-name=" + route.buffer_name;
    }
    nodes.push_back(std::make_shared<KernelNode>(std::move(recipe)));
  }
  return nodes;
}

} // namespace simaai::neat::internal
