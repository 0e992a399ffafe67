// uelu-host report OUTPUT_ROOT
#include <absl/strings/match.h>

#include <algorithm>

#include "host/commands/command.hpp"
#include "host/report/report.hpp"
#include "host/store/record.hpp"
#include "host/store/results.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

class ReportCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("OUTPUT_ROOT", "DIR", root_, "The output folder of `run`, or of the Python study");
    options.Require();
    options.Text("--out", "DIR", out_, "Write the report there instead");
    options.List("--experiments", "NAME", selection_.experiments, "Report only these experiments");
    options.List("--activations", "NAME", selection_.activations, "Report only these activations");
    options.List("--seeds", "N", selection_.seeds, "Report only these seeds");
    options.List("--reporters", "NAME", reporters_,
                 "Run these reporters, not those of the last run");
    options.Repeated("--set", "KEY=VALUE", assignments_,
                     "A reporter's setting, such as baseline=relu");
    options.Repeated("--plugin-dir", "DIR", plugin_dirs_, "Look for reporters there too");
    options.Flag("--json", json_, kJsonHelp);
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(ReportPreferences preferences,
                          IsOurStudy(root_) ? ReadReportPreferences(root_) : ReportPreferences());
    std::vector<std::filesystem::path>& folders = preferences.plugin_dirs;
    folders.insert(folders.end(), plugin_dirs_.begin(), plugin_dirs_.end());
    UELU_ASSIGN_OR_RETURN(const Catalog catalog, Catalog::Load(folders));

    DeferStopSignals();
    return Report(
        {.study_dir = root_,
         .selection = selection_,
         .reporters = reporters_.empty() ? preferences.reporters : Named(preferences.reporters),
         .output_dir = out_,
         .assignments = assignments_,
         .json = json_},
        catalog);
  }

 private:
  // Those of --reporters, with the settings that the last run gave them.
  std::vector<ReporterChoice> Named(const std::vector<ReporterChoice>& recorded) const {
    std::vector<ReporterChoice> choices;
    for (const std::string& name : reporters_) {
      const auto earlier = std::ranges::find_if(recorded, [&](const ReporterChoice& choice) {
        return absl::EqualsIgnoreCase(choice.name, name);
      });
      choices.push_back(earlier == recorded.end() ? ReporterChoice{name} : *earlier);
    }
    return choices;
  }

  std::string root_;
  std::string out_;
  Selection selection_;
  std::vector<std::string> reporters_;
  std::vector<std::string> assignments_;
  std::vector<std::string> plugin_dirs_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeReportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace uelu::host
