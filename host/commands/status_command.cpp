// `uelu-host status`: how far a study is. It loads no plugin and writes nothing.
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "host/commands/command.hpp"
#include "host/executor/attempt.hpp"
#include "host/executor/estimate.hpp"
#include "host/store/json.hpp"
#include "host/store/results.hpp"
#include "host/store/scan.hpp"
#include "host/store/search_record.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/layout.hpp"
#include "host/study/search_outlook.hpp"
#include "host/study/tuning.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::host {
namespace {

constexpr std::array<std::uint32_t, 5> kStatuses = {
    UELU_RUN_DONE, UELU_RUN_RUNNING, UELU_RUN_DIVERGED, UELU_RUN_FAILED, UELU_RUN_PENDING};

using Counts = std::array<std::int64_t, kStatuses.size()>;  // by UELU_RUN_*

struct RunLine {
  std::string experiment;
  std::string arm;
  std::int64_t seed;
  std::uint32_t status;
  std::string message;
  double seconds;
  bool unstable;
  Table curve{};
  bool is_past = false;  // of a race's round that is over, whose outcome needs no attention
};

struct StudyStatus {
  std::vector<std::pair<std::string, Counts>> experiments;
  Counts all{};
  std::vector<RunLine> runs;
  std::optional<double> seconds_left;
  std::int64_t most_to_add = 0;             // the runs that later rounds may plan
  std::optional<double> most_seconds_left;  // with those
};

// Such as "val_loss 1.83 at iteration 400". Empty before the first evaluation.
std::string LatestScore(const Table& curve, const Schema& schema) {
  const Metric* metric = statistics::TrackingMetric(schema);
  for (std::size_t row = curve.rows(); metric != nullptr && row-- > 0;) {
    if (const std::optional<double> score = curve.At(row, metric->name)) {
      return absl::StrCat(metric->name, " ", *score, " at ", schema.step_name, " ",
                          FormatNumber(curve.At(row, schema.step_name).value_or(NAN)));
    }
  }
  return "";
}

// Counts the runs in `folder`, which is the experiment's own, a candidate's or a heat's. The
// estimate assumes that runs with the same `name` take about as long as each other. `is_over` marks
// a race's closed round, whose unfinished runs were given up and count as diverged.
absl::Status CountRunsIn(const std::filesystem::path& root, const std::string& folder,
                         const std::string& name, StudyStatus& study, Estimate& estimate,
                         bool is_over = false) {
  Counts& counts = study.experiments.back().second;
  return ScanRuns(root / folder, [&](FoundRun run) {
    if (is_over && !IsFinished(run.status)) run.status = UELU_RUN_DIVERGED;
    ++counts.at(run.status);
    ++study.all.at(run.status);
    const bool unstable =
        run.record && statistics::HealthOf(run.record->result, run.record->experiment.schema) ==
                          statistics::Health::kUnstable;
    RunLine line{folder,     run.arm,     run.seed,
                 run.status, run.message, run.record ? run.record->seconds : 0,
                 unstable};
    if (const Table* curve = run.record ? run.record->result.Find(UELU_TABLE_CURVE) : nullptr)
      line.curve = *curve;
    if (run.status == UELU_RUN_DONE) {
      estimate.AddFinished(name, line.seconds);
      line.message = FaultOfKeptFiles(run.folder, *run.record);
    }
    if (run.status == UELU_RUN_PENDING) estimate.AddWaiting(name);
    if (run.status == UELU_RUN_RUNNING) {
      const Heartbeat heartbeat = Heartbeat::FromNote(run.note);
      estimate.AddRunning(name, heartbeat.seconds_left);
      line.message = heartbeat.progress;
      const std::string score =
          run.record ? LatestScore(line.curve, run.record->experiment.schema) : "";
      absl::StrAppend(&line.message, line.message.empty() || score.empty() ? "" : "; ", score);
    }
    line.is_past = is_over;
    study.runs.push_back(std::move(line));
    return absl::OkStatus();
  });
}

absl::Status CountRace(const std::filesystem::path& root, const RecordedSearch& search,
                       StudyStatus& study, Estimate& estimate) {
  const std::vector<search::Round>& rounds = search.race.rounds();
  for (std::size_t number = 1; number <= rounds.size(); ++number) {
    const std::filesystem::path round = RoundDir(search.experiment.name, number);
    for (const std::string& heat : Subfolders(root / round))
      UELU_RETURN_IF_ERROR(CountRunsIn(root, round / heat, RaceDir("") / heat, study, estimate,
                                       !rounds[number - 1].IsOpen()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::int64_t> MostRunsToAdd(const std::filesystem::path& experiment_dir,
                                           const ExperimentRecord& record) {
  UELU_ASSIGN_OR_RETURN(const ExperimentResults results, ReadExperimentResults(experiment_dir));
  const Design& design = results.design;
  std::map<std::string, SeedCount> counts;
  if (design.IsSequential()) counts = CountSequentialSeeds(record.arms, results);
  std::int64_t runs = 0;
  for (const Arm& arm : results.arms) {
    const ArmSpec* spec = record.FindArm(arm.name);
    if (spec == nullptr) continue;
    const std::span seeds = design.IsSequential()
                                ? std::span(design.seeds).first(counts[arm.name].most)
                                : std::span(spec->seeds);
    runs +=
        std::ranges::count_if(seeds, [&](std::int64_t seed) { return arm.Find(seed) == nullptr; });
    if (!record.experiment.grid.axes.empty()) {
      const ArmTuning tuning = TuneArm(record.experiment, results, arm);
      const std::size_t most = tuning.choice
                                   ? tuning.runs.size()
                                   : MostTuningRuns(record.experiment, arm.formula, arm.settings);
      runs += static_cast<std::int64_t>(most - tuning.entered);
    }
    if (arm.name == design.baseline && arm.runs.empty()) {
      runs += static_cast<std::int64_t>(record.experiment.lengths.shares.size() *
                                        std::min(kSeedsOfALength, spec->seeds.size()));
    }
  }
  return runs;
}

absl::StatusOr<StudyStatus> ReadStatus(const std::filesystem::path& root) {
  StudyStatus study;
  Estimate estimate;
  std::map<std::string, std::int64_t> to_add;
  UELU_ASSIGN_OR_RETURN(const std::optional<RecordedSearch> search, ReadSearch(root));
  for (const std::string& name : ExperimentsIn(root)) {
    study.experiments.emplace_back(name, Counts{});
    UELU_ASSIGN_OR_RETURN(const auto record, FindExperimentRecord(root / name));
    for (const std::string& candidate :
         record ? record->experiment.candidates : std::vector<std::string>())
      UELU_RETURN_IF_ERROR(CountRunsIn(root, CandidateDir(name, candidate), name, study, estimate));
    if (record && record->experiment.design.IsAdaptive()) {
      UELU_ASSIGN_OR_RETURN(to_add[name], MostRunsToAdd(root / name, *record));
    }
    UELU_RETURN_IF_ERROR(CountRunsIn(root, name, name, study, estimate));
    if (search && search->experiment.name == name)
      UELU_RETURN_IF_ERROR(CountRace(root, *search, study, estimate));
  }
  if (study.runs.empty()) return NoStudyIn(root);
  study.seconds_left = estimate.SecondsLeft(study.all[UELU_RUN_RUNNING]);
  for (const auto& [name, runs] : to_add) {
    study.most_to_add += runs;
    for (std::int64_t i = 0; i < runs; ++i) estimate.AddWaiting(name);
  }
  study.most_seconds_left = estimate.SecondsLeft(study.all[UELU_RUN_RUNNING]);
  if (!search) return study;
  const SearchOutlook outlook = OutlookOf(search->record.plan, search->race);
  study.most_to_add += outlook.runs;
  const auto jobs = static_cast<double>(std::max<std::int64_t>(study.all[UELU_RUN_RUNNING], 1));
  study.most_seconds_left = study.most_seconds_left && outlook.seconds
                                ? std::optional(*study.most_seconds_left + *outlook.seconds / jobs)
                                : std::nullopt;
  return study;
}

Json WithCounts(Json json, const Counts& counts) {
  std::int64_t total = 0;
  for (const std::uint32_t status : kStatuses) {
    json[StatusName(status)] = counts.at(status);
    total += counts.at(status);
  }
  json["total"] = total;
  return json;
}

// A list for each column.
Json CurveAsJson(const Table& curve) {
  Json json = Json::object();
  for (std::size_t index = 0; index < curve.columns.size(); ++index) {
    Json& values = json[curve.columns[index]];
    for (std::size_t row = 0; row < curve.rows(); ++row) {
      const std::optional<double> value = curve.At(row, index);
      values.push_back(value ? NumberToJson(*value) : Json());
    }
  }
  return json;
}

std::string AsJson(const StudyStatus& study) {
  Json json = WithCounts(Json::object(), study.all);
  json["seconds_left"] = study.seconds_left ? Json(*study.seconds_left) : Json();
  json["most_total"] = std::ssize(study.runs) + study.most_to_add;
  json["most_seconds_left"] = study.most_seconds_left ? Json(*study.most_seconds_left) : Json();
  for (const auto& [name, counts] : study.experiments) {
    json["experiments"].push_back(WithCounts({{"name", name}}, counts));
  }
  for (const RunLine& run : study.runs) {
    json["runs"].push_back({{"experiment", run.experiment},
                            {"activation", run.arm},
                            {"seed", run.seed},
                            {"status", StatusName(run.status)},
                            {"message", run.message},
                            {"seconds", run.seconds},
                            {"unstable", run.unstable},
                            {"curve", CurveAsJson(run.curve)}});
  }
  return PrettyJson(json);
}

std::string TimeLeft(const StudyStatus& study) {
  const std::int64_t running = study.all[UELU_RUN_RUNNING];
  const std::int64_t left = running + study.all[UELU_RUN_PENDING];
  if (left == 0) {
    if (study.most_to_add > 0 && study.all[UELU_RUN_FAILED] == 0)
      return "This round is over; the same command begins the next.\n";
    return study.all[UELU_RUN_FAILED] == 0
               ? "No runs are left.\n"
               : "Only failed runs are left; the same command tries them again.\n";
  }
  const std::string count = absl::StrCat(left, left == 1 ? " run is left" : " runs are left");
  if (!study.seconds_left) return count + "; there is no estimate until one is done.\n";
  return absl::StrCat(count, ": about ", FormatDuration(*study.seconds_left), " at ",
                      std::max<std::int64_t>(running, 1), " at a time.\n");
}

std::string LaterRounds(const StudyStatus& study) {
  if (study.most_to_add == 0) return "";
  return absl::StrCat(
      "Later rounds may add up to ", study.most_to_add, " runs: at most ",
      std::ssize(study.runs) + study.most_to_add, " runs in all",
      study.most_seconds_left ? ", and " + FormatDuration(*study.most_seconds_left) + " left" : "",
      ".\n");
}

std::string AsText(const StudyStatus& study) {
  std::vector<std::vector<std::string>> table = {{"experiment"}};
  for (const std::uint32_t status : kStatuses) table[0].emplace_back(StatusName(status));
  const auto add = [&](const std::string& name, const Counts& counts) {
    table.push_back({name});
    for (const std::uint32_t status : kStatuses)
      table.back().push_back(absl::StrCat(counts.at(status)));
  };
  for (const auto& [name, counts] : study.experiments) add(name, counts);
  if (study.experiments.size() > 1) add("all", study.all);

  std::vector<std::vector<std::string>> notable;
  for (const RunLine& run : study.runs) {
    if ((run.status == UELU_RUN_DONE && !run.unstable && run.message.empty()) ||
        run.status == UELU_RUN_PENDING || run.is_past)
      continue;
    notable.push_back({std::string(run.unstable ? "unstable" : StatusName(run.status)),
                       absl::StrCat(run.experiment, " ", run.arm, " seed ", run.seed),
                       run.message.substr(0, run.message.find('\n'))});
  }
  return absl::StrCat(Columns(table), "\n", Columns(notable), notable.empty() ? "" : "\n",
                      TimeLeft(study), LaterRounds(study));
}

class StatusCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("OUTPUT_ROOT", "", root_, "The study's folder; by default ./study_outputs");
    options.Flag("--json", json_, "Print one JSON object, with every run and its curve");
    options.Flag("--watch", watch_, "Keep it up to date until no run is left");
  }

  absl::Status Run() override {
    constexpr std::chrono::seconds kPause(2);
    constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";
    const bool redraws = watch_ && !json_ && isatty(STDOUT_FILENO) != 0;
    for (std::string shown;; std::this_thread::sleep_for(kPause)) {
      UELU_ASSIGN_OR_RETURN(const StudyStatus study, ReadStatus(root_));
      const std::string text = json_ ? AsJson(study) : AsText(study);
      if (std::exchange(shown, text) != text)
        Print(absl::StrCat(redraws ? kClearScreen : "", text));
      const bool more_rounds = study.most_to_add > 0 && study.all[UELU_RUN_FAILED] == 0;
      if (!watch_ || !PrintedAll() ||
          (study.all[UELU_RUN_RUNNING] + study.all[UELU_RUN_PENDING] == 0 && !more_rounds))
        return absl::OkStatus();
    }
  }

 private:
  std::string root_ = "study_outputs";
  bool json_ = false;
  bool watch_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace uelu::host
