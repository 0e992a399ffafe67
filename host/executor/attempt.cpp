#include "host/executor/attempt.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <sys/utsname.h>
#include <uelu/abi/ext/cpu_wait.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <system_error>

#include "host/executor/missing_metric.hpp"
#include "host/store/code.hpp"
#include "host/store/scan.hpp"
#include "host/study/candidates.hpp"
#include "host/study/gains.hpp"
#include "host/study/heats.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsBetweenHeartbeats = 1;

// The library's hash and, if the run resumes from their files, those of the earlier attempts'
// builds.
std::string LibraryHashes(const fs::path& library, const std::optional<RunRecord>& earlier,
                          const fs::path& folder) {
  std::set<std::string> hashes = {LibraryHash(library)};
  if (earlier && !PluginsFiles(folder).empty()) hashes.merge(LibraryHashesOf(earlier->result));
  return absl::StrJoin(hashes, " ");
}

void NoteProgress(const Meter& meter, RunRecord& record) {
  ++record.stalls;
  for (const auto& [task, done] : meter.Reached()) {
    if (done <= record.furthest[task]) continue;
    record.furthest[task] = done;
    record.stalls = 0;
  }
}

Settings HostFacts(const Request& request) {
  utsname system{};
  uname(&system);
  return {{Value::Text("uelu", std::string(Version())), Value::Text("machine", system.nodename),
           Value::Text("processor", ProcessorName()), Value::Text("device", request.device),
           Value::Text("threads", absl::StrCat(request.threads))}};
}

// A run that the plugin calls done has diverged if its primary metric is not finite. It has failed
// if it lacks a metric that the plugin itself flagged as primary.
void CheckPrimaryMetric(const ExperimentSpec& experiment, RunResult& result) {
  if (result.status != UELU_RUN_DONE) return;
  const Metric primary = statistics::PrimaryMetric(experiment.schema);
  const std::optional<double> value = result.Final(primary.name);
  result.status = statistics::StatusOf(result, primary);
  if (result.status == UELU_RUN_DIVERGED) {
    result.message = absl::StrCat(primary.name, " is ", FormatNumber(*value));
  } else if (!value && primary.Is(UELU_METRIC_PRIMARY)) {
    result.status = UELU_RUN_FAILED;
    result.message = experiment.RunsCommand()
                         ? absl::StrCat("the script printed no value of ", primary.name,
                                        HowToPrintMetric(primary.name, result))
                         : absl::StrCat("the plugin recorded no final ", primary.name);
  }
}

// A tuning run without a score has failed. Otherwise tuning would just choose the first candidate.
void CheckTuningScore(const ExperimentSpec& experiment, RunResult& result) {
  const Schema& schema = experiment.schema;
  if (result.status != UELU_RUN_DONE || statistics::TuningScoreOf(result, schema)) return;
  result.status = UELU_RUN_FAILED;
  const std::string metric = statistics::TuningMetricOf(schema).metric.name;
  result.message = absl::StrCat("it recorded no ", metric, ", by which tuning chooses",
                                experiment.RunsCommand() ? HowToPrintMetric(metric, result) : "");
}

std::uint32_t RunStatusOf(std::int32_t outcome) {
  switch (outcome) {
    case UELU_DONE:
      return UELU_RUN_DONE;
    case UELU_DIVERGED:
      return UELU_RUN_DIVERGED;
    case UELU_INTERRUPTED:
      return UELU_RUN_PENDING;
    default:
      return UELU_RUN_FAILED;
  }
}

}  // namespace

std::string Heartbeat::ToNote() const {
  return absl::StrCat(seconds_left ? FormatNumber(*seconds_left) : "", "\n", progress);
}

Heartbeat Heartbeat::FromNote(const std::string& note) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(note, absl::MaxSplits('\n', 1));
  double seconds = 0;
  return {parts.second,
          absl::SimpleAtod(parts.first, &seconds) ? std::optional(seconds) : std::nullopt};
}

Attempt::Attempt(PlannedRun& run, const Execution& execution, int slot, WorkerPool& workers)
    : run_(run),
      execution_(execution),
      slot_(slot),
      workers_(workers),
      experiment_dir_(execution.root / trial_.experiment->name),
      folder_(execution.root / trial_.Folder()),
      watch_(*trial_.experiment, experiment_dir_) {}

