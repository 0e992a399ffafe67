// What the host does with the cards and the timings that an experiment reports.
#include <absl/strings/str_cat.h>

#include "host/store/record.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

// An installation whose `doctor` protocol has three models of cards_plugin.cpp.
class SeveralCards : public HostTest {
 protected:
  SeveralCards() {
    host = dir / "bin/uelu-host";
    std::filesystem::create_directories(dir / "bin");
    std::filesystem::create_directories(dir / "lib/uelu");
    std::filesystem::copy(BuildDir() / "tests/toy/bin/uelu-host", host);
    std::filesystem::copy(BuildDir() / "tests/toy/cards/cards.so", dir / "lib/uelu");
    dir.Write("share/uelu/protocols/doctor.toml", R"(seeds = [1]
[experiments]
slower = { plugin = "cards", settings = { own_seconds = 0.003 } }
faster = { plugin = "cards", settings = { own_seconds = 0.0015 } }
module = { plugin = "cards", settings = { best_precision = "float32" } }
[activations.mine]
formula = "z * z"
)");
  }

  // The cards that four runs get, after that command of the shell.
  Words CardsOfRuns(const std::string& choice, const std::string& root) const {
    EXPECT_THAT(Shell(absl::StrCat(choice,
                                   "\nuelu-host run --profile doctor --experiments module "
                                   "--seeds 1-4 --no-report --output-root ",
                                   root)),
                Succeeds());
    Words cards;
    for (int seed = 1; seed <= 4; ++seed) {
      const auto file = dir / absl::StrCat(root, "/module/runs/mine/seed-", seed, "/run.json");
      cards.push_back(Settings{OrThrow(host::ReadRunRecord(file)).result.facts}.Text("device"));
    }
    return cards;
  }

  // The lines from the table's header on, with single spaces.
  static Words TableIn(const ProgramOutput& output) {
    std::string text = output.out.substr(output.out.find("model"));
    text.erase(
        std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
        text.end());
    return Lines(text);
  }
};

TEST_F(SeveralCards, RunsGoOnlyToThoseThatTheExperimentCanUse) {
  const auto both = [](const char* first, const char* second) {
    return ::testing::AllOf(::testing::Each(::testing::AnyOf(first, second)),
                            ::testing::IsSupersetOf({first, second}));
  };
  EXPECT_THAT(CardsOfRuns("unset CUDA_VISIBLE_DEVICES", "all"), both("card 1", "card 2"));
  EXPECT_THAT(CardsOfRuns("export CUDA_VISIBLE_DEVICES=4,GPU-8f2a,0", "some"),
              both("card GPU-8f2a", "card 0"));
}

TEST_F(SeveralCards, ABf16FolderOfTheCpuStaysThereIfTheCardsLackBf16) {
  const Words run = {"run",    "--profile",      "doctor",        "--experiments",
                     "slower", "--no-report",    "--output-root", "out",
                     "--set",  "precision=bf16", "--set",         "cards_have_bf16=false"};
  EXPECT_THAT(Host(run), ExitsWith(2, "needs a newer card"));
  ASSERT_THAT(Host(run + Words{"--device", "cpu"}), Succeeds());
  EXPECT_THAT(Host(run + Words{"--device", "cuda"}), ExitsWith(2, "needs a newer card"));
  ASSERT_THAT(Host(run + Words{"--seeds", "2"}), ExitsWith(0, "used the CPU, so these will too"));
  EXPECT_THAT(Read("out/slower/runs/mine/seed-2/run.json"), ::testing::HasSubstr("\"cpu\""));
}

TEST_F(SeveralCards, DoctorSkipsBf16OnlyIfThePrecisionItselfIsSet) {
  EXPECT_THAT(TableIn(Host({"doctor", "--experiments", "module", "--set", "best_precision=bf16",
                            "--set", "bf16_check=imprecision"})),
              ::testing::Contains(::testing::StartsWith("module bf16")));
}

TEST_F(SeveralCards, DoctorTimesBf16AndBothKindsOfProductsWhereTheyDiffer) {
  const ProgramOutput output = Host({"doctor"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(
      TableIn(output),
      ::testing::ElementsAre(
          "model precision device kernels step, ms check", "slower float32 card 1 - 3.00 passed",
          "faster float32 card 1 - 1.50 passed", "module float32 card 1 - 2.00 passed",
          "slower float32 card 1 - 2.00 passed", "faster float32 card 1 - 2.00 passed",
          "slower bf16 card 1 - 1.00 passed", "faster bf16 card 1 - 1.00 passed",
          "slower in float32: a step takes 3.00 ms with our products, and 2.00 ms with "
          "LibTorch's; --set own_products=false chooses those",
          "faster in float32: a step takes 1.50 ms with our products, and 2.00 ms with "
          "LibTorch's; ours are the default"));
  EXPECT_THAT(TableIn(Host({"doctor", "--experiments", "slower", "--set", "precision=float32",
                            "--set", "own_products=false"})),
              ::testing::ElementsAre(::testing::_, "slower float32 card 1 - 2.00 passed"));
  EXPECT_THAT(Host({"doctor", "--set", "bf16_check=wrong"}), ExitsWith(1, "a check failed"));
}

}  // namespace
}  // namespace uelu::testing
