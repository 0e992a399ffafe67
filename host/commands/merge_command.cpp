// `uelu-host merge FROM... --into DIR`
#include <absl/strings/str_cat.h>

#include "host/commands/command.hpp"
#include "host/plan/merge.hpp"
#include "host/protocol/node.hpp"
#include "host/store/record.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

class MergeCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.List("FROM", "DIR", sources_, "Output folders, which are left as they are");
    options.Text("--into", "DIR", root_, "The output folder that gets their runs");
    options.Flag("--part", options_.is_part, "Their seeds were chosen together with that folder's");
    options.Flag("--results-unchanged", options_.results_unchanged,
                 "Their code differs from that folder's, but gives the same results");
    options.Require("FROM");
    options.Require("--into");
  }

  absl::Status Run() override {
    const std::filesystem::path root = AbsolutePath(root_);
    std::vector<std::filesystem::path> sources;
    for (const std::string& source : sources_) sources.push_back(AbsolutePath(source));
    UELU_ASSIGN_OR_RETURN(const ReportPreferences preferences, ReadReportPreferences(root));
    UELU_ASSIGN_OR_RETURN(const Catalog catalog, Catalog::Load(preferences.plugin_dirs));
    DeferStopSignals();
    UELU_ASSIGN_OR_RETURN(const MergeCounts counts, MergeFolders(sources, root, catalog, options_));
    Say(absl::StrCat("Runs copied: ", counts.copied, ". Already there, and kept: ", counts.kept,
                     ". `", ShellLine({"uelu-host", "report", root_}),
                     "` brings the report up to date."));
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> sources_;
  std::string root_;
  MergeOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeMergeCommand() { return std::make_unique<MergeCommand>(); }

}  // namespace uelu::host