std::unique_ptr<Attempt> Attempt::Begin(PlannedRun& run, const Execution& execution, int slot,
                                        WorkerPool& workers) {
  std::unique_ptr<Attempt> attempt(new Attempt(run, execution, slot, workers));
  // A finished run needs no lock, unless its host was killed before deleting the resume files.
  const bool finished = IsFinished(run.status);
  if (finished && !Lock::HasTraces(attempt->folder_, kRunLock)) return nullptr;
  if (const absl::Status status = attempt->Start(); !status.ok() && !finished) {
    run.status = UELU_RUN_FAILED;
    run.message = status.message();
  }
  return attempt->worker_ == nullptr ? nullptr : std::move(attempt);
}

absl::Status Attempt::Start() {
  if (!Exists(folder_)) return NotFound(folder_.string(), " has gone since the study was planned");
  UELU_ASSIGN_OR_RETURN(lock_, Lock::Try(folder_, kRunLock));
  if (lock_ == nullptr) {
    if (!IsFinished(run_.status)) run_.status = UELU_RUN_RUNNING;
    return absl::OkStatus();
  }
  UELU_ASSIGN_OR_RETURN(const FoundRun found,
                        ReadRun(experiment_dir_, trial_.arm->name, trial_.seed, Locks::kIgnore));
  UELU_RETURN_IF_ERROR(CheckStillPlanned());
  // A failure from before this command is tried again, but not one that another host just had.
  const bool just_failed =
      found.status == UELU_RUN_FAILED && found.record &&
      (run_.status == UELU_RUN_RUNNING || found.record->attempts > run_.attempts);
  if (!IsFinished(found.status) && !just_failed) return Launch(found.record);
  run_.status = found.status;
  run_.message = found.message;
  run_.attempts = found.record->attempts;
  run_.failures = found.record->Failures();
  run_.seconds = found.record->seconds;
  RemoveCheckpointsIfFinished();
  return absl::OkStatus();
}

// Another host may have replaced the plan, with --force.
absl::Status Attempt::CheckStillPlanned() const {
  UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(experiment_dir_));
  if (recorded == nullptr) return absl::OkStatus();
  std::string difference = Difference(*trial_.experiment, recorded->experiment);
  if (const ArmSpec* arm = recorded->FindArm(trial_.arm->name);
      arm != nullptr && difference.empty())
    difference = Difference(*trial_.arm, *arm);
  if (difference.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("another command has since planned this run differently: ", difference));
}

absl::Status Attempt::CheckBuild() const {
  const std::vector<PluginBuild>& builds = trial_.experiment->builds;
  const fs::path& library = trial_.experiment->setup.library;
  if (builds.empty() || HasLibrary(builds, LibraryHash(library))) return absl::OkStatus();
  return absl::FailedPreconditionError(
      library.string() +
      " has been rebuilt since the study was planned; give the command again with --force or, if "
      "its results are the same, with --results-unchanged");
}

// A tuned setting may name a file, which only the record of the chosen candidate then lists.
absl::Status Attempt::WatchFilesOfChosenCandidate() {
  const ExperimentSpec& spec = *trial_.experiment;
  if (!spec.RunsCommand()) return absl::OkStatus();
  for (const std::string& name : spec.candidates) {
    UELU_ASSIGN_OR_RETURN(const auto recorded,
                          FindExperimentRecord(CandidateDir(experiment_dir_, name)));
    if (recorded == nullptr) continue;
    const ExperimentSpec& candidate = recorded->experiment;
    const auto has = [&](const Value& value) {
      return std::ranges::count(candidate.settings.values, value) > 0;
    };
    if (std::ranges::all_of(trial_.arm->tuned.values, has)) watch_.AddFiles(candidate.script_files);
  }
  return absl::OkStatus();
}

// Renames the plugin's files that this trial must not resume from.
void Attempt::SetAsideStrayFiles(const Identity& identity,
                                 const std::optional<RunRecord>& earlier) const {
  constexpr std::string_view kStray = "resume-stray-";
  const bool was_edited = earlier && watch_.RanWithAnEdit(earlier->script_files);
  const auto fault_of = [&](const fs::path& file) -> std::string {
    if (was_edited) return "edited code wrote";
    if (!file.filename().string().starts_with("resume-")) return "";
    // A run writes its record before anything else.
    if (!Exists(RecordFile(folder_))) return "no run of that folder wrote";
    const std::string difference = CheckpointDifference(file, identity);
    return difference.empty() ? "" : "is another run's: " + difference;
  };
  for (const fs::path& file : PluginsFiles(folder_)) {
    const std::string name = file.filename();
    const std::string fault = name.starts_with(kStray) ? "" : fault_of(file);
    if (fault.empty()) continue;
    std::error_code ignored;
    fs::remove_all(folder_ / absl::StrCat(kStray, name), ignored);
    fs::rename(file, folder_ / absl::StrCat(kStray, name), ignored);
    Notice(absl::StrCat("passing over ", file.string(), ", which ", fault));
  }
}

