#include "host/commands/command.hpp"

namespace uelu::host {

// Each is defined in the command's own file.
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeSearchCommand();
std::unique_ptr<Command> MakeResumeCommand();
std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeReportCommand();
std::unique_ptr<Command> MakeMergeCommand();
std::unique_ptr<Command> MakeDropCommand();
std::unique_ptr<Command> MakeListCommand();
std::unique_ptr<Command> MakeDataCommand();
std::unique_ptr<Command> MakeEvalCommand();
std::unique_ptr<Command> MakeExportCommand();
std::unique_ptr<Command> MakeNewCommand();
std::unique_ptr<Command> MakeValidateCommand();
std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeDoctorCommand();
std::unique_ptr<Command> MakeCompletionCommand();
std::unique_ptr<Command> MakeIndexCommand();
std::unique_ptr<Command> MakeTaskCommand();
std::unique_ptr<Command> MakeNextRoundCommand();
std::unique_ptr<Command> MakeWorkerCommand();

std::vector<CommandEntry> Commands() {
  return {
      {"run", "Do a study's missing runs, and report on it", MakeRunCommand},
      {"search", "Race many formulas, and confirm the best against the rivals", MakeSearchCommand},
      {"resume", "Finish what an output folder has planned, with no protocol", MakeResumeCommand},
      {"status", "Show what is done, running, failed and left", MakeStatusCommand},
      {"report", "Write the tables and figures of an output folder", MakeReportCommand},
      {"merge", "Copy the runs of other output folders into one", MakeMergeCommand},
      {"drop", "Move runs or plans to the archive", MakeDropCommand},
      {"list", "Show the experiments, activations and reporters", MakeListCommand},
      {"data", "Get the data, and train nothing", MakeDataCommand},
      {"eval", "Score a checkpoint", MakeEvalCommand},
      {"export", "Print an activation as PyTorch, CUDA or LaTeX, or write a model for Hugging Face",
       MakeExportCommand},
      {"new", "Write an activation or experiment plugin to start from", MakeNewCommand},
      {"validate", "Check a plugin library, or a protocol's formulas", MakeValidateCommand},
      {"bench", "Time the activations' forward and backward passes", MakeBenchCommand},
      {"doctor", "Check and time every model on this machine", MakeDoctorCommand},
      {"completion", "Print a script that completes commands in bash or zsh",
       MakeCompletionCommand},
      {"index", "", MakeIndexCommand},
      {"task", "", MakeTaskCommand},
      {"next-round", "", MakeNextRoundCommand},
      {"worker", "", MakeWorkerCommand},
  };
}

}  // namespace uelu::host
