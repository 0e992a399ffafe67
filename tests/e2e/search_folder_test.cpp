// A search's output folder over several commands: kills, other hosts, more runs and other terms.
#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/e2e/search_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

struct SearchOverTime : SearchTest {
  double Level(const std::string& finalist) const {
    return std::stod(Column("out/comparisons.csv", "test_level", "activation", finalist).at(0));
  }
};

TEST_F(LongEvolutionSearch, DecidesAlikeAtAnyJobsAndAfterKills) {
  ASSERT_THAT(Host(Evolve({"--output-root", "calm", "--jobs", "1"})), Succeeds());
  const Words slow = Evolve({"--set", "sleep_ms=30", "--jobs", "3"});
  // Only the host is killed, since a run whose worker is killed twice is given up.
  for (const char* round : {"round-1", "round-2", "round-4", "round-6"}) {
    Process search = StartHost(slow);
    ASSERT_TRUE(Eventually([&] { return Has(std::string("out/planted/race/") + round); }));
    search.Signal(SIGKILL);
    ASSERT_TRUE(search.WaitFor(std::chrono::minutes(1)));
  }
  EXPECT_THAT(Host({"report", "out"}), Succeeds());
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("Later rounds may add"));
  dir.Write("search.toml", "this is no longer a protocol");
  ASSERT_THAT(Host({"resume", "out", "--jobs", "2"}), Succeeds());
  EXPECT_EQ(Decisions("out"), Decisions("calm"));
  EXPECT_THAT(Find("out/planted/race", "weights"), IsEmpty());
}

TEST_F(LongEvolutionSearch, SeveralHostsShareItsRounds) {
  ASSERT_THAT(Host(Evolve({"--output-root", "alone"})), Succeeds());
  const Words slow = Evolve({"--set", "sleep_ms=10", "--jobs", "1"});
  Process other = StartHost(slow);
  ASSERT_THAT(Host(slow), Succeeds());
  ASSERT_TRUE(other.WaitFor(std::chrono::minutes(2)).value().ok()) << Read("host.log");
  EXPECT_EQ(Decisions("out"), Decisions("alone"));
  EXPECT_THAT(Read("host.log"), HasSubstr("done in"));
  EXPECT_THAT(Shell("! grep -rE '\"attempts\": ?2' out"), Succeeds());
}

TEST_F(LongEvolutionSearch, TheSameCommandAddsNothingAndMoreRunsGoOn) {
  ASSERT_THAT(Host(Evolve()), Succeeds());
  const std::string first = Decisions("out");
  const SearchResults before = Race();
  const auto files = Files("out/planted/race");
  ASSERT_THAT(Host(Evolve()), Succeeds());
  EXPECT_EQ(Decisions("out"), first);
  EXPECT_EQ(Files("out/planted/race"), files);

  ASSERT_THAT(Host(Search({"--runs", "320"})), Succeeds());
  const SearchResults after = Race();
  EXPECT_THAT(Find("out", "run.json"),
              SizeIs(::testing::AllOf(::testing::Gt(220), ::testing::Le(320))));
  for (std::size_t i = 0; i < before.candidates.size(); ++i)
    EXPECT_EQ(after.candidates.at(i).text, before.candidates[i].text);
}

TEST_F(SearchOverTime, EachFurtherFinalistMakesTheTestStricterEvenAfterForce) {
  std::string lines = "first = silu(z) + sin(z) / 6\n";
  ASSERT_THAT(SearchAmong(lines), Succeeds());
  EXPECT_DOUBLE_EQ(Level("first"), 0.05);
  ASSERT_THAT(SearchAmong(lines += "worse = z * tanh(z)\n"), Succeeds());
  EXPECT_THAT(Verdicts(), SizeIs(1));
  ASSERT_THAT(SearchAmong(lines += "second = silu(z) + sin(z) / 2\n"), Succeeds());
  EXPECT_DOUBLE_EQ(std::min(Level("first"), Level("second")), 0.05 / 4);
  EXPECT_THAT(Read("out/finalists.toml"),
              ::testing::ContainsRegex("activations.first.*activations.second"));

  dir.Write("ideas.txt", "third = silu(z) + sin(z) / 3");
  dir.Write("shorter.toml", "extends = 'search.toml'\nsearch.rungs = [{ steps = 5 }, {}]");
  const Words afresh = {"search", "shorter.toml", "--formulas", "ideas.txt"};
  EXPECT_THAT(Host(afresh), ExitsWith(2, "the race has 2 rungs, but had 3"));
  ASSERT_THAT(Host(afresh + Words{"--force", "--no-confirm"}), Succeeds());
  EXPECT_THAT(Find("out", "finalists.toml"), ElementsAre(HasSubstr("/archive/")));
  EXPECT_THAT(Host({"drop", "out", "--pending"}), ExitsWith(2, "only a search's race"));
  ASSERT_THAT(Host(afresh), Succeeds());
  EXPECT_THAT(Race().candidates, SizeIs(3));
  EXPECT_DOUBLE_EQ(Level("third"), 0.05 / 9);
}

