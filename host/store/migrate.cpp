#include "host/store/migrate.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <system_error>

#include "host/store/code.hpp"
#include "host/store/rounding.hpp"
#include "host/store/seen.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Release 2 gave a script's validation metric the direction of its deciding one.
void MendValidationDirection(Schema& schema) {
  constexpr std::uint32_t kDirections = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_HIGHER_IS_BETTER;
  const Metric decides = statistics::PrimaryMetric(schema);
  for (std::vector<Metric>* metrics : {&schema.curve_metrics, &schema.final_metrics}) {
    for (Metric& metric : *metrics) {
      const std::optional<bool> lower =
          IsLowerBetterByName(metric.name, decides.name, decides.Is(UELU_METRIC_LOWER_IS_BETTER));
      if (!lower || (metric.flags & kDirections) == 0) continue;
      metric.flags &= ~kDirections;
      metric.flags |= *lower ? UELU_METRIC_LOWER_IS_BETTER : UELU_METRIC_HIGHER_IS_BETTER;
    }
  }
}

// A plugin of the user's may also be named "llama", but is unlikely to have this setting.
bool IsShippedLlama(const ExperimentSpec& spec) {
  return spec.plugin == "llama" && spec.settings.Find("min_lr_fraction") != nullptr;
}

// The values that reproduce `llama` of releases 1 and 2, for its newer settings whose defaults
// differ.
std::vector<Value> EarlierLlamaRecipe() {
  return {Value::Text("init", "standard"),   Value::Bool("qk_norm", false),
          Value::Text("optimizer", "adamw"), Value::Number("beta2", 0.999),
          Value::Text("schedule", "cosine"), Value::Text("sampling", "random")};
}

bool TrainsOnOwnImages(const ExperimentSpec& spec) {
  const Value* dataset = spec.settings.Find("dataset");
  return dataset != nullptr && dataset->text == "folder" && !spec.RunsCommand() &&
         spec.settings.Find("image_test_fraction") != nullptr;
}

// The same for any experiment. A plugin that is built on the toolkit has the shipped data settings
// too.
std::vector<Value> EarlierBehaviour(const ExperimentSpec& spec) {
  std::vector<Value> earlier = IsShippedLlama(spec) ? EarlierLlamaRecipe() : std::vector<Value>();
  if (spec.settings.Find("train_text_file") != nullptr &&
      spec.settings.Find("max_train_stories") != nullptr && !spec.RunsCommand())
    earlier.push_back(Value::Text("split", "end"));
  // A user's images were normalised and flipped as CIFAR-100's are.
  if (TrainsOnOwnImages(spec)) {
    earlier.push_back(Value::Text("image_statistics", "cifar100"));
    earlier.push_back(Value::Bool("flip", true));
  }
  return earlier;
}

Value EarlierGatedWidth() { return Value::Text(kGatedWidth, "unaligned"); }

bool MatchesGatedParameters(const ExperimentSpec& spec) {
  return AmongNames(spec.plugin, {"mixer", "vit", "gpt", "llama"}) &&
         spec.settings.Find("match_parameters") != nullptr && UsesOurTrainingLoop(spec.settings);
}

bool HasNarrowerMlp(const ArmSpec& arm, const ExperimentSpec& spec) {
  if (!MatchesGatedParameters(spec) || !formula::IsGated(arm.formula)) return false;
  return spec.design.IsTuned() ||
         WithOwnSettings(spec, arm.settings).settings.Bool("match_parameters");
}

// The checkpoint's formula shapes the MLP, whichever formula is swapped in.
ArmSpec WithFormulaOf(const Identity& checkpoint, ArmSpec arm) {
  const auto text = checkpoint.find("activation");
  if (text == checkpoint.end()) return arm;
  if (const auto learned = formula::Learned::Parse(text->second); learned.ok())
    arm.formula = learned->formula;
  return arm;
}

// Whether `split = "end"` would change nothing. For a named dataset, "auto" already means "end".
// With a user's validation file and no test fraction, nothing is held out at all.
bool HoldsOutAsTheEndWould(const Settings& settings) {
  if (settings.Find("split") == nullptr) return true;
  if (settings.Text("split") != "auto") return false;
  return settings.Path("train_text_file").empty() ||
         (!settings.Path("val_text_file").empty() && settings.Number("test_fraction") == 0);
}

}  // namespace

void MigrateExperiment(const Json& json, ExperimentSpec& spec) {
  // Releases 1 and 2 shipped these three settings with choices.
  if (!json.contains("with_choices") && !spec.RunsCommand())
    spec.with_choices = {"dataset", "precision", "kernels"};
  if (IsScriptOfRelease2(spec)) MendValidationDirection(spec.schema);
  // Earlier releases marked a user's own text as unofficial.
  if (spec.dataset.description.starts_with("the user's own text"))
    spec.dataset.flags &= ~std::uint32_t{UELU_DATASET_UNOFFICIAL};
  for (const Value& value : EarlierBehaviour(spec)) {
    if (spec.settings.Find(value.name) != nullptr) continue;
    spec.settings.Set(value);
    if (value.type == UELU_TYPE_TEXT) spec.with_choices.push_back(value.name);
  }
}

