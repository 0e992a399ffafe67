// The event files that the reporter `tensorboard` makes of given results.
#include <uelu/abi/ext/wall_times.h>

#include <nlohmann/json.hpp>

#include "sdk/base/event_files.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::testing {
namespace {

class TensorBoardTest : public ReporterTest {
 protected:
  // Reports one run whose curve has these scores, measured a second apart from `began` on.
  void ReportRun(const std::vector<double>& scores, std::uint32_t status, double began = 1000) {
    Arm arm = MadeUpArm("gelu", {0.5});
    RunResult& run = arm.runs[0] = {1, status, "", {{UELU_TABLE_CURVE}, {UELU_TABLE_WALL_TIMES}}};
    for (std::size_t i = 0; i < scores.size(); ++i) {
      run.tables[0].Append({{"round", i}, {"running_score", scores[i]}});
      run.tables[1].Append({{"step", i}, {"unix_seconds", began + static_cast<double>(i)}});
    }
    ASSERT_EQ(Report("tensorboard", {MadeUpExperiment("toy", {arm})}), UELU_DONE) << host.error;
  }

  std::vector<std::filesystem::path> EventFiles() const {
    return OwnEventFiles(out / "tensorboard", "toy/gelu/seed-1");
  }
};

TEST_F(TensorBoardTest, HasEachRolesLearnedParametersAndTimesARunThatRecordedNoDates) {
  UELU_SKIP_WITHOUT_PYTHON();
  Arm both = MadeUpGate("both", 2, UELU_SCOPE_LAYER, {0.5});
  const Arm norm = MadeUpGate("norm", 1, UELU_SCOPE_CHANNEL, {0.5});
  both.roles = {{UELU_ROLE_NORM, norm.formula}};
  const Table by_channel = *norm.runs[0].Find(UELU_TABLE_PARAMETERS);
  both.runs[0].tables.emplace_back(by_channel).name = "norm_parameters";
  const Arm shared = MadeUpGate("shared", 1, UELU_SCOPE_MODEL, {0.5});
  ExperimentResults cumulative = MadeUpExperiment("cumulative", {shared});
  cumulative.schema.curve_metrics[1].flags = UELU_METRIC_CUMULATIVE;
  ASSERT_EQ(Report("tensorboard", {MadeUpExperiment("toy", {both, shared}), cumulative}),
            UELU_DONE);

  const auto found = nlohmann::json::parse(AskOracle("events.py", {out / "tensorboard"}));
  const auto& tags = found.at("toy/both/seed-1");
  EXPECT_EQ(tags.size(), 2 + 4 + 3 * 4);  // the curve's, and those of four sites in each role
  const Table& by_layer = *both.runs[0].Find(UELU_TABLE_PARAMETERS);
  const std::size_t last = by_layer.rows() - 1;
  EXPECT_FLOAT_EQ(tags.at("trainable_width/site_3").at(11)[1], *by_layer.At(last, "mean"));
  EXPECT_FLOAT_EQ(tags.at("trainable_norm_width/norm_site_3").at(11)[1],
                  *by_channel.At(last, "mean"));
  EXPECT_FLOAT_EQ(tags.at("trainable_norm_width_minimum/norm_site_3").at(11)[1],
                  *by_channel.At(last, "minimum"));
  EXPECT_EQ(found.at("toy/shared/seed-1").at("trainable_width").size(), 12);

  // Each round's `seconds` is 1.5.
  EXPECT_EQ(tags.at("running_score").at(11)[2], 18);
  EXPECT_EQ(tags.at("trainable_width/site_0").at(11)[2], 18);
  EXPECT_EQ(found.at("cumulative/shared/seed-1").at("running_score").at(11)[2], 1.5);
}

TEST_F(TensorBoardTest, AFileOnlyGrowsWhileItsRunGoesOn) {
  ReportRun({1, 2, 3}, UELU_RUN_RUNNING);
  const std::filesystem::path file = EventFiles().at(0);
  const std::string early = Read(file);
  ReportRun({}, UELU_RUN_RUNNING);  // It is resumed, and has yet to record its rows again.
  ReportRun({1, 2}, UELU_RUN_RUNNING);
  EXPECT_EQ(Read(file), early);

  ReportRun({1, 2, 3, 4}, UELU_RUN_DONE);
  const std::string whole = Read(file);
  EXPECT_THAT(whole, ::testing::AllOf(::testing::StartsWith(early), ::testing::Ne(early)));
  std::filesystem::resize_file(file, whole.size() - 7);  // as if the reporter had been killed
  ReportRun({1, 2, 3, 4}, UELU_RUN_DONE);
  EXPECT_EQ(Read(file), whole);
  EXPECT_THAT(EventFiles(), ::testing::ElementsAre(file));
}

TEST_F(TensorBoardTest, ARunThatWasStartedAgainGetsANewFileInPlaceOfItsOldOne) {
  const std::string folder = "tensorboard/toy/gelu/seed-1/";
  out.Write(folder + "events.out.tfevents.0.uelu", "an earlier release's events, with no times");
  out.Write(folder + "events.out.tfevents.5.laptop", "the user's");
  ReportRun({1, 2, 3}, UELU_RUN_DONE);
  const std::filesystem::path first = EventFiles().at(0);
  ReportRun({1}, UELU_RUN_RUNNING, /*began=*/2000);
  EXPECT_THAT(EventFiles(), ::testing::ElementsAre(::testing::Gt(first)));
  ReportRun({}, UELU_RUN_FAILED);
  EXPECT_THAT(EventFiles(), ::testing::IsEmpty());
  EXPECT_EQ(Read(folder + "events.out.tfevents.5.laptop"), "the user's");
}

}  // namespace
}  // namespace uelu::testing