TEST_F(LongEvolutionSearch, EvolvesFromTheUsersFormulasIfItIsThenGivenNone) {
  ASSERT_THAT(SearchAmong("mine = silu(z) + sin(z) / 5", {"--no-confirm"}), Succeeds());
  ASSERT_THAT(Host(Search({"--runs", "250", "--no-confirm"})), Succeeds());
  EXPECT_THAT(Race().candidates, ::testing::Contains(::testing::Field(
                                     &SearchCandidate::parents, ::testing::Contains("mine"))));
}

TEST_F(SearchOverTime, SeesNoTestDataUntilItIsAskedToConfirm) {
  EXPECT_THAT(
      SearchAmong(kPlanted, {"--no-confirm", "--dry-run-modules", "--output-root", "dry"}).out,
      HasSubstr("dry run"));
  ASSERT_THAT(SearchAmong(kPlanted, {"--no-confirm"}), Succeeds());
  EXPECT_THAT(Shell("! grep -r --include=run.json test_loss out"), Succeeds());
  EXPECT_TRUE(Has("out/search.csv"));
  ASSERT_THAT(SearchAmong(kPlanted), Succeeds());
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
}

TEST_F(SearchOverTime, AFaultOfTheMachineStopsItAndCostsNoCandidate) {
  dir.Write("search.toml", PlantedProtocol("settings.is_fragile = true\n"));
  ASSERT_THAT(SearchAmong("z * tanh(z)", {"--no-confirm"}), Succeeds());
  const std::string lines = absl::StrCat("z * tanh(z)\nmine = ", kPlanted, "\nrelu(z)\n");
  EXPECT_THAT(SearchAmong(lines, {"--set", "is_broken=true"}),
              ExitsWith(1, "the machine is broken"));
  ASSERT_THAT(SearchAmong(lines), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "activation"), ElementsAre("mine"));

  // A rival's run is never given up, however often it fails.
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(SearchAmong(lines, {"--formula", "rival=atan(z)", "--output-root", "other"}),
                ExitsWith(1, "atan crashes it"));
  }
}

TEST_F(SearchOverTime, KeepsItsFolderToItselfAndToItsTerms) {
  ASSERT_THAT(SearchAmong(kPlanted, {"--no-confirm"}), Succeeds());
  const auto files = Files("out");
  EXPECT_THAT(SearchAmong(kPlanted, {"--set", "width=2"}), ExitsWith(2, "width is 2, but was 1"));
  EXPECT_THAT(SearchAmong(kPlanted, {"--activations", "relu"}),
              ExitsWith(2, "the rivals are relu, but were gelu, soft"));
  EXPECT_THAT(SearchAmong(kPlanted, {"--tune", "lr=0.5,1,2"}), ExitsWith(2, "tuned settings"));
  EXPECT_THAT(Host({"run", "search.toml"}), ExitsWith(2, "holds a search"));
  EXPECT_THAT(Host({"merge", "out", "--into", "joined"}), ExitsWith(2, "holds a search"));
  EXPECT_THAT(Host({"resume", "out", "--activations", "gelu"}), ExitsWith(2, "only as a whole"));
  EXPECT_EQ(Files("out"), files);

  ASSERT_THAT(Host({"run", "search.toml", "--output-root", "compared"}), Succeeds());
  EXPECT_THAT(SearchAmong(kPlanted, {"--output-root", "compared"}),
              ExitsWith(2, "a search needs a folder to itself"));
}

TEST_F(LongEvolutionSearch, ItsDecisionsOutlastItsRunsButNotADamagedRound) {
  ASSERT_THAT(Host(Evolve()), Succeeds());
  const std::string decisions = Decisions("out");
  ASSERT_THAT(Shell("rm -r out/planted/race/round-[2-4]/rung-*"), Succeeds());
  const ProgramOutput again = Host(Evolve());
  EXPECT_THAT(again.err, Not(HasSubstr("runs to do")));
  EXPECT_EQ(Decisions("out"), decisions);

  auto round = nlohmann::json::parse(Read("out/planted/race/round-3/round.json"));
  round["runs"][0][0] = 99999;
  dir.Write("out/planted/race/round-3/round.json", round.dump());
  EXPECT_THAT(Host(Evolve()).err, HasSubstr("round-3/round.json is damaged"));
  std::filesystem::remove(dir / "out/planted/race/round-3/round.json");
  EXPECT_THAT(Host(Evolve()).err, HasSubstr("round-3/round.json is missing"));
}

}  // namespace
}  // namespace uelu::testing