absl::Status Attempt::Launch(const std::optional<RunRecord>& earlier) {
  UELU_RETURN_IF_ERROR(CheckBuild());
  UELU_RETURN_IF_ERROR(WatchFilesOfChosenCandidate());
  ExperimentSpec spec = *trial_.experiment;
  for (const Value& value : trial_.arm->tuned.values) spec.settings.Set(value);
  const Allocation& allocation = execution_.allocation;
  Request request = execution_.request;
  const ExperimentSpec of_arm = WithOwnSettings(spec, trial_.arm->settings);
  request.settings = SettingsForPlugin(of_arm);
  request.roles = trial_.arm->roles;
  request.offline = true;
  request.dry_run = spec.dry_run;
  request.threads = earlier && earlier->threads > 0 && execution_.threads == 0 ? earlier->threads
                                                                               : allocation.threads;
  request.memory_bytes = allocation.memory_bytes;
  request.seed = trial_.seed;
  request.path = folder_;
  request.checkpoint_seconds = spec.setup.checkpoint_seconds;

  RemoveTemporaries(folder_);
  const Identity identity = IdentityOf(trial_);
  SetAsideStrayFiles(identity, earlier);
  record_ = {spec,
             *trial_.arm,
             {.seed = trial_.seed, .status = UELU_RUN_RUNNING, .facts = HostFacts(request).values},
             (earlier ? earlier->attempts : 0) + 1,
             request.threads,
             earlier ? earlier->seconds : 0};
  record_.result.facts.push_back(
      Value::Text(UELU_FACT_LIBRARY, LibraryHashes(spec.setup.library, earlier, folder_)));
  if (identity.contains(kRoundingFact))
    record_.result.facts.push_back(Value::Text(kRoundingFact, identity.at(kRoundingFact)));
  if (earlier) {
    record_.furthest = earlier->furthest;
    record_.stalls = earlier->stalls;
    record_.earlier_failures = earlier->Failures();
    record_.script_files = earlier->script_files;
    record_.wall_times = earlier->wall_times;
  }
  absl::StatusOr<Formula> formula = FormulaForPlugin(of_arm, trial_.arm->formula);
  if (!formula.ok()) {
    // Tuning has reached a gain at which the formula overflows, and must back away from it.
    run_.status = record_.result.status = UELU_RUN_DIVERGED;
    run_.message = record_.result.message = formula.status().message();
    return WriteRunRecord(RecordFile(folder_), record_);
  }
  request.formula = *std::move(formula);
  UELU_RETURN_IF_ERROR(watch_.Begin(record_.script_files));
  UELU_RETURN_IF_ERROR(WriteRunRecord(RecordFile(folder_), record_));

  WorkerOptions options{trial_.Title()};
  if (!allocation.gpus.empty()) {
    options.environment["CUDA_VISIBLE_DEVICES"] = allocation.gpus[slot_ % allocation.gpus.size()];
  }
  // No reporter gets the curves of a race's runs, which are many and must stay small.
  if (!spec.is_heat) options.on_row = std::bind_front(&Attempt::NoteWallTime, this);
  const Call call{.kind = CallKind::kRun,
                  .library = spec.setup.library,
                  .plugin = spec.plugin,
                  .request = request,
                  .version = spec.version,
                  .fingerprint = spec.dataset.fingerprint,
                  .lock_file = lock_->file(),
                  .identity = CheckpointMetadata(identity),
                  .log = LogFile(folder_)};
  UELU_ASSIGN_OR_RETURN(worker_, Worker::Start(call, options, std::move(workers_[slot_])));
  began_ = refreshed_ = Now();
  run_.status = UELU_RUN_RUNNING;
  return absl::OkStatus();
}

bool Attempt::Poll() {
  const bool ended = worker_->Ended();
  if (!ended && Now() - refreshed_ < kSecondsBetweenHeartbeats) return false;
  refreshed_ = Now();
  const Meter& meter = worker_->meter();
  if (!lock_->Refresh(Heartbeat{meter.Describe(), meter.SecondsLeft()}.ToNote())) {
    worker_->Kill();
    run_.status = UELU_RUN_FAILED;
    run_.message = "its lock has gone: the folder was removed, or another host took the run over";
    return true;
  }
  if (!ended) waits_.Sample(absl::StrCat("/proc/", worker_->pid()), refreshed_);
  ended ? Conclude() : RecordRowsSoFar();
  return ended;
}