bool IgnoresGatedWidth(std::span<const ArmSpec> arms, const ExperimentSpec& spec) {
  const bool varies_it = spec.design.sweep_setting == kGatedWidth ||
                         std::ranges::count(spec.design.tuned, kGatedWidth) > 0;
  const auto is_narrower = [&](const ArmSpec& arm) { return HasNarrowerMlp(arm, spec); };
  return MatchesGatedParameters(spec) && !spec.is_of_search && !varies_it &&
         std::ranges::none_of(arms, is_narrower);
}

void MigrateGatedWidth(std::span<const ArmSpec> arms, ExperimentSpec& spec) {
  if (IgnoresGatedWidth(arms, spec)) {
    std::erase_if(spec.settings.values,
                  [](const Value& value) { return value.name == kGatedWidth; });
    std::erase(spec.with_choices, kGatedWidth);
  } else if (MatchesGatedParameters(spec) && spec.settings.Find(kGatedWidth) == nullptr) {
    spec.settings.Set(EarlierGatedWidth());
    spec.with_choices.emplace_back(kGatedWidth);
  }
}

void MigrateRun(RunRecord& record) {
  MigrateGatedWidth({&record.arm, 1}, record.experiment);
  std::vector<Value>& facts = record.result.facts;
  if (TrainsInBf16(record.experiment, record.arm) &&
      std::ranges::count(facts, kRoundingFact, &Value::name) == 0)
    facts.push_back(Value::Text(kRoundingFact, kRoundsOnlyFactors));
}

// Release 2 tried every listed candidate and no other, so the candidates show what the lists were.
void MigrateGrid(const Json& json, const fs::path& experiment_dir, ExperimentSpec& spec) {
  if (json.contains("grid") || !spec.design.IsTuned()) return;
  std::vector<GridAxis> axes(spec.design.tuned.size());
  for (const std::string& name : spec.candidates) {
    const auto candidate = ReadExperimentRecord(ExperimentFile(CandidateDir(experiment_dir, name)));
    for (std::size_t i = 0; candidate.ok() && i < axes.size(); ++i) {
      const Value* value = candidate->experiment.settings.Find(spec.design.tuned[i]);
      if (value != nullptr && std::ranges::count(axes[i].listed, *value) == 0)
        axes[i].listed.push_back(*value);
    }
  }
  if (std::ranges::none_of(axes, [](const GridAxis& axis) { return axis.listed.empty(); }))
    spec.grid = {std::move(axes), /*listed_only=*/true, /*is_migrated=*/true};
}

void KeepMigratedGrid(const Grid& recorded, Grid& planned) {
  if (!recorded.is_migrated || !planned.HasTheListsOf(recorded)) return;
  planned.KeepToTheLists();
  planned.is_migrated = true;
}

// Releases 1 and 2 recorded no seeds for an arm. Its run folders show them, unless it is waiting
// for its tuning; it is then to have the seeds of the last command.
void MigrateArm(const Json& json, const fs::path& experiment_dir, const ExperimentSpec& spec,
                ArmSpec& arm) {
  if (json.contains("seeds") || !spec.design.IsTuned()) return;
  bool is_waiting = arm.tuned.values.empty();
  for (const std::string& candidate : spec.candidates) {
    for (const std::int64_t seed : spec.design.tune_seeds) {
      const fs::path folder = RunDir(CandidateDir(experiment_dir, candidate), arm.name, seed);
      if (is_waiting || !Exists(folder)) continue;
      const absl::StatusOr<RunRecord> run = ReadRunRecord(RecordFile(folder));
      is_waiting = !run.ok() || !IsFinished(run->result.status);
    }
  }
  if (is_waiting) arm.seeds = spec.design.seeds;
}

void MigrateSetup(const ReportPreferences& preferences, Setup& setup) {
  if (setup.slurm.values.empty() && setup.plugin_dirs.empty())
    setup.plugin_dirs.assign(preferences.plugin_dirs.begin(), preferences.plugin_dirs.end());
}

void MigrateSettings(const std::vector<Setting>& declared, ExperimentSpec& spec) {
  for (const Setting& setting : declared) {
    if (spec.settings.Find(setting.name()) == nullptr) spec.AddSetting(setting);
    // Release 2 counted text_column in the identity.
    if ((setting.flags & UELU_SETTING_NOT_IDENTITY) != 0 &&
        std::ranges::count(spec.not_identity, setting.name()) == 0)
      spec.not_identity.push_back(setting.name());
  }
  if (!IsScriptOfRelease2(spec)) return;
  spec.AddSetting(ScriptMetricsSetting(statistics::PrimaryMetric(spec.schema).name,
                                       spec.schema.final_metrics.back().name));
}

