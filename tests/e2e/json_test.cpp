// --json on `run` and `resume`, as a program reads it.
#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;

class JsonOption : public HostTest {
 protected:
  JsonOption() {
    dir.Write("bowl.toml", "plugin_dirs = ['" + (BuildDir() / "tests/toy/bowl").string() + R"(']
output_root = "out"
seeds = [1, 2, 3]
reporters.paper.settings.figures = false
activations.gelu.formula = "2 + z"
activations.ahead.formula = "z * z"
activations.scaled.formula = "1 + z"
[experiments.bowl]
)");
  }

  static Words Verdicts(const ProgramOutput& output) {
    const auto json = nlohmann::json::parse(output.out);
    Words verdicts;
    for (const auto& row : json.at("comparisons")) verdicts.push_back(row.at("verdict"));
    return verdicts;
  }
};

TEST_F(JsonOption, GivesTheVerdictsEvenIfARunFailed) {
  const ProgramOutput failed = Host({"run", "bowl.toml", "--json", "--set", "failing_seed=2"});
  EXPECT_EQ(failed.exit.code, 1);
  EXPECT_EQ(Verdicts(failed), (Words{"withheld", "rescaled"}));

  const ProgramOutput resumed = Host({"resume", "out", "--json", "--set", "failing_seed=-1"});
  ASSERT_THAT(resumed, Succeeds());
  EXPECT_EQ(Verdicts(resumed), Column("out/comparisons.csv", "verdict"));
  EXPECT_THAT(resumed.err, HasSubstr("it is 0.5 * gelu(2 * z)"));
  EXPECT_EQ(Host({"run", "bowl.toml", "--json", "--skip-runs"}).out, resumed.out);
}

TEST_F(JsonOption, IsRefusedWhereThereIsNoReport) {
  for (const Words& option : {Words{"--no-report"}, {"--print-only"}, {"--executor", "slurm"}}) {
    const ProgramOutput output = Host(Words{"run", "bowl.toml", "--json"} + option);
    EXPECT_THAT(output, ExitsWith(2, "give `report out --json`"));
    EXPECT_EQ(output.out, "");
  }
  EXPECT_FALSE(Has("out"));
}

TEST_F(ToyTest, JsonIsRefusedBeforeAnyRunIfItsReporterIsMissing) {
  EXPECT_THAT(Host(RunToy({"--json"})), ExitsWith(2, "--json: "));
  EXPECT_FALSE(Has("out"));
}

}  // namespace
}  // namespace uelu::testing
