// Keeping what is private out of reports, which people share.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <filesystem>
#include <map>
#include <set>

#include "host/report/select.hpp"

namespace uelu::host {
namespace {

constexpr const char* kNotShown = "(not shown)";

std::string LastName(const std::string& path) {
  return (std::filesystem::path(path) / "").parent_path().filename();
}

// Shortens each absolute path in the text to its last name. A path starts with a slash at the start
// of a word. Its folders may have spaces in their names, so everything is removed up to the last
// slash before the next punctuation.
std::string WithoutFolders(std::string text) {
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    const bool starts_word = at == 0 || absl::StrContains(" \t\n\"'`([=:,", text[at - 1]);
    if (!starts_word || at + 1 == text.size() || absl::ascii_isspace(text[at + 1])) continue;
    const std::size_t end = text.find_first_of("\n\"'`,;:)]", at);
    text.erase(at, text.rfind('/', end) + 1 - at);
  }
  return text;
}

void ShortenPath(Value& value) {
  if (value.text.starts_with('/')) value.text = LastName(value.text);
}

// The text settings whose values a report may show.
using ShownSettings = std::set<std::string>;

// Tuned and swept settings are shown, since the report is about them. A folder of the Python study
// has no secret ones.
ShownSettings ShownSettingsOf(const StudyResults& study, const ExperimentResults& experiment) {
  ShownSettings shown(experiment.design.tuned.begin(), experiment.design.tuned.end());
  shown.insert(experiment.design.sweep_setting);
  if (const auto listed = study.with_choices.find(experiment.name);
      listed != study.with_choices.end()) {
    shown.insert(listed->second.begin(), listed->second.end());
  } else {
    for (const Value& value : experiment.settings.values) shown.insert(value.name);
  }
  return shown;
}

void RedactSettings(const ShownSettings& shown, Settings& settings) {
  if (settings.Find("command") != nullptr) {
    std::erase_if(settings.values, [](const Value& value) {
      return value.name == "directory" || value.name == "script.metrics";
    });
  }
  for (Value& value : settings.values) {
    if (value.type == UELU_TYPE_TEXT && !value.text.empty() && !shown.contains(value.name))
      value.text = kNotShown;
    ShortenPath(value);
  }
}

// A number for each machine's name. Machines stay distinct, since timings compare only on one
// machine.
using MachineNumbers = std::map<std::string, std::size_t>;

void RedactRun(MachineNumbers& machines, RunResult& run) {
  run.message = run.status == UELU_RUN_FAILED ? "`uelu-host status` gives the cause"
                                              : WithoutFolders(run.message);
  for (Value& fact : run.facts) {
    if (fact.name == "machine") {
      const std::size_t number = machines.emplace(fact.text, machines.size() + 1).first->second;
      fact.text = absl::StrCat("number ", number);
    }
    fact.text = WithoutFolders(fact.text);
  }
}

void RedactExperiment(const ShownSettings& shown, MachineNumbers& machines,
                      ExperimentResults& experiment) {
  RedactSettings(shown, experiment.settings);
  experiment.dataset.description = WithoutFolders(experiment.dataset.description);
  for (Arm& arm : experiment.arms) {
    std::ranges::for_each(arm.tuned.values, ShortenPath);
    for (RunResult& run : arm.runs) RedactRun(machines, run);
  }
  for (ExperimentResults& candidate : experiment.candidates)
    RedactExperiment(shown, machines, candidate);
  for (ExperimentResults& length : experiment.lengths) RedactExperiment(shown, machines, length);
}

}  // namespace

void Redact(StudyResults& study) {
  MachineNumbers machines;
  for (ExperimentResults& experiment : study.experiments)
    RedactExperiment(ShownSettingsOf(study, experiment), machines, experiment);
}

}  // namespace uelu::host
