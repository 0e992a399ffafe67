// `uelu-host eval`: scores one checkpoint.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/commands/study_options.hpp"
#include "host/executor/machine.hpp"
#include "host/plan/prepare.hpp"
#include "host/store/identity.hpp"
#include "host/store/json.hpp"
#include "host/store/record.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "host/worker/worker.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

absl::Status CheckOneRun(const Plan& plan, std::size_t seeds) {
  const auto needs = [](std::string_view what) {
    return absl::InvalidArgumentError(absl::StrCat("eval scores one checkpoint, so give ", what));
  };
  if (plan.experiments.size() != 1) return needs("one name to --experiments");
  const PlannedExperiment& experiment = plan.experiments.front();
  if (experiment.arms.size() != 1) return needs("one name to --activations, and no sweep");
  if (seeds > 1) return needs("at most one number to --seeds");
  if (experiment.can_evaluate) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the experiment plugin \"", experiment.spec.plugin,
                                                 "\" cannot score a checkpoint"));
}

// The protocol has only the candidates, and the run has the one that it was trained with.
void TakeTunedSettings(const ExperimentSpec& trained, PlannedExperiment& experiment) {
  for (const Value& value : trained.settings.values) {
    if (experiment.Tunes(value.name)) experiment.spec.settings.Set(value);
  }
  experiment.spec.design = trained.design;
}

Json RowAsJson(const Table& table, std::size_t row) {
  Json cells = Json::object();
  for (const std::string& column : table.columns) {
    if (const std::optional<double> value = table.At(row, column)) {
      const bool whole = *value == std::floor(*value) && std::abs(*value) < 1e15;
      cells[column] = whole ? Json(static_cast<std::int64_t>(*value)) : NumberToJson(*value);
    }
  }
  return cells;
}

Json ScoresOf(const Reply& reply, Json scores) {
  for (const Table& table : reply.tables) {
    if (table.name == UELU_TABLE_FINAL || table.name == UELU_TABLE_GRADIENTS)
      scores.update(RowAsJson(table, 0));
    for (std::size_t row = 0; table.name == UELU_TABLE_DIAGNOSTICS && row < table.rows(); ++row)
      scores[UELU_TABLE_DIAGNOSTICS].push_back(RowAsJson(table, row));
  }
  return scores;
}

class EvalCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--experiments", "NAME", selection_.experiments, "The checkpoint's experiment");
    options.List("--activations", "NAME", selection_.activations, "The checkpoint's activation");
    options.Text("--checkpoint", "FILE", checkpoint_,
                 "Our .safetensors, or the Python study's .pt");
    options.Require("--checkpoint");
    options.List("--seeds", "N", selection_.seeds,
                 "Draws any sampled batches; by default the checkpoint's run's, or else the first");
    DeclareOverrides(options, overrides_);
    data_.Declare(options);
    compute_.Declare(options);
    options.Flag("--dry-run-modules", request_.dry_run, "The checkpoint is a dry run's");
  }

  absl::Status Run() override {
    UELU_RETURN_IF_ERROR(data_.ApplyTo(request_));
    UELU_RETURN_IF_ERROR(compute_.ApplyTo(request_));
    const std::filesystem::path checkpoint = AbsolutePath(checkpoint_);
    if (std::error_code ignored; !std::filesystem::is_regular_file(checkpoint, ignored)) {
      return absl::NotFoundError(
          absl::StrCat("the checkpoint ", checkpoint_,
                       Exists(checkpoint) ? " is not a file" : " does not exist"));
    }
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    // Any seed will do, one for tuning too.
    UELU_ASSIGN_OR_RETURN(const std::vector<std::int64_t> seeds, ParseSeeds(selection_.seeds));
    UELU_ASSIGN_OR_RETURN(Plan plan,
                          MakePlan(loaded.protocol, loaded.catalog,
                                   {selection_.experiments, selection_.activations}, overrides_));
    UELU_RETURN_IF_ERROR(CheckOneRun(plan, seeds.size()));
    PlannedExperiment& experiment = plan.experiments.front();
    const absl::StatusOr<RunRecord> record = ReadRunRecord(RecordFile(checkpoint.parent_path()));
    if (record.ok()) TakeTunedSettings(record->experiment, experiment);
    experiment.candidates.clear();
    const ArmSpec& arm = experiment.arms.front();

    const Allocation allocation = Allocate(ThisMachine(), request_.device, 1, 1, compute_.threads);
    request_.threads = allocation.threads;
    request_.memory_bytes = allocation.memory_bytes;
    Request only_data = request_;
    // With a device or a memory limit, `prepare` would check that the model can be trained, and
    // scoring needs less.
    only_data.device = "";
    only_data.memory_bytes = 0;
    UELU_RETURN_IF_ERROR(Prepare(only_data, experiment));
    request_.settings = experiment.spec.settings;
    request_.offline = true;
    request_.formula = arm.formula;
    request_.seed = seeds.empty() ? plan.seeds.front() : seeds.front();
    request_.path = checkpoint;

    Json scores = {{"activation", arm.name}};
    // Weights fit any activation and many settings, so only the run's record can tell of a mix-up.
    if (record.ok()) {
      if (selection_.seeds.empty()) request_.seed = record->result.seed;
      scores["seed"] = record->result.seed;
      if (const std::string difference = Difference(record->arm, arm); !difference.empty()) {
        Warn(absl::StrCat("the checkpoint was trained with another activation: ", difference));
      }
      const std::string other =
          Difference(record->experiment, experiment.spec, experiment.declared);
      if (!other.empty()) Warn("the checkpoint was trained with other settings or data: " + other);
    }
    UELU_ASSIGN_OR_RETURN(const Reply reply, CallAndWait({CallKind::kEvaluate, experiment.library,
                                                          experiment.spec.plugin, request_},
                                                         experiment.spec.name));
    Print(PrettyJson(ScoresOf(reply, std::move(scores))));
    return absl::OkStatus();
  }

 private:
  ProtocolOptions protocol_;
  DataOptions data_;
  ComputeOptions compute_;
  Selection selection_;
  std::vector<std::string> overrides_;
  std::string checkpoint_;
  Request request_;
};

}  // namespace

std::unique_ptr<Command> MakeEvalCommand() { return std::make_unique<EvalCommand>(); }

}  // namespace uelu::host
