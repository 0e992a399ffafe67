#include "host/executor/slurm.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <set>
#include <span>

#include "host/executor/slurm_queue.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

constexpr std::int64_t kDefaultArraySize = 1000;
constexpr std::int64_t kWarningSeconds = 120;
// Slurm may warn a minute early, so a shorter limit would leave a task no time to work.
constexpr std::int64_t kShortestWarnedLimit = 300;

// Slurm's time limit, which is spelt "M", "M:S", "H:M:S", "D-H", "D-H:M" or "D-H:M:S".
absl::StatusOr<std::int64_t> LimitInSeconds(const std::string& time) {
  constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
  if (AmongNames(time, {"", "unlimited", "infinite"})) return kUnlimited;
  const Words parts = absl::StrSplit(time, absl::ByAnyChar("-:"));
  const std::vector<std::int64_t> units = {86400, 3600, 60, 1};
  const bool has_days = time.find('-') != std::string::npos;
  std::size_t unit = has_days ? 0 : parts.size() == 3 ? 1 : 2;
  std::int64_t seconds = 0;
  for (const std::string& part : parts) {
    std::uint32_t count = 0;
    if (unit == units.size() || !absl::SimpleAtoi(part, &count)) {
      return Invalid("slurm.time must be like \"90\" (minutes), \"4:00:00\" or \"2-12\", not \"",
                     time, "\"");
    }
    seconds += count * units[unit++];
  }
  return seconds == 0 ? kUnlimited : seconds;
}

std::int64_t ArraySize(const Setup& setup) {
  const Settings& settings = setup.slurm;
  if (settings.Integer("array_size") > 0) return settings.Integer("array_size");
  std::int64_t size = kDefaultArraySize;
  Invocation scontrol{"scontrol", ClusterOption(setup.sbatch_options)};
  scontrol.arguments.insert(scontrol.arguments.end(), {"show", "config"});
  const auto config = RunProgram(scontrol, std::chrono::seconds(20));
  if (!config.ok()) return size;
  const Words words = absl::StrSplit(config->out, absl::ByAnyChar(" =,\n"), absl::SkipEmpty());
  for (std::size_t i = 1; i < words.size(); ++i) {
    std::int64_t limit = 0;
    if (AmongNames(words[i - 1], {"MaxArraySize", "max_array_tasks"}) &&
        absl::SimpleAtoi(words[i], &limit) && limit > 0) {
      size = std::min(size, limit);
    }
  }
  return size;
}

// Slurm reads the whole path of a log as a pattern, its working folder included. A backslash
// anywhere turns the patterns off, so the jobs then share one log.
std::string LogOption(const std::filesystem::path& root, std::string_view pattern) {
  const std::string folder = SlurmDir(root);
  if (absl::StrContains(folder, '\\')) {
    return absl::StrCat("--output=", absl::StrReplaceAll(folder, {{"\\", "\\\\"}}), "/all.log");
  }
  return absl::StrCat("--output=", absl::StrReplaceAll(folder, {{"%", "%%"}}), "/", pattern);
}

Words CommonOptions(const std::string& name, const Execution& execution, const Setup& setup) {
  Words options = {"--job-name=" + name, "--chdir=" + SlurmDir(execution.root).string(),
                   "--open-mode=append"};
  for (const auto& [key, flag] :
       {std::pair{"partition", "--partition="}, {"time", "--time="}, {"memory", "--mem="}}) {
    if (!setup.slurm.Text(key).empty()) options.push_back(flag + setup.slurm.Text(key));
  }
  return options;
}

// The options of a job's uelu-host that say what it may use of its machine. The study itself it
// reads from the output folder.
Words MachineOptions(const Execution& execution) {
  const Request& request = execution.request;
  Words words = {"--data-dir",   request.data_dir, "--device",
                 request.device, "--num-workers",  absl::StrCat(request.batch_threads)};
  if (execution.threads > 0)
    words.insert(words.end(), {"--threads", absl::StrCat(execution.threads)});
  return words;
}

