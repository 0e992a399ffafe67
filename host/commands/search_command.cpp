// `uelu-host search`: races many formulas, confirms the best against the rivals, and reports.
#include "host/commands/study_runner.hpp"
#include "host/plan/arms.hpp"
#include "host/plan/search.hpp"
#include "host/store/search_changes.hpp"
#include "host/study/heats.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/scale/gains.hpp"

namespace uelu::host {
namespace {

void WarnIfScaleCanWin(const Study& study) {
  const PlannedExperiment& raced = study.experiments.front();
  const bool is_matched = raced.spec.has_gains && (raced.Tunes(formula::kMatchOutput) ||
                                                   raced.spec.settings.Bool(formula::kMatchOutput));
  if (!is_matched || study.search->gains == search::GainTuning::kNowhere)
    Warn(
        "unless input_gain is tuned and match_output is true, a finalist may win by its scale, and "
        "not by its shape");
}

class SearchCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options, /*usual=*/"search");
    options.Integer("--runs", 1, kMostRuns, search_.runs,
                    "The most runs in all, with the confirmation; a larger number goes on");
    options.Text("--formulas", "FILE", search_.formulas,
                 "Race these, one on each line, in place of evolving any");
    options.Text("--role", "ROLE", search_.role,
                 "The place to search for: mlp (the default), norm, attention_gate or logits");
    options.Integer("--keep", 1, kMostFinalists, search_.keep,
                    "How many of the best are confirmed");
    options.Flag("--no-confirm", search_.no_confirm, "Only race for now, and so see no test data");
    options.List("--experiments", "NAME", plan_.selection.experiments, "The one to search on");
    options.List("--activations", "NAME", plan_.selection.activations,
                 "These rivals, in place of the protocol's");
    options.List("--seeds", "N", plan_.selection.seeds,
                 "Confirm on these seeds, in place of the protocol's");
    DeclareDesign(options, plan_);
    options.Text("--output-root", "DIR", output_root_,
                 "Where results go; else the protocol's output_root");
    run_.Declare(options);
  }

  absl::Status Run() override {
    UELU_RETURN_IF_ERROR(CheckSelection(plan_.selection));
    if (protocol_.file.empty() && protocol_.profile.empty()) protocol_.profile = "search";
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    UELU_ASSIGN_OR_RETURN(
        const Execution execution,
        run_.ExecutionIn(output_root_.empty() ? loaded.protocol.output_root : output_root_));
    UELU_ASSIGN_OR_RETURN(const Study study, PlanSearch(loaded.protocol, loaded.catalog, plan_,
                                                        search_, execution.root));
    // The folder checks the budget too, but only once the data has been fetched.
    if (run_.force || !FindRacedExperiment(execution.root)) {
      const std::size_t rungs = study.experiments.front().race_rungs.size();
      UELU_RETURN_IF_ERROR(CheckBudget(nullptr, *study.search, NewRace(*study.search, rungs)));
    }
    WarnOfFaultyFormulas(study);
    if (study.search->IsForMlp()) WarnIfScaleCanWin(study);
    return RunStudy(study, execution, loaded.catalog, run_);
  }

 private:
  ProtocolOptions protocol_;
  PlanOptions plan_;
  SearchOptions search_;
  RunOptions run_;
  std::string output_root_;
};

}  // namespace

std::unique_ptr<Command> MakeSearchCommand() { return std::make_unique<SearchCommand>(); }

}  // namespace uelu::host
