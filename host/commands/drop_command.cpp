// `uelu-host drop OUTPUT_ROOT`
#include <absl/strings/str_cat.h>

#include "host/commands/command.hpp"
#include "host/report/select.hpp"
#include "host/store/drop.hpp"
#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

class DropCommand : public Command {
 public:
  void Declare(Options& options) override {
    Selection& selection = dropping_.selection;
    options.Text("OUTPUT_ROOT", "DIR", root_, "The study's folder");
    options.Require();
    options.List("--experiments", "NAME", selection.experiments, "Only runs of these experiments");
    options.List("--activations", "NAME", selection.activations, "Only runs of these activations");
    options.List("--seeds", "N", selection.seeds, "Only runs with these seeds");
    options.Flag("--pending", dropping_.only_pending,
                 "Only runs that never began, or were interrupted");
  }

  absl::Status Run() override {
    if (dropping_.selection.empty() && !dropping_.only_pending)
      return Invalid("say what to drop, with --experiments, --activations, --seeds or --pending");
    if (!IsOurStudy(root_)) return ReadStudy(root_).status();
    UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root_, kPlanLock));
    UELU_ASSIGN_OR_RETURN(StudyResults study, ReadStudy(root_));
    if (study.experiments.empty()) {
      return Invalid(root_,
                     " holds only a search's race, whose runs cannot be dropped; `search` ends it "
                     "sooner with fewer --runs, "
                     "and begins another with --force and other settings");
    }
    UELU_ASSIGN_OR_RETURN(dropping_.selected, SelectResults(std::move(study), dropping_.selection));
    UELU_ASSIGN_OR_RETURN(const bool dropped, DropRuns(root_, dropping_));
    Say(dropped ? absl::StrCat("`", ShellLine({"uelu-host", "report", root_}),
                               "` brings the report up to date.")
                : "None of those runs is pending.");
    return absl::OkStatus();
  }

 private:
  std::string root_;
  Dropping dropping_;
};

}  // namespace

std::unique_ptr<Command> MakeDropCommand() { return std::make_unique<DropCommand>(); }

}  // namespace uelu::host