absl::StatusOr<SlurmJob> ArrayJob(std::span<const Trial> trials, const Execution& execution) {
  const ExperimentSpec& experiment = *trials.front().experiment;
  const Setup& setup = experiment.setup;
  const std::int64_t cpus = execution.threads > 0 ? execution.threads : setup.slurm.Integer("cpus");
  UELU_ASSIGN_OR_RETURN(const std::int64_t limit, LimitInSeconds(setup.slurm.Text("time")));
  SlurmJob job{"uelu-" + experiment.name, {}, "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n"};
  job.options = CommonOptions(job.name, execution, setup);
  const std::int64_t throttle = setup.slurm.Integer("max_running");
  job.options.insert(job.options.end(),
                     {absl::StrCat("--array=0-", trials.size() - 1,
                                   throttle > 0 ? absl::StrCat("%", throttle) : ""),
                      absl::StrCat("--cpus-per-task=", cpus),
                      LogOption(execution.root, "%A_%a.log"), "--requeue"});
  if (limit >= kShortestWarnedLimit)
    job.options.push_back(absl::StrCat("--signal=B:USR1@", kWarningSeconds));
  if (const std::int64_t gpus = setup.slurm.Integer("gpus"); gpus > 0) {
    job.options.push_back(absl::StrCat("--gres=gpu:", gpus));
  }
  job.options.insert(job.options.end(), setup.sbatch_options.begin(), setup.sbatch_options.end());

  for (std::size_t i = 0; i < trials.size(); ++i)
    absl::StrAppend(&job.script, "  ", i, CaseOf(trials[i]), "\n");
  // exec, because Slurm's warning reaches only the batch shell's own process.
  absl::StrAppend(&job.script, "esac\nexec ",
                  ShellLine({HostExecutable(), "task", "--library", setup.library, "--cpus",
                             absl::StrCat(cpus)}),
                  " ", ShellLine(MachineOptions(execution)),
                  EndingOf(trials.front(), execution.root));
  return job;
}

// The commands that submit the next round of the experiments that have rounds, and then report.
std::string FollowUpCommands(const Study& study, const Execution& execution,
                             const FollowUp& follow_up) {
  Words next = MachineOptions(execution);
  next.insert(next.begin(), {HostExecutable(), "next-round", execution.root});
  Words report = {HostExecutable(), "report", execution.root};
  for (const std::string& text : study.report_overrides) {
    for (Words* command : {&next, &report}) command->insert(command->end(), {"--set", text});
  }
  if (!follow_up.reports) next.emplace_back("--no-report");
  if (follow_up.force) next.emplace_back("--force");
  std::set<std::string> arms;
  for (const PlannedExperiment& experiment : study.experiments) {
    if (!experiment.spec.design.IsAdaptive() || study.search) continue;
    next.push_back("--experiments=" + experiment.spec.name);
    for (const ArmSpec& arm : experiment.arms) arms.insert(arm.name);
  }
  for (const std::string& arm : arms) next.push_back("--activations=" + arm);
  return absl::StrCat(arms.empty() && !study.search ? "" : ShellLine(next) + "\n",
                      follow_up.reports ? "exec " + ShellLine(report) + "\n" : "");
}

// The job that follows the runs needs no GPU, but a partition of GPUs may refuse a job without one.
SlurmJob FollowUpJob(const std::string& commands, const Execution& execution, const Setup& setup) {
  SlurmJob job{commands.starts_with("exec ") ? "uelu-report" : "uelu-next-round",
               {},
               "#!/bin/sh\n" + commands};
  job.options = CommonOptions(job.name, execution, setup);
  job.options.push_back(LogOption(execution.root, "%j.log"));
  const std::string partition = setup.slurm.Text("report_partition");
  if (partition.empty() && setup.slurm.Integer("gpus") > 0)
    job.options.emplace_back("--gres=gpu:1");
  job.options.insert(job.options.end(), setup.sbatch_options.begin(), setup.sbatch_options.end());
  if (!partition.empty()) {
    std::erase_if(job.options, [](const std::string& option) {
      return std::ranges::any_of(
          std::array{"--partition", "-p", "--gres", "--gpu", "-G", "--constraint", "-C",
                     "--cpus-per-gpu", "--mem-per-gpu"},
          [&](const char* start) { return option.starts_with(start); });
    });
    job.options.push_back("--partition=" + partition);
  }
  return job;
}

// Slurm names the limit as QOSMaxSubmitJobPerUserLimit, AssocMaxSubmitJobLimit and the like.
std::string_view AdviceOnRefusal(std::string_view refusal) {
  if (!absl::StrContains(refusal, "MaxSubmitJob") &&
      !absl::StrContains(refusal, "job submit limit"))
    return "";
  return "\nEach task of an array counts against your limit of queued jobs (MaxSubmitJobs). Set "
         "slurm.array_size below that limit. "
         "What was accepted stays queued, and the same command submits the rest once there is "
         "room.";
}

absl::StatusOr<std::string> Submit(const SlurmJob& job, const Words& more_options,
                                   const std::filesystem::path& root) {
  const std::filesystem::path script = TemporaryBeside(SlurmDir(root) / "script");
  UELU_RETURN_IF_ERROR(WriteFile(script, job.script));
  Invocation sbatch{"sbatch", job.options};
  sbatch.arguments.insert(sbatch.arguments.end(), more_options.begin(), more_options.end());
  sbatch.arguments.insert(sbatch.arguments.end(), {"--parsable", script});
  const absl::StatusOr<ProgramOutput> output = RunProgram(sbatch);
  if (!output.ok() || !output->exit.ok()) {
    std::filesystem::remove(script);
    UELU_RETURN_IF_ERROR(output.status());
    return Unavailable("Slurm refused ", job.name, ": ", absl::StripAsciiWhitespace(output->err),
                       AdviceOnRefusal(output->err));
  }
  // The last line is "ID" or "ID;CLUSTER".
  std::string id(absl::StripAsciiWhitespace(output->out));
  id.erase(0, id.rfind('\n') + 1);
  id = id.substr(0, id.find_first_not_of("0123456789"));
  if (id.empty()) return Unavailable("sbatch gave no job id: " + output->out + output->err);
  UELU_RETURN_IF_ERROR(CommitFile(script, SlurmDir(root) / (id + ".sh")));
  return id;
}

