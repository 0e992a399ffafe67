#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <cmath>

#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/store/record.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/places.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::StatusIs;

class Store : public ::testing::Test {
 protected:
  std::filesystem::path Folder(std::int64_t seed) const { return RunDir(dir.path(), "gate", seed); }

  std::filesystem::path Save(std::int64_t seed, std::uint32_t status) {
    record.result.seed = seed;
    record.result.status = status;
    OrThrow(MakeFolder(Folder(seed)));
    OrThrow(WriteRunRecord(RecordFile(Folder(seed)), record));
    return RecordFile(Folder(seed));
  }

  void Edit(const std::filesystem::path& file, std::string_view from, std::string_view to) const {
    dir.Write(file, absl::StrReplaceAll(OrThrow(ReadFile(file)), {{from, to}}));
  }

  std::vector<std::string> Scan() const {
    std::vector<std::string> statuses;
    OrThrow(ScanRuns(dir.path(), [&](const FoundRun& run) {
      statuses.push_back(absl::StrCat(run.seed, " ", StatusName(run.status)));
      return absl::OkStatus();
    }));
    return statuses;
  }

  const std::vector<Setting> declared = {Setting::Number("lr", 0.5, ""),
                                         Setting::Integer("workers", 1, "")};
  RunRecord record{
      .experiment = {.name = "first",
                     .plugin = "fit",
                     .settings = Settings::Defaults(declared),
                     .not_identity = {"workers"},
                     .dataset = {"abc", "some data"},
                     .schema = {"step", "Step", "curve.csv", {}, {{"loss"}}}},
      .arm = {.name = "gate",
              .formula = formula::Parsed("z * sigmoid(k * z)", {formula::Trainable("k", 0.1)})}};
  testing::ScratchDir dir;
};

TEST_F(Store, ARecordKeepsEveryBitAndEveryGap) {
  Table& table = record.result.tables.emplace_back(Table{"curve"});
  table.Append({{"a", 0.1 + 0.2}, {"b", -INFINITY}});
  table.Append({{"a", NAN}});
  const RunRecord read = OrThrow(ReadRunRecord(Save(3, UELU_RUN_DIVERGED)));
  EXPECT_EQ(read.result.status, UELU_RUN_DIVERGED);
  EXPECT_EQ(read.arm.formula.parameters, record.arm.formula.parameters);
  EXPECT_EQ(Difference(read.experiment, record.experiment), "");
  const Table& curve = read.result.tables.at(0);
  EXPECT_EQ(curve.At(0, "a"), 0.1 + 0.2);
  EXPECT_EQ(curve.At(0, "b"), -INFINITY);
  EXPECT_TRUE(std::isnan(curve.At(1, "a").value_or(0)));
  EXPECT_EQ(curve.At(1, "b"), std::nullopt);
}

TEST_F(Store, AStepKeepsItsWallTimeWhileLaterAttemptsRepeatItsRows) {
  // Each attempt reads the record, notes its rows at one time, and writes the record.
  const auto attempt = [&](const std::vector<double>& losses, double now) {
    for (std::size_t i = 0; i < losses.size(); ++i) {
      record.wall_times.Note({{"epoch", i}, {"loss", losses[i]}, {"seconds", now}}, "epoch", now);
      record.wall_times.Note({{"step", i}, {"site", 0}}, "step", now + 0.5);
    }
    record.wall_times = OrThrow(ReadRunRecord(Save(1, UELU_RUN_PENDING))).wall_times;
    std::vector<double> times;
    for (const WallTimes::Step& step : record.wall_times.steps())
      times.push_back(step.unix_seconds);
    return times;
  };
  EXPECT_THAT(attempt({9, 8, 7}, 10), ::testing::ElementsAre(10, 10, 10));
  EXPECT_THAT(attempt({9}, 20), ::testing::ElementsAre(10, 10, 10));
  EXPECT_THAT(attempt({9, 8, 7, 6}, 30), ::testing::ElementsAre(10, 10, 10, 30));
  EXPECT_THAT(attempt({9, 5, 7}, 40), ::testing::ElementsAre(10, 40, 40));
}

TEST_F(Store, RefusesALaterFormatAndAFileNameThatLeavesTheFolder) {
  Edit(Save(1, UELU_RUN_DONE), "\"format\": 1", "\"format\": 99");
  EXPECT_THAT(ReadRun(dir.path(), "gate", 1),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("use a later release")));
  Edit(Save(1, UELU_RUN_DONE), "curve.csv", "../curve.csv");
  EXPECT_THAT(ReadRunRecord(RecordFile(Folder(1))),
              StatusIs(absl::StatusCode::kDataLoss, HasSubstr("run.json is damaged")));
}

TEST_F(Store, ARunIsRunningOnlyWhileItsLockIsHeld) {
  Save(2, UELU_RUN_RUNNING);
  Save(10, UELU_RUN_DONE);
  EXPECT_THAT(Scan(), ElementsAre("2 pending", "10 done"));
  const auto running = OrThrow(Lock::Try(Folder(2), kRunLock));
  const auto finishing = OrThrow(Lock::Try(Folder(10), kRunLock));
  EXPECT_THAT(Scan(), ElementsAre("2 running", "10 done"));
}

TEST_F(Store, ADamagedOrCopiedRecordFailsItsOwnRunAlone) {
  dir.Write(Save(1, UELU_RUN_DONE), "{\"format\": 1, \"sta");
  dir.Write(RecordFile(Folder(3)), OrThrow(ReadFile(Save(2, UELU_RUN_DONE))));
  EXPECT_THAT(Scan(), ElementsAre("1 failed", "2 done", "3 failed"));
  EXPECT_THAT(OrThrow(ReadRun(dir.path(), "gate", 3)).message, HasSubstr("a copy of seed 2"));
}

TEST_F(Store, IdentityIsWhatDecidesTheResult) {
  ExperimentSpec wanted = record.experiment;
  wanted.label = "Renamed";
  wanted.settings.Set(Setting::Integer("workers", 8, "").default_value);
  EXPECT_EQ(Difference(record.experiment, wanted), "");
  wanted.dataset.fingerprint = "xyz";
  EXPECT_THAT(Difference(record.experiment, wanted), HasSubstr("the dataset is"));
  wanted.version = 2;
  EXPECT_EQ(Difference(record.experiment, wanted), "the plugin's version is 2, but was 0");
}

TEST_F(Store, ASettingThatRunsWereFreeToDifferInMustAgreeOnceItIsFixed) {
  ExperimentSpec wanted = record.experiment;
  record.experiment.not_identity.emplace_back("lr");
  wanted.settings.Set(Value::Number("lr", 2));
  EXPECT_EQ(Difference(record.experiment, wanted), "lr is 2, but was 0.5");
}

TEST_F(Store, ASettingThatARecordLacksHadItsDefault) {
  ExperimentSpec wanted = record.experiment;
  record.experiment.settings = {};
  EXPECT_EQ(Difference(record.experiment, wanted, declared), "");
  wanted.settings.Set(Setting::Number("lr", 2, "").default_value);
  EXPECT_EQ(Difference(record.experiment, wanted, declared), "lr is 2, but was 0.5");
}

}  // namespace
}  // namespace uelu::host
