// The reporter for watching: an event file for each run, in
// tensorboard/EXPERIMENT/ACTIVATION/seed-N.
#include <absl/strings/str_cat.h>
#include <uelu/abi/ext/wall_times.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <uelu/reporter.hpp>
#include <vector>

#include "plugins/reporters/tensorboard/event_file.hpp"
#include "plugins/reporters/tensorboard/events.hpp"
#include "sdk/base/event_files.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

using TimesByStep = std::map<double, double>;

// A run with no wall times is taken to have begun at time 0, in 1970, and its curve's `seconds`
// gives the rest. TensorBoard's Relative axis is then right, and its Wall axis plainly has no date.
TimesByStep TimesOf(const RunResult& run, const Schema& schema) {
  TimesByStep times;
  if (const Table* table = run.Find(UELU_TABLE_WALL_TIMES)) {
    for (std::size_t row = 0; row < table->rows(); ++row)
      times.emplace(table->At(row, "step").value(), table->At(row, "unix_seconds").value());
    return times;
  }
  const auto declared = std::ranges::find(schema.curve_metrics, "seconds", &Metric::name);
  const bool cumulative =
      declared != schema.curve_metrics.end() && declared->Is(UELU_METRIC_CUMULATIVE);
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  double elapsed = 0;
  for (std::size_t row = 0; curve != nullptr && row < curve->rows(); ++row) {
    const double seconds = curve->At(row, "seconds").value_or(NAN);
    if (std::isfinite(seconds)) elapsed = cumulative ? seconds : elapsed + seconds;
    const double step = curve->At(row, schema.step_name).value_or(NAN);
    if (std::isfinite(step)) times.emplace(step, elapsed);
  }
  return times;
}

// What follows a tag's name, such as "/norm_site_2". Empty if the row is about the whole model.
std::string SiteOf(const Table& table, std::size_t row, std::string_view role) {
  const std::optional<double> site = table.At(row, "site");
  return site ? absl::StrCat("/", NameInRole(role, "site_"), *site) : "";
}

// Each column of the row, under its own name.
Scalars ColumnsOf(const Table& table, std::size_t row, std::string_view axis,
                  std::string_view role) {
  Scalars scalars;
  const std::string site = SiteOf(table, row, role);
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const std::string& column = table.columns[index];
    const std::optional<double> value = table.At(row, index);
    if (value && column != axis && column != "site" && column != "seconds")
      scalars.emplace_back(column + site, *value);
  }
  return scalars;
}

// A row of a role's parameters: the mean, and the range if each channel has its own value. It has
// nothing for a value of the whole model that the curve has too.
Scalars ParameterOf(const Table& table, std::size_t row, const RoleFormula& owner,
                    const Table* curve) {
  const std::vector<Parameter>& parameters = owner.formula.parameters;
  const double index = table.At(row, "parameter").value_or(NAN);
  if (!(index >= 0 && index < static_cast<double>(parameters.size()))) return {};
  const Parameter& parameter = parameters[static_cast<std::size_t>(index)];
  const std::string name = "trainable_" + NameInRole(owner.role, parameter.name);
  const std::string site = SiteOf(table, row, owner.role);
  if (site.empty() && curve != nullptr && curve->IndexOf(name) < curve->columns.size()) return {};
  Scalars scalars;
  const auto add = [&](std::string_view column, std::string_view suffix) {
    if (const std::optional<double> value = table.At(row, column))
      scalars.emplace_back(absl::StrCat(name, suffix, site), *value);
  };
  add("mean", "");
  if (parameter.scope == UELU_SCOPE_CHANNEL) {
    add("minimum", "_minimum");
    add("maximum", "_maximum");
  }
  return scalars;
}

// An event for each row, in the order of their steps.
std::vector<Event> EventsOf(const RunResult& run, const Arm& arm, const Schema& schema) {
  const TimesByStep times = TimesOf(run, schema);
  std::vector<Event> events;
  const auto add = [&](std::string_view name, std::string_view axis, const auto& scalars_of) {
    const Table* table = run.Find(name);
    for (std::size_t row = 0; table != nullptr && row < table->rows(); ++row) {
      const double step = table->At(row, axis).value_or(NAN);
      if (!(std::abs(step) < 1e18)) continue;
      const auto later = times.upper_bound(step);
      Event event{later == times.begin() ? 0 : std::prev(later)->second, std::llround(step),
                  scalars_of(*table, row)};
      if (!event.scalars.empty()) events.push_back(std::move(event));
    }
  };
  const auto add_columns = [&](std::string_view name, std::string_view axis, const char* role) {
    add(name, axis,
        [&](const Table& table, std::size_t row) { return ColumnsOf(table, row, axis, role); });
  };
  add_columns(UELU_TABLE_CURVE, schema.step_name, UELU_ROLE_MLP);
  add_columns(UELU_TABLE_GRADIENTS, "step", UELU_ROLE_MLP);
  for (const formula::Role& role : formula::kRoles)
    add_columns(NameInRole(role.name, UELU_TABLE_DIAGNOSTICS), "step", role.name);
  for (const RoleFormula& owner : AllFormulas(arm.formula, arm.roles)) {
    add(NameInRole(owner.role, UELU_TABLE_PARAMETERS), "step",
        [&](const Table& table, std::size_t row) {
          return ParameterOf(table, row, owner, run.Find(UELU_TABLE_CURVE));
        });
  }
  std::ranges::stable_sort(events, {}, &Event::step);
  return events;
}

// `folder` is the experiment's, within `logdir`.
void WriteExperiment(const ExperimentResults& experiment, const fs::path& logdir,
                     const fs::path& folder) {
  for (const Arm& arm : experiment.arms) {
    for (const RunResult& run : arm.runs) {
      UpdateEventFile(
          logdir, folder / arm.name / absl::StrCat("seed-", run.seed),
          EventsOf(run, arm, experiment.schema),
          /*more_may_come=*/run.status == UELU_RUN_RUNNING || run.status == UELU_RUN_PENDING);
    }
  }
  for (const ExperimentResults& candidate : experiment.candidates)
    WriteExperiment(candidate, logdir, folder / "tuning" / candidate.name);
}

void Report(const ReportRequest& request, const Host& /*host*/) {
  for (const ExperimentResults& experiment : request.experiments)
    WriteExperiment(experiment, fs::path(request.output_dir) / kTensorBoard, experiment.name);
}

UELU_REPORTER(tensorboard, {.help = "Event files for TensorBoard, kept up to date during runs",
                            .report = Report,
                            .flags = UELU_REPORTER_LIVE})

}  // namespace
}  // namespace uelu::reporters