void Attempt::NoteWallTime(const std::string& table, const Row& row) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  record_.wall_times.Note(row,
                          table == UELU_TABLE_CURVE ? record_.experiment.schema.step_name : "step",
                          std::chrono::duration<double>(now.time_since_epoch()).count());
}

// A write that fails is ignored here, since the one in Conclude may still succeed.
void Attempt::RecordRowsSoFar() {
  if (worker_->rows() == rows_recorded_ || !recording_.IsDue()) return;
  recording_.Begin();
  record_.result.tables = worker_->Tables();
  if (record_.experiment.is_heat) KeepOnlyValidation(record_.experiment.schema, record_.result);
  watch_.NoteRewrites(record_.script_files);
  if (WriteRunRecord(RecordFile(folder_), record_).ok()) rows_recorded_ = worker_->rows();
  recording_.End();
  if (execution_.follow) execution_.follow(/*news=*/true);
}

void Attempt::Conclude() {
  Reply reply = worker_->TakeReply();
  workers_[slot_] = worker_->ReleaseProcess();
  RunResult& result = record_.result;
  result.status = RunStatusOf(reply.outcome);
  result.message = result.status == UELU_RUN_DONE ? "" : reply.error;
  result.tables = std::move(reply.tables);
  if (record_.experiment.is_heat) KeepOnlyValidation(record_.experiment.schema, result);
  Settings facts{result.facts};
  for (const Value& fact : reply.facts.values) facts.Set(fact);
  if (const std::optional<double> share = waits_.Share())
    facts.Set(Value::Text(UELU_FACT_CPU_WAIT, absl::StrCat(*share)));
  result.facts = facts.values;
  CheckPrimaryMetric(record_.experiment, result);
  if (trial_.IsForChoosing()) CheckTuningScore(record_.experiment, result);
  if (result.status == UELU_RUN_FAILED && record_.experiment.is_past_the_edge &&
      StopSignal() == 0) {
    result.status = UELU_RUN_DIVERGED;
    result.message.insert(0, kFailedPastTheEdge);
  }
  watch_.NoteRewrites(record_.script_files);
  if (const absl::Status edit = watch_.Finish(record_); !edit.ok()) {
    result.status = UELU_RUN_FAILED;
    result.message = edit.message();
  }
  if (result.status != UELU_RUN_DONE) {
    std::erase_if(result.tables, [](const Table& table) { return table.name == UELU_TABLE_FINAL; });
  }
  // An attempt that was killed recorded no time, but the plugin's own total includes it.
  record_.seconds =
      std::max(record_.seconds + Now() - began_, result.Final("total_seconds").value_or(0));

  if (result.status == UELU_RUN_DONE && record_.experiment.KeepsWeights())
    record_.files = KeptFiles(folder_);
  if (result.status == UELU_RUN_PENDING) NoteProgress(worker_->meter(), record_);
  if (IsFinished(result.status)) record_.furthest.clear();
  run_.attempts = record_.attempts;
  run_.failures = record_.Failures();
  run_.stalls = record_.stalls;
  run_.status = result.status;
  run_.message = result.message;
  run_.seconds = record_.seconds;
  RemoveTemporaries(folder_);  // first, since that makes room on a full disk
  if (const absl::Status status = WriteRunRecord(RecordFile(folder_), record_); status.ok()) {
    RemoveCheckpointsIfFinished();
  } else if (result.status != UELU_RUN_FAILED) {
    run_.status = UELU_RUN_FAILED;
    run_.message = status.message();
  }
}

void Attempt::RemoveCheckpointsIfFinished() const {
  if (!IsFinished(run_.status)) return;
  RemoveTemporaries(folder_);
  if (!trial_.experiment->KeepsWeights()) return RemovePluginsFiles(folder_);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (entry.path().filename().string().starts_with("resume-")) fs::remove_all(entry, ignored);
  }
}

std::string Attempt::Headline() const {
  const Schema& schema = record_.experiment.schema;
  // A tuning run's test score is not shown, so that it cannot guide the user's choice of grid.
  const bool tunes = trial_.IsForChoosing();
  const Metric metric =
      tunes ? statistics::TuningMetricOf(schema).metric : statistics::PrimaryMetric(schema);
  const std::optional<double> value =
      tunes ? statistics::TuningScoreOf(record_.result, schema) : record_.result.Final(metric.name);
  const bool unstable =
      statistics::HealthOf(record_.result, schema) == statistics::Health::kUnstable;
  return value ? absl::StrCat(metric.name, " ", *value, unstable ? ", but unstable" : "") : "";
}

}  // namespace uelu::host
