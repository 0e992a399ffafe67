#include "host/executor/attempt.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>

#include "host/catalog/installation.hpp"
#include "host/cli/signals.hpp"
#include "host/store/identity.hpp"
#include "host/store/layout.hpp"
#include "host/store/scan.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsBetweenHeartbeats = 1;

Settings HostFacts(const Request& request) {
  utsname system{};
  uname(&system);
  return {{Value::Text("uelu", std::string(Version())), Value::Text("machine", system.nodename),
           Value::Text("device", request.device),
           Value::Text("threads", absl::StrCat(request.threads))}};
}

const Metric* PrimaryMetric(const Schema& schema) {
  const auto found = std::ranges::find_if(
      schema.final_metrics, [](const Metric& metric) { return metric.Is(UELU_METRIC_PRIMARY); });
  return found == schema.final_metrics.end() ? nullptr : &*found;
}

// A plugin's word that a run is done is not enough to call it healthy.
void Judge(const Schema& schema, RunResult& result) {
  const Metric* primary = PrimaryMetric(schema);
  if (result.status != UELU_RUN_DONE || primary == nullptr) return;
  const std::optional<double> value = result.Final(primary->name);
  if (value && std::isfinite(*value)) return;
  result.status = value ? UELU_RUN_DIVERGED : UELU_RUN_FAILED;
  result.message = value ? absl::StrCat(primary->name, " is ", FormatNumber(*value))
                         : absl::StrCat("the plugin recorded no final ", primary->name);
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

Attempt::Attempt(Task& task, const Execution& execution, int slot)
    : task_(task),
      execution_(execution),
      slot_(slot),
      experiment_dir_(execution.root / task.experiment->spec.name),
      folder_(RunDir(experiment_dir_, task.arm->name, task.seed)) {}

std::unique_ptr<Attempt> Attempt::Begin(Task& task, const Execution& execution, int slot) {
  std::unique_ptr<Attempt> attempt(new Attempt(task, execution, slot));
  // A finished run is worth a look only if its host was killed before it had tidied up.
  const bool finished = IsFinished(task.status);
  if (finished && !Lock::HasTraces(attempt->folder_, kRunLock)) return nullptr;
  if (const absl::Status status = attempt->Start(); !status.ok() && !finished) {
    task.status = UELU_RUN_FAILED;
    task.message = status.message();
  }
  return attempt->worker_ == nullptr ? nullptr : std::move(attempt);
}

absl::Status Attempt::Start() {
  if (!Exists(folder_)) {
    return absl::NotFoundError(
        absl::StrCat(folder_.string(), " has gone since the study was planned"));
  }
  UELU_ASSIGN_OR_RETURN(lock_, Lock::Try(folder_, kRunLock));
  if (lock_ == nullptr) {
    if (!IsFinished(task_.status)) task_.status = UELU_RUN_RUNNING;
    return absl::OkStatus();
  }
  UELU_ASSIGN_OR_RETURN(const FoundRun run, ReadRun(experiment_dir_, task_.arm->name, task_.seed));
  UELU_RETURN_IF_ERROR(CheckStillPlanned());
  // A failure from before this command is tried again, but not one that another host just had.
  const bool just_failed =
      run.status == UELU_RUN_FAILED && run.record &&
      (task_.status == UELU_RUN_RUNNING || run.record->attempts > task_.attempts);
  if (!IsFinished(run.status) && !just_failed) return Launch(run.record);
  task_.status = run.status;
  task_.message = run.message;
  task_.seconds = run.record->seconds;
  Tidy();
  return absl::OkStatus();
}

// Another host may have replaced the plan, with --force.
absl::Status Attempt::CheckStillPlanned() const {
  UELU_ASSIGN_OR_RETURN(const std::optional<Roster> roster, FindRoster(experiment_dir_));
  if (!roster) return absl::OkStatus();
  std::string difference = Difference(task_.experiment->spec, roster->experiment);
  const auto arm = std::ranges::find(roster->arms, task_.arm->name, &ArmSpec::name);
  if (difference.empty() && arm != roster->arms.end()) difference = Difference(*task_.arm, *arm);
  if (difference.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("another command has since planned this run differently: ", difference));
}

absl::Status Attempt::Launch(const std::optional<RunRecord>& earlier) {
  const ExperimentSpec& spec = task_.experiment->spec;
  const Sharing& sharing = execution_.sharing;
  Request request = execution_.request;
  request.settings = spec.settings;
  request.offline = true;
  request.dry_run = spec.dry_run;
  request.threads = earlier && earlier->threads > 0 && !execution_.threads_chosen ? earlier->threads
                                                                                  : sharing.threads;
  request.memory_bytes = sharing.memory_bytes;
  request.formula = task_.arm->formula;
  request.seed = task_.seed;
  request.path = folder_;

  RemoveTemporaries(folder_);
  record_ = {spec,
             *task_.arm,
             {.seed = task_.seed, .status = UELU_RUN_RUNNING, .facts = HostFacts(request).values},
             (earlier ? earlier->attempts : 0) + 1,
             request.threads,
             earlier ? earlier->seconds : 0};
  UELU_RETURN_IF_ERROR(WriteRunRecord(RecordFile(folder_), record_));

  WorkerSetup setup{task_.Title(), LogFile(folder_)};
  if (!sharing.gpus.empty()) {
    setup.environment["CUDA_VISIBLE_DEVICES"] = sharing.gpus[slot_ % sharing.gpus.size()];
  }
  UELU_ASSIGN_OR_RETURN(
      worker_, Worker::Start({CallKind::kRun, task_.experiment->library, spec.plugin, request,
                              spec.version, spec.dataset.fingerprint},
                             setup));
  began_ = refreshed_ = Now();
  task_.status = UELU_RUN_RUNNING;
  return absl::OkStatus();
}

bool Attempt::Tend() {
  const bool ended = worker_->Ended();
  if (!ended && Now() - refreshed_ < kSecondsBetweenHeartbeats) return false;
  refreshed_ = Now();
  const Meter& meter = worker_->meter();
  if (!lock_->Refresh(Heartbeat{meter.Describe(), meter.SecondsLeft()}.ToNote())) {
    worker_->Kill();
    task_.status = UELU_RUN_FAILED;
    task_.message = "its lock has gone: the folder was removed, or another host took the run over";
    return true;
  }
  if (ended) Conclude();
  return ended;
}

void Attempt::Conclude() {
  Reply reply = worker_->TakeReply();
  RunResult& result = record_.result;
  result.status = RunStatusOf(reply.outcome);
  result.message = result.status == UELU_RUN_DONE ? "" : reply.error;
  result.tables = std::move(reply.tables);
  Settings facts{result.facts};
  for (const Value& fact : reply.facts.values) facts.Set(fact);
  result.facts = facts.values;
  Judge(record_.experiment.schema, result);
  if (result.status != UELU_RUN_DONE) {
    std::erase_if(result.tables, [](const Table& table) { return table.name == UELU_TABLE_FINAL; });
  }
  // A killed attempt leaves no time behind, but the plugin's own total covers it.
  record_.seconds =
      std::max(record_.seconds + Now() - began_, result.Final("total_seconds").value_or(0));

  task_.status = result.status;
  task_.message = result.message;
  task_.seconds = record_.seconds;
  RemoveTemporaries(folder_);  // first, since that makes room on a full disk
  if (const absl::Status status = WriteRunRecord(RecordFile(folder_), record_); status.ok()) {
    Tidy();
  } else if (result.status != UELU_RUN_FAILED) {
    task_.status = UELU_RUN_FAILED;
    task_.message = status.message();
  }
}

void Attempt::Tidy() const {
  if (!IsFinished(task_.status)) return;
  RemoveTemporaries(folder_);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (entry.path().filename().string().starts_with("resume-")) fs::remove_all(entry, ignored);
  }
}

std::string Attempt::Headline() const {
  const Metric* primary = PrimaryMetric(record_.experiment.schema);
  const std::optional<double> value =
      primary == nullptr ? std::nullopt : record_.result.Final(primary->name);
  return value ? absl::StrCat(primary->name, " ", *value) : "";
}

}  // namespace uelu::host
