// A user's folder with a protocol that searches on the planted experiment.
#ifndef UELU_TESTS_E2E_SEARCH_FIXTURE_HPP_
#define UELU_TESTS_E2E_SEARCH_FIXTURE_HPP_

#include <absl/strings/str_cat.h>

#include <filesystem>
#include <string>

#include "host/report/search_results.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {

// The planted experiment's best activation.
inline constexpr const char* kPlanted = "z * sigmoid(z) + sin(z) / 2";

// It has the rivals gelu and soft, five seeds, one finalist, and the output root "out". `keys` go
// in the experiment's table.
inline std::string PlantedProtocol(const std::string& keys = "") {
  return absl::StrCat("plugin_dirs = ['", (BuildDir() / "tests/toy/planted").string(), R"(']
output_root = "out"
seeds = [1, 2, 3, 4, 5]
reporters.paper.settings.figures = false
activations = { gelu = {}, soft.formula = 'tanh(z)' }
search = { keep = 1, rungs = [{ steps = 25 }, { steps = 50 }, {}] }
[experiments.planted]
)",
                      keys);
}

struct SearchTest : HostTest {
  SearchTest() { dir.Write("search.toml", PlantedProtocol()); }

  static Words Search(const Words& more = {}) { return Words{"search", "search.toml"} + more; }
  // Races the lines, with no limit on the runs.
  ProgramOutput SearchAmong(const std::string& lines, const Words& more = {}) const {
    dir.Write("ideas.txt", lines);
    return Host(Search(Words{"--formulas", "ideas.txt"} + more));
  }

  SearchResults Race(const std::string& root = "out") const {
    return host::ResultsOf(OrThrow(host::ReadSearch(dir / root)).value());
  }
  SearchCandidate Candidate(const std::string& name) const {
    for (const SearchCandidate& candidate : Race().candidates) {
      if (candidate.name == name) return candidate;
    }
    throw std::out_of_range("there is no candidate " + name);
  }

  // Every candidate with its scores, and every run of the confirmation.
  std::string Decisions(const std::string& root) const {
    std::string text;
    for (const SearchCandidate& candidate : Race(root).candidates) {
      absl::StrAppend(&text, candidate.name, " = ", candidate.text, ", flags ", candidate.flags);
      for (const UeluRungScore& rung : candidate.scores)
        absl::StrAppend(&text, " ", FormatNumber(rung.score));
      text += "\n";
    }
    return text + Metrics(root) + Read(root + "/comparisons.csv");
  }

  // The files with that name, anywhere in the folder.
  Words Find(const std::string& folder, const std::string& name) const {
    Words found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / folder)) {
      if (entry.path().filename() == name)
        found.push_back(entry.path().lexically_relative(dir.path()));
    }
    return found;
  }
  Words Verdicts() const { return Column("out/comparisons.csv", "verdict"); }
};

// For the tests that evolve many formulas, which takes minutes unless the code is optimised.
struct LongEvolutionSearch : SearchTest {
  static Words Evolve(const Words& more = {}) { return Search(Words{"--runs", "160"} + more); }
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_SEARCH_FIXTURE_HPP_
