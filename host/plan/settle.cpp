#include "host/plan/settle.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/store/scan.hpp"
#include "host/study/settled.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;
using RecordsByName = std::map<std::string, ExperimentRecord>;

// If experiment.json is lost, the runs still tell what was settled.
absl::StatusOr<RecordsByName> RecordsIn(const fs::path& root) {
  RecordsByName records;
  for (const std::string& name : ExperimentsIn(root)) {
    UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(root / name));
    if (recorded) {
      records.emplace(name, *recorded);
      continue;
    }
    UELU_RETURN_IF_ERROR(ScanRuns(root / name, [&](const FoundRun& run) {
      if (!run.record) return absl::OkStatus();
      ExperimentRecord& record =
          records.try_emplace(name, ExperimentRecord{run.record->experiment}).first->second;
      for (const Value& value : run.record->experiment.settings.values)
        record.experiment.settings.Set(value);
      if (record.FindArm(run.arm) == nullptr) record.arms.push_back(run.record->arm);
      return absl::OkStatus();
    }));
  }
  return records;
}

// Each of these returns an empty text if nothing has been settled there.
std::string SettledIn(const Settings& settings, const Setting& setting) {
  const Value* value = settings.Find(setting.name());
  return value == nullptr || value->text == "auto" ? "" : value->text;
}

std::string SettledForArm(const ExperimentRecord& record, const ArmSpec& arm,
                          const Setting& setting) {
  const ArmSpec* recorded = record.FindArm(arm.name);
  return recorded == nullptr ? "" : SettledIn(recorded->settings, setting);
}

// No run has an experiment's own value of a setting that it tunes.
std::string SettledForExperiment(const ExperimentRecord& record, const Setting& setting) {
  const ExperimentSpec& spec = record.experiment;
  return std::ranges::count(spec.design.tuned, setting.name()) > 0
             ? ""
             : SettledIn(spec.settings, setting);
}

// The experiments from which a new one may take a value.
enum class Source { kSamePlugin, kAnyPlugin };

class Settler {
 public:
  Settler(RecordsByName records, const Study& study, const PlannedExperiment& planned)
      : records_(std::move(records)), study_(study), planned_(planned) {
    const auto own = records_.find(planned.spec.name);
    if (own != records_.end() && own->second.experiment.plugin == planned.spec.plugin)
      own_ = &own->second;
  }

  absl::StatusOr<Prepared> Prepare(const Request& request) const {
    absl::StatusOr<Prepared> prepared = PrepareWithItsData(request, Source::kAnyPlugin);
    const auto borrows = [&](const Setting& setting) {
      return OfTheExperiment(setting, Source::kAnyPlugin) !=
             OfTheExperiment(setting, Source::kSamePlugin);
    };
    if (!IsBadInput(prepared.status()) || std::ranges::none_of(planned_.declared, borrows))
      return prepared;
    // The plugin may be unable to use another plugin's value, as a torch::nn::Module cannot use
    // bf16, and then chooses its own. If only memory is lacking, the error stands, since the caller
    // can retry with more.
    Request unlimited = request;
    unlimited.memory_bytes = 0;
    return PrepareWithItsData(unlimited, Source::kAnyPlugin).ok()
               ? prepared
               : PrepareWithItsData(request, Source::kSamePlugin);
  }

 private:
  // A choice about the data holds only for the data that it was made for.
  absl::StatusOr<Prepared> PrepareWithItsData(const Request& request, Source source) const {
    absl::StatusOr<Prepared> prepared =
        host::Prepare(request, Settled(source, /*has_same_data=*/true));
    const auto is_about_the_data = [&](const Setting& setting) {
      return IsLeftToThePlugin(setting, planned_.spec.settings) && !IsSettledForTheStudy(setting);
    };
    if (!prepared.ok() || own_ == nullptr ||
        std::ranges::none_of(planned_.declared, is_about_the_data) ||
        prepared->experiment.spec.dataset.fingerprint == own_->experiment.dataset.fingerprint)
      return prepared;
    return host::Prepare(request, Settled(source, /*has_same_data=*/false));
  }

