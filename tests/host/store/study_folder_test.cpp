#include "host/store/study_folder.hpp"

#include <absl/strings/str_cat.h>

#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "tests/host/plan/planning.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::StatusIs;

class Registration : public Planning {
 protected:
  using Titles = std::vector<std::string>;

  // Enters kStudy with those overrides, and gives the runs that are left to do.
  absl::StatusOr<Titles> Register(const std::vector<std::string>& overrides = {},
                                  bool force = false) const {
    const Study study = OrThrow(PlanOf(kStudy, {}, overrides));
    StudyFolder folder(root, study, DueTrials);
    return LeftToDo(folder, force);
  }

  static absl::StatusOr<Titles> LeftToDo(StudyFolder& folder, bool force = false) {
    UELU_ASSIGN_OR_RETURN(const auto runs, folder.EnterDue(force));
    Titles titles;
    for (const PlannedRun& run : runs) {
      if (!IsFinished(run.status)) titles.push_back(run.trial.Title());
    }
    return titles;
  }

  void FinishSeedOne() const {
    OrThrow(Register());
    const PlannedExperiment experiment = OrThrow(PlanOf(kStudy)).experiments[0];
    for (const ArmSpec& arm : experiment.arms) {
      OrThrow(WriteRunRecord(RecordFile(RunDir(root / "first", arm.name, 1)),
                             {experiment.spec, arm, {.seed = 1, .status = UELU_RUN_DONE}}));
    }
  }

  static auto IsRefused(const std::string& cause) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(cause));
  }

  const std::filesystem::path root = dir / "out";
};

TEST_F(Registration, OrdersTheRunsSeedBySeed) {
  EXPECT_THAT(OrThrow(Register()), ElementsAre("first relu seed 1", "first leaky seed 1",
                                               "first relu seed 2", "first leaky seed 2"));
}

TEST_F(Registration, ListingWritesNothing) {
  const Study study = OrThrow(PlanOf(kStudy));
  EXPECT_EQ(OrThrow(StudyFolder(root, study, DueTrials).ListDue()).size(), 4);
  EXPECT_FALSE(Exists(root));
}

TEST_F(Registration, RefusesRunsThatAreNotComparableAndKeepsTheFinishedOnes) {
  FinishSeedOne();
  EXPECT_THAT(Register({"lr=2"}), IsRefused("first: lr is 2, but was 0.5"));
  EXPECT_THAT(Register({"leaky.slope=0.5"}), IsRefused("leaky: slope is 0.5, but was 0.125"));
  EXPECT_THAT(OrThrow(Register()), ElementsAre("first relu seed 2", "first leaky seed 2"));
}

TEST_F(Registration, ForceArchivesOnlyTheArmThatDiffers) {
  FinishSeedOne();
  EXPECT_THAT(OrThrow(Register({"leaky.slope=0.5"}, true)),
              ElementsAre("first leaky seed 1", "first relu seed 2", "first leaky seed 2"));
  const std::filesystem::path archive = ArchiveDir(root) / Subfolders(ArchiveDir(root)).at(0);
  EXPECT_TRUE(Exists(RecordFile(RunDir(archive / "first", "leaky", 1))));
}

TEST_F(Registration, ForceLeavesARunThatIsGoingOn) {
  FinishSeedOne();
  const auto lock = OrThrow(Lock::Try(RunDir(root / "first", "relu", 2), kRunLock));
  EXPECT_THAT(Register({"lr=2"}, true), IsRefused("another uelu-host is running"));
  EXPECT_FALSE(Exists(ArchiveDir(root)));
}

TEST_F(Registration, ALaterRoundReadsOnlyTheRunsThatWereUnfinished) {
  FinishSeedOne();
  const Study study = OrThrow(PlanOf(kStudy));
  StudyFolder folder(root, study, [](const auto& experiment, const auto& results) {
    return Proposal{DueTrials(experiment, results).trials};  // as if more might follow
  });
  OrThrow(LeftToDo(folder));
  const PlannedExperiment& first = study.experiments[0];
  OrThrow(WriteRunRecord(RecordFile(RunDir(root / "first", "relu", 2)),
                         {first.spec, first.arms[0], {.seed = 2, .status = UELU_RUN_DONE}}));
  dir.Write("out/first/runs/relu/seed-1/run.json", "a round that read this would do the run again");
  EXPECT_THAT(OrThrow(LeftToDo(folder)), ElementsAre("first leaky seed 2"));

  // A new archive shows that finished runs may have gone.
  dir.Write("out/archive/now/note", "");
  EXPECT_THAT(OrThrow(LeftToDo(folder)), ElementsAre("first relu seed 1", "first leaky seed 2"));
}

TEST_F(Registration, FixedSeedsAreEnteredOnceSoThatWhatIsDroppedMeanwhileStaysDropped) {
  const Study study = OrThrow(PlanOf(kStudy));
  StudyFolder folder(root, study, DueTrials);
  OrThrow(LeftToDo(folder));
  std::filesystem::remove_all(root);
  EXPECT_THAT(OrThrow(LeftToDo(folder)), ElementsAre());
  EXPECT_FALSE(Exists(root));
}

TEST_F(Registration, AStrategyMayProposeArmsAndSettingsOfItsOwn) {
  const Study study = OrThrow(PlanOf(kStudy));
  const Strategy inventive = [](const PlannedExperiment& experiment,
                                const ExperimentResults& results) {
    auto candidate = std::make_shared<ExperimentSpec>(experiment.spec);
    candidate->name = CandidateDir("first", "lr_8");
    candidate->settings.Set(Value::Number("lr", 8));
    auto arm = std::make_shared<ArmSpec>(experiment.arms[0]);
    arm->name = "invented";
    Proposal proposal{{{candidate, arm, 7}}};
    const Arm* tried =
        results.candidates.empty() ? nullptr : results.candidates[0].Find("invented");
    if (tried != nullptr && IsFinished(tried->runs.at(0).status))
      proposal.trials.push_back({std::make_shared<ExperimentSpec>(experiment.spec), arm, 1});
    return proposal;
  };
  StudyFolder folder(root, study, inventive);
  const Trial trial = OrThrow(folder.EnterDue(false)).at(0).trial;
  OrThrow(WriteRunRecord(RecordFile(root / trial.Folder()),
                         {*trial.experiment, *trial.arm, {.seed = 7, .status = UELU_RUN_DONE}}));
  EXPECT_THAT(OrThrow(LeftToDo(folder)), ElementsAre("first invented seed 1"));
  StudyFolder after_a_kill(root, study, inventive);
  EXPECT_THAT(OrThrow(LeftToDo(after_a_kill)), ElementsAre("first invented seed 1"));

  const ExperimentResults results = OrThrow(ReadExperimentResults(root / "first"));
  EXPECT_NE(results.Find("invented"), nullptr);
  EXPECT_EQ(results.candidates.at(0).settings.Number("lr"), 8);
}

TEST_F(Registration, RefusesAFolderOfAnotherSpellingOrOfThePythonStudy) {
  const Study plan = OrThrow(PlanOf(kStudy));
  dir.Write("cased/First/notes", "");
  EXPECT_THAT(CheckOutputRoot(dir / "cased", plan), IsRefused("only in letter case"));
  dir.Write("python/mixer/final_metrics.csv", "");
  EXPECT_THAT(CheckOutputRoot(dir / "python", plan), IsRefused("the Python study's"));
}

}  // namespace
}  // namespace uelu::host
