// The reporter for watching: an event file for each run, in
// tensorboard/EXPERIMENT/ACTIVATION/seed-N.
#include <absl/strings/str_cat.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <uelu/reporter.hpp>

#include "plugins/reporters/tensorboard/events.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

// A run's event file. Records are sorted by step, and then in the order that a run makes them, so
// new rows only ever append. Times are left out, since they change when a run is resumed.
std::string EventsOf(const RunResult& run, const Schema& schema) {
  std::multimap<std::int64_t, Scalars> records;
  std::vector<std::pair<std::string, std::string>> tables = {{UELU_TABLE_CURVE, "site_"},
                                                             {UELU_TABLE_GRADIENTS, "site_"}};
  for (const formula::Role& role : formula::kRoles)
    tables.emplace_back(NameInRole(role.name, UELU_TABLE_DIAGNOSTICS),
                        NameInRole(role.name, "site_"));
  for (const auto& [name, site_prefix] : tables) {
    const Table* table = run.Find(name);
    const std::string axis = name == UELU_TABLE_CURVE ? schema.step_name : "step";
    for (std::size_t row = 0; table != nullptr && row < table->rows(); ++row) {
      const double step = table->At(row, axis).value_or(NAN);
      if (!(std::abs(step) < 1e18)) continue;
      const std::optional<double> site = table->At(row, "site");
      Scalars& scalars = records.emplace(std::llround(step), Scalars())->second;
      for (std::size_t index = 0; index < table->columns.size(); ++index) {
        const std::string& column = table->columns[index];
        const std::optional<double> value = table->At(row, index);
        if (!value || column == axis || column == "site" || column == "seconds") continue;
        scalars.emplace_back(site ? absl::StrCat(column, "/", site_prefix, *site) : column, *value);
      }
    }
  }
  std::string events = records.empty() ? "" : VersionRecord();
  for (const auto& [step, scalars] : records) events += ScalarsRecord(step, scalars);
  return events;
}

// Appends where it can, since TensorBoard goes on reading the file that it has open. A resumed run
// may for a while have fewer rows than its file, which is then left alone.
void UpdateEventFile(const fs::path& path, const std::string& events) {
  const std::string old = ReadFile(path).value_or("");
  if (old.starts_with(events)) return;
  if (old.empty() || !events.starts_with(old)) return OrThrow(WriteFile(path, events));
  std::ofstream file(path, std::ios::binary | std::ios::app);
  if (!(file << std::string_view(events).substr(old.size()) << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

void WriteExperiment(const ExperimentResults& experiment, const fs::path& folder) {
  for (const Arm& arm : experiment.arms) {
    for (const RunResult& run : arm.runs) {
      UpdateEventFile(
          folder / arm.name / absl::StrCat("seed-", run.seed) / "events.out.tfevents.0.uelu",
          EventsOf(run, experiment.schema));
    }
  }
  for (const ExperimentResults& candidate : experiment.candidates)
    WriteExperiment(candidate, folder / "tuning" / candidate.name);
}

void Report(const ReportRequest& request, const Host& /*host*/) {
  for (const ExperimentResults& experiment : request.experiments)
    WriteExperiment(experiment, fs::path(request.output_dir) / "tensorboard" / experiment.name);
}

UELU_REPORTER(tensorboard, {.help = "Event files for TensorBoard, kept up to date during runs",
                            .report = Report,
                            .flags = UELU_REPORTER_LIVE})

}  // namespace
}  // namespace uelu::reporters
