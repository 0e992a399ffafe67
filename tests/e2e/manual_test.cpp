// The manual's examples, as they stand, with short runs on a made-up text.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Manual : public HostTest {
 protected:
  Manual() { WriteMadeUpShakespeare(); }

  // The page's code blocks in that language, one after another.
  std::string CodeOf(const std::string& page, const std::string& language) const {
    std::string code;
    bool inside = false;
    for (const std::string& line : Lines(Read(SourceDir() / "docs" / page))) {
      if (line.starts_with("```")) {
        inside = line == "```" + language;
      } else if (inside) {
        absl::StrAppend(&code, line, "\n");
      }
    }
    return code;
  }

  // Options for few runs of a fraction of a second.
  static constexpr std::string_view kShortRuns =
      "--set max_iters=8 --set n_embd=8 --set lr=0.05 --tune input_gain=2 --max-seeds 6 "
      "--set figures=false ";
};

TEST_F(Manual, TheTutorialsCommandsWork) {
  const ProgramOutput output =
      Shell(absl::StrReplaceAll(CodeOf("tutorial.md", "sh"),
                                {{"uelu-host run ", absl::StrCat("uelu-host run ", kShortRuns)}}));
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ContainsRegex("Learned ramp +2 +6 +[0-9.]+ ± [0-9.]+ +[-+][0-9.]+ +\\["));
  EXPECT_THAT(Read("ramp.py"), ContainsRegex("\\{\"w\": 1\\.[0-9]+\\}"));
  EXPECT_THAT(output.out, HasSubstr("\\frac{z}{2 \\, w}"));
  // The plugin is the protocol's formula, so their runs are the same.
  EXPECT_THAT(output.err.substr(output.err.rfind("At most ")), Not(HasSubstr("to do")));
}

TEST_F(Manual, PythonGetsAVerdictAndASearchsOutcome) {
  UELU_SKIP_WITHOUT_PYTHON();
  dir.Write("short.toml", "extends = 'search.toml'\nsearch.rungs = [{}]\n");
  dir.Write("drive.py",
            absl::StrReplaceAll(
                CodeOf("automation.md", "python"),
                {{"*arguments, ", absl::StrCat("*arguments, *'", kShortRuns, "'.split(), ")},
                 {"(\"search\", ", "(\"search\", \"short.toml\", "}}));
  const ProgramOutput output = Shell(ShellLine({OraclePython(), "drive.py"}));
  ASSERT_THAT(output, Succeeds());
  const Words printed = Lines(output.out);
  const Words verdict = Column("compare_outputs/comparisons.csv", "verdict");
  EXPECT_THAT(printed.front(), ContainsRegex("^mine " + verdict.at(0) + " -?[0-9]"));
  EXPECT_THAT(output.out, ContainsRegex("\n[1-6] gelu\\(z\\) - 0\\.3 \\* z -?[0-9]"));
  EXPECT_THAT(printed.back(), ContainsRegex("^(confirmed \\['.+'\\]|nothing_found \\[\\])$"));
}

}  // namespace
}  // namespace uelu::testing