bool IsFollowUp(const SlurmJob& job) {
  return std::ranges::none_of(job.options, [](const auto& o) { return o.starts_with("--array="); });
}

}  // namespace

std::int64_t SlurmMemoryBytes(const Settings& settings) {
  const std::string text = absl::AsciiStrToUpper(settings.Text("memory")) + "M";  // Slurm's default
  const std::size_t digits = text.find_first_not_of("0123456789");
  const std::size_t unit = std::string_view("KMGT").find(text[digits]);
  std::uint32_t count = 0;
  if (unit == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, digits), &count)) return 0;
  return static_cast<std::int64_t>(std::min(std::ldexp(count, 10 * (unit + 1)), 0x1p62));
}

absl::StatusOr<std::vector<SlurmJob>> MakeSlurmJobs(const std::vector<PlannedRun>& runs,
                                                    const Study& study, const Execution& execution,
                                                    const FollowUp& follow_up) {
  std::vector<SlurmJob> jobs;
  if (study.experiments.empty()) return jobs;
  const Setup& setup = study.experiments.front().spec.setup;
  UELU_RETURN_IF_ERROR(LimitInSeconds(setup.slurm.Text("time")).status());
  const std::size_t array_size = runs.empty() ? 1 : ArraySize(setup);
  UELU_ASSIGN_OR_RETURN(
      const SlurmQueue queue,
      runs.empty() ? SlurmQueue() : SlurmQueue::Read(execution.root, setup.sbatch_options));
  std::vector<std::vector<Trial>> arrays;
  for (const PlannedRun& run : runs) {
    if (IsFinished(run.status) || run.status == UELU_RUN_RUNNING || queue.Has(run.trial)) continue;
    if (arrays.empty() || arrays.back().size() == array_size ||
        arrays.back().front().experiment != run.trial.experiment)
      arrays.emplace_back();
    arrays.back().push_back(run.trial);
  }
  for (const std::vector<Trial>& array : arrays) {
    UELU_ASSIGN_OR_RETURN(jobs.emplace_back(), ArrayJob(array, execution));
  }
  if (const std::string commands = FollowUpCommands(study, execution, follow_up);
      !commands.empty()) {
    jobs.push_back(FollowUpJob(commands, execution, setup));
    jobs.back().after = queue.arrays();
  }
  return jobs;
}

void PrintSlurmJobs(const std::vector<SlurmJob>& jobs) {
  for (const SlurmJob& job : jobs) {
    const bool waits = IsFollowUp(job) && jobs.size() + job.after.size() > 1;
    std::string delimiter = "END_OF_SCRIPT";
    while (absl::StrContains(job.script, delimiter)) delimiter += "_";  // a path may have it
    Print(absl::StrCat("sbatch ", ShellLine(job.options),
                       waits ? " --dependency=afterany:ARRAY_IDS" : "", " <<'", delimiter, "'\n",
                       job.script, delimiter, "\n\n"));
  }
}

absl::Status SubmitSlurmJobs(const std::vector<SlurmJob>& jobs, const std::filesystem::path& root) {
  Words ids;
  for (const SlurmJob& job : jobs) {
    Words more;
    ids.insert(ids.end(), job.after.begin(), job.after.end());
    // afterany, since an afterok job would wait for ever behind a run that failed.
    if (IsFollowUp(job) && !ids.empty())
      more = {"--dependency=afterany:" + absl::StrJoin(ids, ":")};
    UELU_ASSIGN_OR_RETURN(const std::string id, Submit(job, more, root));
    Print(absl::StrCat(id, " ", job.name, "\n"));
    ids.push_back(id);
  }
  Say(absl::StrCat("Follow it with `uelu-host status ", ShellLine({root}), "`. The logs go in ",
                   SlurmDir(root).string(), "."));
  return absl::OkStatus();
}

absl::Status RequeueThisTask() {
  const char* array = std::getenv("SLURM_ARRAY_JOB_ID");
  const char* index = std::getenv("SLURM_ARRAY_TASK_ID");
  if (array == nullptr || index == nullptr) return absl::OkStatus();
  // Both parts, since one task's SLURM_JOB_ID is the whole array's.
  UELU_ASSIGN_OR_RETURN(const ProgramOutput output,
                        RunProgram({"scontrol", {"requeue", absl::StrCat(array, "_", index)}}));
  // Slurm may end scontrol itself, with the rest of the task.
  if (output.exit.ok() || output.exit.signal != 0) return absl::OkStatus();
  return Unavailable("cannot requeue this task: " + output.err);
}

}  // namespace uelu::host
