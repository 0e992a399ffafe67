#include "tests/plugins/reporters/made_up_study.hpp"

#include <cmath>
#include <limits>
#include <uelu/definition.hpp>

namespace uelu::testing {
namespace {

constexpr int kRounds = 12;
constexpr int kSites = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double LearnedWidth(double start, int round, double site, std::int64_t seed) {
  return start *
         (1 + 0.1 * (site - 2 + 0.1 * static_cast<double>(seed)) * (1 - std::exp(-0.3 * round)));
}

RunResult MadeUpRun(std::int64_t seed, double score, std::optional<double> width) {
  Table curve{UELU_TABLE_CURVE};
  for (int round = 1; round <= kRounds; ++round) {
    Row row = {{"round", round},
               {"running_score", score * (1 - std::exp(-0.4 * round))},
               {"seconds", 1 + score}};
    if (width) row.emplace_back("trainable_width", LearnedWidth(*width, round, 1.5, seed));
    curve.Append(row);
  }
  Row row = {{"error", 1 - score}, {"score", score}, {"total_seconds", kRounds * (1 + score)}};
  if (width) {
    row.insert(row.end(), {{"closed_fraction", 0.2},
                           {"transition_fraction", 0.7},
                           {"open_fraction", 0.1},
                           {"trainable_width", LearnedWidth(*width, kRounds, 1.5, seed)}});
  }
  Table final{UELU_TABLE_FINAL};
  final.Append(row);
  return {seed, UELU_RUN_DONE, "", {curve, final}, {Value::Text("cpu", "Abacus 3000")}};
}

Table Parameters(const Parameter& width, std::int64_t seed) {
  Table table{UELU_TABLE_PARAMETERS};
  const double spread = width.scope == UELU_SCOPE_CHANNEL ? 0.005 : 0;
  for (int round = 1; round <= kRounds; ++round) {
    for (int site = 0; site < (width.scope == UELU_SCOPE_MODEL ? 1 : kSites); ++site) {
      const double mean = LearnedWidth(width.value, round, site, seed);
      Row row = {{"step", round},
                 {"parameter", 0},
                 {"mean", mean},
                 {"minimum", mean - spread * round},
                 {"maximum", mean + spread * round}};
      if (width.scope != UELU_SCOPE_MODEL) row.emplace_back("site", site);
      table.Append(row);
    }
  }
  return table;
}

Table Regions() {
  Table table{UELU_TABLE_REGIONS};
  for (int site = 0; site < kSites; ++site) {
    const double closed = 0.05 + 0.1 * site;
    table.Append({{"site", site},
                  {"closed_fraction", closed},
                  {"transition_fraction", 0.9 - closed},
                  {"open_fraction", 0.1}});
  }
  return table;
}

Table Histogram() {
  constexpr int kEdge = 16;
  Table table{UELU_TABLE_HISTOGRAM};
  for (int site = 0; site < kSites; ++site) {
    const auto below = [site](double z) {
      return std::erfc(-(z + 0.3 * site) / (0.8 + 0.2 * site)) / 2;
    };
    for (int bin = -kEdge - 1; bin <= kEdge; ++bin) {
      const double lower = bin < -kEdge ? -kInfinity : bin / 4.0;
      const double upper = bin == kEdge ? kInfinity : (bin + 1) / 4.0;
      table.Append({{"site", site},
                    {"lower", lower},
                    {"upper", upper},
                    {"fraction", below(upper) - below(lower)}});
    }
  }
  return table;
}

}  // namespace

ExperimentResults MadeUpExperiment(std::string name, std::vector<Arm> arms) {
  constexpr std::uint32_t kScore =
      UELU_METRIC_HIGHER_IS_BETTER | UELU_METRIC_PERCENT | UELU_METRIC_PRIMARY;
  constexpr std::uint32_t kShown = UELU_METRIC_TABULATED | UELU_METRIC_AGGREGATED;
  return {.name = std::move(name),
          .schema = {"round",
                     "Round",
                     "rounds.csv",
                     {{"running_score", "Running score", kScore, 2, "score"}, {"seconds"}},
                     {{"error", "Error", UELU_METRIC_LOWER_IS_BETTER | kShown, 3},
                      {"score", "Score", kScore | kShown, 2},
                      {"total_seconds"}}},
          .dataset = {"f00d", "Numbers made up for a test"},
          .settings = {{Value::Integer("rounds", kRounds)}},
          .arms = std::move(arms)};
}

Arm MadeUpArm(const std::string& name, const std::vector<double>& scores) {
  const auto rectify = [&](const Expr& z) { return name == "gelu" ? max(z, 0) : max(z, 0.1 * z); };
  Arm arm{name, name, Define(name, name, rectify).formula};
  for (const double score : scores)
    arm.runs.push_back(MadeUpRun(std::ssize(arm.runs) + 1, score, {}));
  return arm;
}

Arm MadeUpGate(const std::string& name, double width, std::uint16_t scope,
               const std::vector<double>& scores) {
  Arm arm{name, name, Define(name, name, [width](Definition& a, const Expr& z) {
                        const Expr w = a.Trainable("width", width);
                        a.Regions(-w, w);
                        return z * clamp(0.5 + z / (2 * w), 0, 1);
                      }).formula};
  arm.formula.parameters[0].scope = scope;
  for (const double score : scores) {
    RunResult& run = arm.runs.emplace_back(MadeUpRun(std::ssize(arm.runs) + 1, score, width));
    run.tables.insert(run.tables.end(),
                      {Parameters(arm.formula.parameters[0], run.seed), Regions(), Histogram()});
  }
  return arm;
}

}  // namespace uelu::testing
