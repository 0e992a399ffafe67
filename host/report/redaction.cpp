#include "host/report/redaction.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <filesystem>
#include <map>
#include <set>

namespace uelu::host {
namespace {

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

// A number, from 1, for each distinct text. It stands in for texts that must be hidden but still
// told apart.
class Numbering {
 public:
  std::size_t Of(const std::string& text) {
    return numbers_.emplace(text, numbers_.size() + 1).first->second;
  }

 private:
  std::map<std::string, std::size_t> numbers_;
};

// `hidden` has the values of each setting that were hidden so far. A second value gets another
// placeholder, so that the report still knows which arms differ in that setting.
void RedactSettings(const ShownSettings& shown, std::map<std::string, Numbering>& hidden,
                    Settings& settings) {
  if (settings.Find("command") != nullptr) {
    std::erase_if(settings.values, [](const Value& value) {
      return value.name == "directory" || value.name == "script.metrics";
    });
  }
  for (Value& value : settings.values) {
    if (value.type == UELU_TYPE_TEXT && !value.text.empty() && !shown.contains(value.name)) {
      const std::size_t number = hidden[value.name].Of(value.text);
      value.text = number == 1 ? "(not shown)" : absl::StrCat("(value ", number, ", not shown)");
    }
    ShortenPath(value);
  }
}

// Machines stay distinct, since timings compare only on one machine.
void RedactRun(Numbering& machines, RunResult& run) {
  run.message = run.status == UELU_RUN_FAILED ? "`uelu-host status` gives the cause"
                                              : WithoutFolders(run.message);
  for (Value& fact : run.facts) {
    if (fact.name == "machine") fact.text = absl::StrCat("number ", machines.Of(fact.text));
    fact.text = WithoutFolders(fact.text);
  }
}

void RedactExperiment(const ShownSettings& shown, Numbering& machines,
                      ExperimentResults& experiment) {
  std::map<std::string, Numbering> hidden;
  RedactSettings(shown, hidden, experiment.settings);
  experiment.dataset.description = WithoutFolders(experiment.dataset.description);
  for (Arm& arm : experiment.arms) {
    RedactSettings(shown, hidden, arm.settings);
    std::ranges::for_each(arm.tuned.values, ShortenPath);
    for (RunResult& run : arm.runs) RedactRun(machines, run);
  }
  for (ExperimentResults& candidate : experiment.candidates)
    RedactExperiment(shown, machines, candidate);
  for (ExperimentResults& length : experiment.lengths) RedactExperiment(shown, machines, length);
}

}  // namespace

void Redact(StudyResults& study) {
  Numbering machines;
  for (ExperimentResults& experiment : study.experiments)
    RedactExperiment(ShownSettingsOf(study, experiment), machines, experiment);
}

}  // namespace uelu::host
