#include "host/plan/registration.hpp"

#include <absl/strings/str_cat.h>

#include "host/store/lock.hpp"
#include "host/study/layout.hpp"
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
    Plan plan = OrThrow(PlanOf(kStudy, {}, overrides));
    UELU_ASSIGN_OR_RETURN(const auto runs, RegisterPlan(root, plan, {}, force));
    Titles titles;
    for (const PlannedRun& run : runs) {
      if (!IsFinished(run.status)) titles.push_back(run.Title());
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
  Plan plan = OrThrow(PlanOf(kStudy));
  EXPECT_EQ(OrThrow(ListRuns(root, plan)).size(), 4);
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

TEST_F(Registration, RefusesAFolderOfAnotherSpellingOrOfThePythonStudy) {
  const Plan plan = OrThrow(PlanOf(kStudy));
  dir.Write("cased/First/notes", "");
  EXPECT_THAT(CheckOutputRoot(dir / "cased", plan), IsRefused("only in letter case"));
  dir.Write("python/mixer/final_metrics.csv", "");
  EXPECT_THAT(CheckOutputRoot(dir / "python", plan), IsRefused("the Python study's"));
}

}  // namespace
}  // namespace uelu::host
