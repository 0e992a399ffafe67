// `uelu-host eval`: scores one checkpoint, or a pretrained model.

#include <absl/strings/strip.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "host/commands/scored_model.hpp"
#include "host/commands/study_options.hpp"
#include "host/executor/machine.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/plan.hpp"
#include "host/plan/prepare.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/store/identity.hpp"
#include "host/store/json.hpp"
#include "host/store/migrate.hpp"
#include "host/store/record.hpp"
#include "host/store/rounding.hpp"
#include "host/study/gains.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "host/study/settled.hpp"
#include "host/terminal/console.hpp"
#include "host/worker/worker.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

absl::Status NeedsOne(std::string_view what) {
  return Invalid("eval scores one checkpoint, so give ", what);
}

// The identity in the run's record or, if the checkpoint has been moved away from that, the one in
// its own metadata.
Identity IdentityOfWeights(const std::filesystem::path& file,
                           const absl::StatusOr<RunRecord>& record) {
  if (!record.ok()) return IdentityOfCheckpoint(file);
  Identity identity = IdentityOf(record->arm);
  identity.merge(IdentityOf(record->experiment));
  return identity;
}

// The experiment with the values that the checkpoint was trained with, where the protocol leaves
// them open: tuned settings, and "auto" for those that are settled once. The values come from the
// run's record, or else from the checkpoint's metadata.
PlannedExperiment AsTrained(const PlannedExperiment& planned, const Identity& of_weights,
                            const absl::StatusOr<RunRecord>& record) {
  PlannedExperiment experiment = planned;
  experiment.candidates.clear();
  for (const Setting& setting : planned.declared) {
    Settings& own = experiment.arms.front().settings;
    const auto trained = of_weights.find("setting." + setting.name());
    if (IsLeftToThePlugin(setting, own) && trained != of_weights.end())
      own.Set(Value::Text(setting.name(), trained->second));
  }
  const auto is_open = [&planned](const std::string& name) {
    const Setting* declared = FindSetting(planned.declared, name);
    return planned.Tunes(name) ||
           (declared != nullptr && IsLeftToThePlugin(*declared, planned.spec.settings));
  };
  if (!record.ok()) {
    for (const auto& [term, text] : of_weights) {
      std::string_view name = term;
      if (!absl::ConsumePrefix(&name, "setting.") || !is_open(std::string(name))) continue;
      if (const auto value = ParseSetting(planned.declared, planned.spec.plugin, name, text);
          value.ok())
        experiment.spec.settings.Set(*value);
    }
    return experiment;
  }
  for (const Value& value : record->experiment.settings.values) {
    if (is_open(value.name)) experiment.spec.settings.Set(value);
  }
  experiment.spec.design = record->experiment.design;
  return experiment;
}

// Gives the experiment the earlier settings that the checkpoint needs, but for those that --set
// names or the arm has.
absl::Status AdoptEarlierSettings(const Identity& of_weights,
                                  const std::vector<std::string>& overrides,
                                  PlannedExperiment& experiment) {
  ExperimentSpec& spec = experiment.spec;
  std::vector<Value> earlier = EarlierSettingsOf(of_weights, spec, experiment.arms.front());
  std::erase_if(earlier, [&](const Value& value) {
    return experiment.arms.front().settings.Find(value.name) != nullptr;
  });
  for (const std::string& text : overrides) {
    UELU_ASSIGN_OR_RETURN(const Assignment given, ParseAssignment("--set", text));
    std::erase_if(earlier,
                  [&](const Value& value) { return SameName(value.name, given.node.key); });
  }
  if (earlier.empty()) return absl::OkStatus();
  for (const Value& value : earlier) spec.settings.Set(value);
  Notice(absl::StrCat("the checkpoint is taken to have ", FormatValues(earlier),
                      ", since it records nothing else; --set overrides that"));
  return absl::OkStatus();
}

// Weights load with the wrong activation, and with many wrong settings, so only an identity can
// show a mix-up. It comes from the run's record, or else from the checkpoint's metadata.
void WarnOfMixUp(const std::filesystem::path& checkpoint, const absl::StatusOr<RunRecord>& record,
                 const PlannedExperiment& experiment) {
  const ArmSpec& arm = experiment.arms.front();
  const std::string of_arm = record.ok() ? Difference(record->arm, arm)
                                         : CheckpointDifference(checkpoint, IdentityOf(arm));
  if (!of_arm.empty()) Warn("the checkpoint was trained with another activation: " + of_arm);
  const std::string other =
      record.ok() ? Difference(record->experiment, experiment.spec, experiment.declared)
                  : CheckpointDifference(
                        checkpoint, IdentityOf(WithOwnSettings(experiment.spec, arm.settings)));
  if (!other.empty()) Warn("the checkpoint was trained with other settings or data: " + other);
  if (TrainsInBf16(experiment.spec, arm) &&
      !CheckpointDifference(checkpoint, {{kRoundingFact, kRoundsActivations}}).empty()) {
    Notice(absl::StrCat("an earlier release trained the checkpoint, and its bf16 rounded ",
                        kRoundsOnlyFactors, "; these scores may differ a little from the run's"));
  }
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
    for (const formula::Role& role : formula::kRoles) {
      if (table.name != NameInRole(role.name, UELU_TABLE_DIAGNOSTICS)) continue;
      for (std::size_t row = 0; row < table.rows(); ++row)
        scores[UELU_TABLE_DIAGNOSTICS].emplace_back(RowAsJson(table, row))["role"] = role.name;
    }
  }
  return scores;
}

class EvalCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--experiments", "NAME", selection_.experiments, "The checkpoint's experiment");
    options.List("--activations", "NAME", selection_.activations, "The checkpoint's activation");
    options.Text(
        "--checkpoint", "PATH", checkpoint_,
        "A .safetensors or .pt file, or a Hugging Face folder; else the setting `pretrained`");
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
    if (selection_.activations.empty()) {
      std::set<std::string> names;
      for (const std::string& typed : protocol_.formulas) names.insert(NameAndKeyOf(typed).first);
      selection_.activations.assign(names.begin(), names.end());
    }
    UELU_ASSIGN_OR_RETURN(const ScoredModel model, ScoredModel::Find(checkpoint_, overrides_));
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, model.LoadProtocol(protocol_, selection_));
    // The seeds are not given to PlanStudy, which would refuse a tuning seed.
    UELU_ASSIGN_OR_RETURN(const std::vector<std::int64_t> seeds, ParseSeeds(selection_.seeds));
    UELU_ASSIGN_OR_RETURN(const Study study,
                          PlanStudy(loaded.protocol, loaded.catalog,
                                    {.selection = {selection_.experiments, selection_.activations},
                                     .overrides = overrides_,
                                     .dry_run = request_.dry_run}));
    if (study.experiments.size() != 1) return NeedsOne("one name to --experiments");
    PlannedExperiment planned = study.experiments.front();
    UELU_ASSIGN_OR_RETURN(const std::filesystem::path checkpoint, model.ApplyTo(planned.spec));
    if (planned.arms.size() != 1) return NeedsOne("one name to --activations, and no sweep");
    if (seeds.size() > 1) return NeedsOne("at most one number to --seeds");
    UELU_ASSIGN_OR_RETURN(const auto* listed, loaded.catalog.FindExperiment(planned.spec.plugin));
    if (!listed->plugin.can_evaluate) {
      return Invalid("the experiment plugin \"", planned.spec.plugin,
                     "\" cannot score a checkpoint");
    }
    const absl::StatusOr<RunRecord> record =
        checkpoint.empty() ? NotFound("no run")
                           : ReadRunRecord(RecordFile(checkpoint.parent_path()));

    const Allocation allocation = Allocate(ThisMachine(), request_.device, 1, 1, compute_.threads);
    request_.threads = allocation.threads;
    request_.memory_bytes = allocation.memory_bytes;
    Request only_data = request_;
    // With a device or a memory limit, `prepare` would check that the model can be trained, and
    // scoring needs less.
    only_data.device = "";
    only_data.memory_bytes = 0;
    const Identity of_weights = IdentityOfWeights(model.WeightsFile(), record);
    PlannedExperiment as_trained = AsTrained(planned, of_weights, record);
    if (!checkpoint.empty())
      UELU_RETURN_IF_ERROR(AdoptEarlierSettings(of_weights, overrides_, as_trained));
    UELU_ASSIGN_OR_RETURN(const Prepared prepared, Prepare(only_data, as_trained));
    const PlannedExperiment& experiment = prepared.experiment;
    WarnOfMixUp(checkpoint, record, experiment);
    const ArmSpec& arm = experiment.arms.front();
    const ExperimentSpec of_arm = WithOwnSettings(experiment.spec, arm.settings);
    request_.settings = SettingsForPlugin(of_arm);
    request_.roles = arm.roles;
    request_.offline = true;
    UELU_ASSIGN_OR_RETURN(request_.formula, FormulaForPlugin(of_arm, arm.formula));
    request_.seed = seeds.empty() ? arm.seeds.front() : seeds.front();
    request_.path = checkpoint;

    Json scores = {{"activation", arm.name}};
    if (record.ok()) {
      if (selection_.seeds.empty()) request_.seed = record->result.seed;
      scores["seed"] = record->result.seed;
    }
    UELU_ASSIGN_OR_RETURN(const Reply reply,
                          CallAndWait({CallKind::kEvaluate, experiment.spec.setup.library,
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