std::vector<Value> EarlierSettingsOf(const Identity& recorded, const ExperimentSpec& spec,
                                     const ArmSpec& arm) {
  std::vector<Value> earlier = EarlierBehaviour(spec);
  if (HasNarrowerMlp(WithFormulaOf(recorded, arm), spec)) earlier.push_back(EarlierGatedWidth());
  std::erase_if(earlier, [&](const Value& value) {
    if (value.name == "split" && HoldsOutAsTheEndWould(spec.settings)) return true;
    const auto term = recorded.find("setting." + value.name);
    return std::ranges::count(spec.settings.values, value) > 0 ||
           (term != recorded.end() && term->second != FormatValue(value));
  });
  return earlier;
}

std::string SplitOfCheckpoint(const fs::path& checkpoint) {
  Identity recorded = IdentityOfCheckpoint(checkpoint);
  return recorded.emplace("setting.split", "end").first->second;
}

void MigrateCheckpointIdentity(const Identity& wanted, Identity& recorded) {
  if (recorded.empty()) return;
  for (const char* term : {"roles", "roles_hash", "own_settings"})
    recorded.emplace(term, kNoneOfItsOwn);
  if (const auto precision = recorded.find("setting.precision");
      precision != recorded.end() && precision->second == "bf16")
    recorded.emplace(kRoundingFact, kRoundsOnlyFactors);
  if (recorded.contains("plugin")) return;
  for (auto& [name, text] : recorded) {
    const auto now = wanted.find(name);
    if (now == wanted.end() || (now->second != "true" && now->second != "false")) continue;
    if (text == "0" || text == "1") text = text == "1" ? "true" : "false";
  }
}

// Those releases marked a folder as reported. If seeds were added later, they recorded how many the
// report had.
absl::StatusOr<History> InferHistory(const fs::path& experiment_dir) {
  UELU_ASSIGN_OR_RETURN(const ExperimentResults outline, ReadOutline(experiment_dir));
  const auto seeds = static_cast<std::size_t>(outline.design.seeds_when_reported);
  const bool reported =
      Exists(experiment_dir / ".reported") || Exists(experiment_dir / "final_metrics.csv");
  History history;
  history.NoteEndedRuns(outline);
  if (seeds > 0 || (reported && !outline.design.IsSequential())) history.NoteReport(outline);
  for (auto& [name, versions] : history.arms) {
    SeedSet& first = versions.front().first_report;
    if (seeds > 0 && first.size() > seeds)
      first.erase(std::next(first.begin(), seeds), first.end());
  }
  return history;
}

// Each run of release 1's own models recorded these two facts, and left this file.
std::string FaultOfUnlistedWeights(const fs::path& run_dir, const RunRecord& record) {
  const auto has = [&](const char* fact) {
    return std::ranges::count(record.result.facts, fact, &Value::name) > 0;
  };
  if (!has("libtorch") || !has("kernels")) return "";
  const absl::Status status =
      weights::ReadSafetensorsMetadata(run_dir / "best.safetensors").status();
  if (absl::IsNotFound(status)) return "best.safetensors is missing";
  return absl::IsInvalidArgument(status) ? "best.safetensors is cut short or damaged" : "";
}

bool IsArchivedTuningAlone(const fs::path& experiment_dir) {
  return IsArchived(experiment_dir.parent_path()) && Exists(CandidateDir(experiment_dir, ""));
}

bool IsScriptOfRelease2(const ExperimentSpec& spec) {
  return spec.RunsCommand() && spec.settings.Find("script.metrics") == nullptr;
}

// In release 2, a script's data fingerprint was one digest of the files that its command names, and
// the description listed them. For any other code, only the modification time can show an edit.
std::string EditSinceRelease2(const ExperimentSpec& recorded, const ExperimentSpec& prepared,
                              fs::file_time_type first_result) {
  const std::string& description = recorded.dataset.description;
  if (std::string_view names = description; absl::ConsumePrefix(&names, "the script ")) {
    Sha256 digest;
    for (const std::string_view name : absl::StrSplit(names, ", "))
      digest.Add(ScriptFileDigest(prepared, std::string(name)));
    if (digest.Finish() != recorded.dataset.fingerprint) return description + " has been edited";
  }
  for (const auto& [name, file] : prepared.script_files) {
    std::error_code ignored;
    if (file.is_code && !absl::StrContains(description, name) &&
        fs::last_write_time(ScriptFilePath(prepared, name), ignored) > first_result)
      return name + " is newer than the runs, so it may have been edited";
  }
  return "";
}

// A final value that equals the curve's last value had no line of its own.
std::optional<double> LastStepInRelease2(const RunResult& run, const Schema& schema) {
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  const std::string metric = statistics::PrimaryMetric(schema).name;
  for (std::size_t row = curve == nullptr ? 0 : curve->rows(); row-- > 0;) {
    if (const std::optional<double> value = curve->At(row, metric))
      return value == run.Final(metric) ? curve->At(row, schema.step_name) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace uelu::host