  PlannedExperiment Settled(Source source, bool has_same_data) const {
    PlannedExperiment experiment = planned_;
    for (const Setting& setting : planned_.declared) {
      if (!(has_same_data ? IsSettledOnce(setting) : IsSettledForTheStudy(setting))) continue;
      const auto settle = [&](const std::string& text, Settings& settings) {
        if (!text.empty() && IsLeftToThePlugin(setting, settings))
          settings.Set(Value::Text(setting.name(), text));
      };
      const std::string shared = OfTheExperiment(setting, source);
      for (ExperimentSpec* spec : experiment.AllSpecs()) settle(shared, spec->settings);
      for (ArmSpec& arm : experiment.arms) {
        if (own_ != nullptr) settle(SettledForArm(*own_, arm, setting), arm.settings);
        settle(shared, arm.settings);
      }
    }
    return experiment;
  }

  // What "auto" means in this experiment.
  std::string OfTheExperiment(const Setting& setting, Source source) const {
    if (own_ != nullptr && IsLeftToThePlugin(setting, planned_.spec.settings)) {
      if (std::string own = SettledForExperiment(*own_, setting); !own.empty()) return own;
    }
    if (!IsSettledForTheStudy(setting)) return "";
    std::set<std::string> values = ValuesOfTheFolder(setting, Source::kSamePlugin);
    if (values.empty()) values = ValuesOfTheFolder(setting, source);
    return values.size() == 1 ? *values.begin() : "";
  }

  // The values that "auto" has been settled to in the folder's experiments. A value that the
  // protocol gives explicitly does not count. For experiments that this command does not select,
  // the two cannot be told apart, so their values are used only if the selected ones have none.
  std::set<std::string> ValuesOfTheFolder(const Setting& setting, Source source) const {
    std::set<std::string> of_selected;
    std::set<std::string> of_others;
    for (const auto& [name, record] : records_) {
      const bool shares_settings = UsesOurTrainingLoop(record.experiment.settings) &&
                                   UsesOurTrainingLoop(planned_.spec.settings);
      if (record.experiment.plugin != planned_.spec.plugin &&
          !(source == Source::kAnyPlugin && shares_settings))
        continue;
      const auto selected = std::ranges::find(study_.experiments, name,
                                              [](const auto& each) { return each.spec.name; });
      if (selected == study_.experiments.end()) {
        of_others.insert(SettledForExperiment(record, setting));
        continue;
      }
      if (IsLeftToThePlugin(setting, selected->spec.settings))
        of_selected.insert(SettledForExperiment(record, setting));
      for (const ArmSpec& arm : selected->arms) {
        if (IsLeftToThePlugin(setting, arm.settings))
          of_selected.insert(SettledForArm(record, arm, setting));
      }
    }
    of_selected.erase("");
    of_others.erase("");
    return of_selected.empty() ? of_others : of_selected;
  }

  RecordsByName records_;
  const Study& study_;
  const PlannedExperiment& planned_;
  const ExperimentRecord* own_ = nullptr;  // null if the experiment is new to the folder
};

}  // namespace

absl::StatusOr<Prepared> PrepareFor(const fs::path& root, const Request& request,
                                    const Study& study, std::size_t index) {
  UELU_ASSIGN_OR_RETURN(RecordsByName records, RecordsIn(root));
  return Settler(std::move(records), study, study.experiments[index]).Prepare(request);
}

std::string DescribeSettledPrecision(const Study& planned, const Study& prepared) {
  std::map<std::string, std::vector<std::string>> experiments;  // by their precision
  for (std::size_t i = 0; i < planned.experiments.size(); ++i) {
    const PlannedExperiment& experiment = prepared.experiments[i];
    if (PrecisionOf(planned.experiments[i].spec.settings) == "auto" &&
        !experiment.Tunes(kPrecision))
      experiments[PrecisionOf(experiment.spec.settings)].push_back(experiment.spec.name);
  }
  if (experiments.empty()) return "";
  const auto describe = [&](std::string* text, const auto& group) {
    absl::StrAppend(text, group.first, " in ",
                    experiments.size() == 1 ? "this study" : absl::StrJoin(group.second, ", "));
  };
  return absl::StrCat("precision = \"auto\" is ", absl::StrJoin(experiments, "; and ", describe),
                      ".");
}

}  // namespace uelu::host
