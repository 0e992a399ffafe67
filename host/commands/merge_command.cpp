// `uelu-host merge FROM... --into DIR`
#include <absl/strings/str_cat.h>

#include "host/catalog/catalog.hpp"
#include "host/commands/command.hpp"
#include "host/protocol/node.hpp"
#include "host/store/merge.hpp"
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
    options.Require();
    options.Text("--into", "DIR", root_, "The output folder that gets their runs");
    options.Require();
    options.Flag("--part", assurances_.is_part,
                 "Their seeds were chosen together with that folder's");
    options.Flag("--results-unchanged", assurances_.results_unchanged,
                 "Their code differs from that folder's, but gives the same results");
  }

  absl::Status Run() override {
    const std::filesystem::path root = AbsolutePath(root_);
    std::vector<std::filesystem::path> sources;
    for (const std::string& source : sources_) sources.push_back(AbsolutePath(source));
    UELU_ASSIGN_OR_RETURN(const ReportPreferences preferences, ReadReportPreferences(root));
    UELU_ASSIGN_OR_RETURN(const Catalog catalog, Catalog::Load(preferences.plugin_dirs));
    DeferStopSignals();
    const auto find_plugin = [&](const std::string& name) {
      const auto listed = catalog.FindExperiment(name);
      return listed.ok() ? InstalledPlugin{(*listed)->plugin.settings, (*listed)->origin.shipped}
                         : InstalledPlugin{};
    };
    UELU_ASSIGN_OR_RETURN(const MergeCounts counts,
                          MergeFolders(sources, root, find_plugin, assurances_));
    Say(absl::StrCat("Runs copied: ", counts.copied, ". Already there, and kept: ", counts.kept,
                     ". `", ShellLine({"uelu-host", "report", root_}),
                     "` brings the report up to date."));
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> sources_;
  std::string root_;
  Assurances assurances_;
};

}  // namespace

std::unique_ptr<Command> MakeMergeCommand() { return std::make_unique<MergeCommand>(); }

}  // namespace uelu::host
