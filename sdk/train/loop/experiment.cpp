#include "sdk/train/loop/experiment.hpp"

#include <ATen/Parallel.h>
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>
#include <dlfcn.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/backends/cpu/tensor_pool.hpp"
#include "sdk/train/backends/hardware.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/learners/layer_learner.hpp"
#include "sdk/train/loop/jumps.hpp"
#include "sdk/train/loop/loop.hpp"

namespace uelu::train {
namespace {

// Where the data is not on the GPU, a batch may have to come from the disk.
constexpr std::int64_t kBatchesAheadOfAGpu = 4;

enum class Work { kTrain, kScore };

void RequireMemory(const Components& components, const Backend& backend, const Request& request,
                   Work work = Work::kTrain) {
  if (!components.make_model) return;  // a torch::nn::Module's memory cannot be estimated
  const std::int64_t available = request.memory_bytes;
  Blueprint blueprint(request.formula, request.roles);  // `prepare` has an empty formula
  const std::unique_ptr<Model> model = components.make_model(blueprint);
  // Training holds the best weights, and a checkpoint on its way to the disk. Scoring holds the
  // file that it has read, and no optimiser.
  const double more_copies = work == Work::kTrain ? 5 : 0;
  const Workload workload{blueprint, model->positions(), components.task->recipe().batch_size};
  const double needed =
      sizeof(float) * (backend.EstimateFloats(workload) + more_copies * blueprint.flat_size());
  if (available > 0 && needed > static_cast<double>(available)) {
    throw BadInput(absl::StrFormat(
        "a model of %d parameters needs about %.1f GB to %s, and a run may use %.1f GB here. "
        "Make the model or the batch smaller, or lower --jobs or --threads",
        blueprint.CountValues(), needed / 1e9, work == Work::kTrain ? "train" : "score",
        static_cast<double>(available) / 1e9));
  }
}

// Also puts the chosen precision in the request, in place of "auto".
HardwareChoice SettleHardware(const Components& components, Request& request) {
  HardwareChoice choice = OrThrow(ChooseHardware(request, ThisHardware(request.device),
                                                 /*of_our_layers=*/!components.make_learner));
  request.settings.Set(Value::Text("precision", choice.precision));
  return choice;
}

std::unique_ptr<Backend> BackendFor(const Components& components, const Request& request) {
  return OrThrow(components.choose_backend(request, /*of_our_layers=*/!components.make_learner));
}

std::unique_ptr<Learner> MakeLearner(const Components& components, const ModelMaker& make_model,
                                     Request request, const Recipe& recipe,
                                     const std::string& kernels) {
  request.settings.Set(Value::Text("kernels", kernels));
  std::unique_ptr<Backend> backend = BackendFor(components, request);
  if (components.make_learner) return components.make_learner(request, std::move(backend), recipe);
  return std::make_unique<LayerLearner>(make_model, Blueprint(request.formula, request.roles),
                                        std::move(backend), recipe, request.seed);
}

Request WithFormulas(Request request, const std::vector<RoleFormula>& formulas) {
  request.formula = formulas.front().formula;
  request.roles.assign(formulas.begin() + 1, formulas.end());
  return request;
}

Recipe WithoutOptimisers(Recipe recipe) {
  recipe.make_optimisers = [](const Blueprint&, double) { return Optimisers(); };
  return recipe;
}

// Empty for a run from random weights.
std::optional<Swap> SwapFor(Work work, const Components& components, const Request& request,
                            const Host& host) {
  const bool has_checkpoint = work == Work::kScore && !request.path.empty();
  if (!has_checkpoint && !components.pretrained) {
    if (work == Work::kScore) throw BadInput("there is no checkpoint to score");
    return std::nullopt;
  }
  const auto make_original = [&](const std::vector<RoleFormula>& formulas) {
    Request original = WithFormulas(request, formulas);
    original.settings.Set(Value::Text("precision", "float32"));
    Recipe recipe = WithoutOptimisers(components.task->recipe());
    recipe.is_initialised = [](const WeightSpec&) { return false; };
    return MakeLearner(components, components.make_model, original, recipe, "plain");
  };
  TrainedModel trained =
      has_checkpoint ? TrainedModel::OfCheckpoint(request.path) : *components.pretrained;
  Blueprint blueprint(request.formula);
  if (components.make_model) components.make_model(blueprint);
  trained.AddUsualFormulas(request.roles, blueprint);
  return Swap(std::move(trained), AllFormulas(request.formula, request.roles), make_original,
              components.task->FittingBatches(), host);
}

// The task's data, and any weights that the runs start from.
Dataset DatasetOf(const Components& components) {
  Dataset dataset = components.task->dataset();
  dataset.title = components.title;
  if (!components.pretrained) return dataset;
  const std::string digest = components.digest_pretrained();
  dataset.fingerprint = Sha256Of(absl::StrCat(dataset.fingerprint, " from ", digest));
  absl::StrAppend(&dataset.description, "; pretrained weights ", digest.substr(0, 12));
  dataset.flags |= UELU_DATASET_PRETRAINED;
  return dataset;
}

// The recipe for the self-check's plain kernels. They save far more for the backward pass than the
// fast ones, so they take a batch in parts. A torch::nn::Module may have a batch norm, so it takes
// the batch whole.
Recipe InPartsThatFit(const Components& components, const Request& request) {
  constexpr double kFloatsOfAPart = 128e6;
  Recipe recipe = components.task->recipe();
  if (!components.make_model) return recipe;
  Blueprint blueprint(request.formula, request.roles);
  const std::int64_t positions = components.make_model(blueprint)->positions();
  const ReferenceBackend plain({}, c10::kCPU);
  const double per_sample = plain.EstimateFloats({blueprint, positions, /*batch_size=*/1}) -
                            plain.EstimateFloats({blueprint, positions, /*batch_size=*/0});
  recipe.most_samples_at_once = std::max<std::int64_t>(kFloatsOfAPart / per_sample, 1);
  return recipe;
}

// Runs the self-check, and returns the value of `kernels` to train with. The tests cannot cover
// every GPU, so each run checks its own. The check has a fixed seed, so a pass holds for every run
// with the same settings and formulas.
std::string CheckedKernels(const ComponentsMaker& make_components, const Components& of_run,
                           Request request, const Host& host) {
  std::string wanted = request.settings.Text("kernels");
  const bool full = request.settings.Bool("full_check");
  if (wanted == "plain" || (!full && BackendFor(of_run, request)->device().is_cpu())) return wanted;
  PassedChecks* passed = of_run.passed_checks;
  const std::vector<RoleFormula> formulas = AllFormulas(request.formula, request.roles);
  const CheckedCase checked{request.settings.values, formula::Hash(formulas),
                            formula::NamedParameters(formulas)};
  if (passed != nullptr && std::ranges::count(*passed, checked) > 0) {
    host.RecordFact("self_check", "passed");
    return wanted;
  }

  request.seed = 1;
  const Components components = make_components(request, host);
  const Recipe whole = components.task->recipe();
  const Recipe in_parts = InPartsThatFit(components, request);
  const auto make_learner = [&](const ModelMaker& make_model, const std::vector<RoleFormula>& used,
                                const std::string& kernels) {
    return MakeLearner(components, make_model, WithFormulas(request, used),
                       kernels == "plain" ? in_parts : whole, kernels);
  };
  const bool is_float32 = request.settings.Text("precision") == "float32";
  SelfCheck check{std::bind_front(make_learner, components.make_model, formulas),
                  components.task->ProbeBatches().make(0), whole.batch_size,
                  // The tolerance is loose, since rounding can put an input on either side of a
                  // kink.
                  is_float32 ? 0.01 : 0.1};
  if (!is_float32 && components.make_model)
    check.around_jumps = SplitAroundJumps(check, components.make_model, formulas, make_learner);
  std::string chosen = check.ChooseKernels(wanted, host);
  if (passed != nullptr && chosen == wanted) passed->push_back(checked);
  return chosen;
}

// Makes LibTorch's threads independent of the process's earlier runs, and returns whether it could.
// GNU OpenMP's threads keep the denormal mode that they were created with, so this ends them.
bool ResetThreads(const Request& request) {
  constexpr int kSoftPause = 1;
  const auto pause = reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  if (pause != nullptr) pause(kSoftPause);
  at::set_num_threads(1);  // until the back end chooses its own number
  return pause != nullptr || request.threads == 1 || request.device.starts_with("cuda");
}

void WithLearner(Work work, const ComponentsMaker& make_components, Request request,
                 const Host& host) try {
  const Components components = make_components(request, host);
  SettleHardware(components, request);
  Task& task = *components.task;
  if (work == Work::kTrain) {
    task.RequireTrainingData();
    host.RecordFact("dataset_fingerprint", DatasetOf(components).fingerprint);
    if (components.reuses_process && ResetThreads(request)) host.AllowProcessReuse();
    for (const auto& [name, content] : components.files) {
      if (host.ShouldStop()) throw Interrupted();
      OrThrow(WriteFileInParts(std::filesystem::path(request.path) / name,
                               std::array{std::string_view(content)}));
    }
  }
  RequireMemory(components, *BackendFor(components, request), request, work);
  Recipe recipe = work == Work::kTrain ? task.recipe() : WithoutOptimisers(task.recipe());
  TrainOptions options{.metadata = components.metadata};
  std::optional<Swap> swap = SwapFor(work, components, request, host);
  if (swap) {
    request = WithFormulas(request, swap->formulas());
    recipe.is_initialised = std::bind_front(&Swap::IsNew, &*swap);
    options.load_pretrained = std::bind_front(&Swap::Load, &*swap);
  }
  const std::unique_ptr<Learner> learner =
      MakeLearner(components, components.make_model, request, recipe,
                  CheckedKernels(make_components, components, request, host));
  RecordBackend(request, learner->backend(), host);
  host.RecordFact(UELU_FACT_PARAMETERS, std::to_string(learner->blueprint().CountValues()));
  if (work == Work::kScore) {
    swap->Load(*learner);
    return ScoreWeights(task, *learner, request, host);
  }
  if (const auto* layers = dynamic_cast<const LayerLearner*>(learner.get()))
    host.RecordFact(UELU_FACT_STEP_FLOPS,
                    absl::StrFormat("%.0f", layers->CountStepFlops(task.TrainingBatch(1))));
  if (task.MoveDataToDevice(learner->backend())) {
    request.batch_threads = 0;
  } else if (request.batch_threads == 0 && !learner->backend().device().is_cpu()) {
    request.batch_threads = kBatchesAheadOfAGpu;
  }
  Train(task, *learner, request, host, options);
  if (learner->backend().UsedOwnProducts()) host.RecordFact("own_products", "used");
} catch (const c10::OutOfMemoryError& error) {
  throw std::runtime_error(
      absl::StrCat("the model does not fit in the GPU's memory. Make it or the batch smaller, "
                   "lower --jobs, or set "
                   "kernels=eager. LibTorch says: ",
                   error.what_without_backtrace()));
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
}

}  // namespace

Dataset Prepare(const ComponentsMaker& make_components, const Caps& caps, Request request,
                const Host& host) {
  for (const auto& [name, cap] : caps) {
    if (request.settings.Find(name) == nullptr) continue;
    const std::int64_t value = request.settings.Integer(name);
    if (!request.dry_run || (value != 0 && value <= cap)) continue;
    request.settings.Set(Value::Integer(name, cap));
    host.ReplaceSetting(Value::Integer(name, cap));
  }
  const bool only_data = request.device.empty();
  if (!only_data) OrThrow(ChooseBackend(request).status());  // before any download
  const Components components = make_components(request, host);
  if (components.pretrained) request = WithFormulas(request, components.pretrained->formulas);
  const bool is_left_to_us = request.settings.Text("precision") == "auto";
  const HardwareChoice choice = SettleHardware(components, request);
  if (is_left_to_us) host.ReplaceSetting(Value::Text("precision", choice.precision));
  if (only_data) {
    // The runs' device is not known here, so this assumes a GPU, which needs the least main memory.
    RequireMemory(components, ReferenceBackend({}, c10::kCUDA), request);
    host.RecordFact("device", LibTorchHasCuda() ? "cuda" : "cpu");
  } else {
    components.task->RequireTrainingData();
    choice.Record(host);
    RequireMemory(components, *BackendFor(components, request), request);
  }
  if (!only_data ||
      !components.pretrained) {  // a pretrained model's data is often only for scoring
    for (const std::string& notice : components.task->Notices()) host.Notice(notice);
  }
  return DatasetOf(components);
}

void Run(const ComponentsMaker& make_components, const Request& request, const Host& host) {
  const absl::Cleanup release = [] { ReleaseTensorPools(); };  // the next run may need other sizes
  WithLearner(Work::kTrain, make_components, request, host);
}

void Evaluate(const ComponentsMaker& make_components, const Request& request, const Host& host) {
  WithLearner(Work::kScore, make_components, request, host);
}

}  // namespace uelu::train
