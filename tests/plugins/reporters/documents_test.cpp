// The reports as gnuplot and pdflatex see them.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <cstdlib>

#include "sdk/base/process.hpp"
#include "sdk/base/unicode.hpp"
#include "tests/plugins/reporters/made_up_search.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

ExperimentResults AwkwardExperiment() {
  ExperimentResults results = RichExperiment("odd name #1 50%");
  results.label = AwkwardLabels()[0] + AwkwardLabels()[2];
  results.schema.step_label = AwkwardLabels()[3];
  results.schema.final_metrics[1].label = AwkwardLabels()[1];
  results.dataset.description = AwkwardLabels()[4];
  for (std::size_t i = 0; i < AwkwardLabels().size(); ++i)
    results.arms[i + 1].label = AwkwardLabels()[i];
  return results;
}

// One point, values at the ends of a double's range, and a curve that is all NaN.
ExperimentResults DegenerateExperiment() {
  ExperimentResults results =
      MadeUpExperiment("degenerate", {MadeUpArm("gelu", {0.5}), MadeUpArm("huge", {1e300, -1e300}),
                                      MadeUpArm("tiny", {1e-300}), MadeUpArm("nan", {0.5})});
  for (Arm& arm : results.arms) {
    arm.runs[0].tables[0] = {UELU_TABLE_CURVE};
    arm.runs[0].tables[0].Append({{"round", 1},
                                  {"running_score", arm.name == "gelu" ? 0.5 : NAN},
                                  {"trainable_w", INFINITY}});
  }
  return results;
}

// More rows than fit a page, and between them every letter of the Latin and Greek blocks.
ExperimentResults LongExperiment() {
  std::vector<Arm> arms;
  for (char32_t first = 0x20; first < 0x400; first += 16) {
    arms.push_back(MadeUpArm(absl::StrCat("a", static_cast<int>(first)), {0.5}));
    for (char32_t c = first; c < first + 16; ++c) AppendCodePoint(c, arms.back().label);
  }
  return MadeUpExperiment("long", std::move(arms));
}

class DocumentsTest : public ReporterTest {
 protected:
  DocumentsTest() { settings.Set(Value::Bool("figures", true)); }

  void ExpectToCompileWithinMargins(const std::string& file) {
    const auto run =
        RunProgram({"pdflatex",
                    {"-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file},
                    out.path()});
    ASSERT_TRUE(run.ok()) << run.status();
    EXPECT_TRUE(run->exit.ok()) << run->out;
    EXPECT_THAT(run->out, Not(HasSubstr("Overfull")));
    EXPECT_THAT(run->out, Not(HasSubstr("multiply defined")));
  }

  [[nodiscard]] static auto WithGnuplot(const std::string& program) {
    setenv("UELU_GNUPLOT", program.c_str(), 1);
    return absl::Cleanup([] { unsetenv("UELU_GNUPLOT"); });
  }
};

TEST_F(DocumentsTest, AnyLabelsAndValuesAreDrawnAndCompile) {
  ASSERT_EQ(Report("paper", {AwkwardExperiment(), DegenerateExperiment()}), UELU_DONE)
      << host.error;
  EXPECT_THAT(Read("figures/degenerate_score.png"), StartsWith("\x89PNG"));
  EXPECT_THAT(Read("figures/paired_differences.pdf"), StartsWith("%PDF"));
  EXPECT_THAT(Read("aggregate_final_metrics.csv"), HasSubstr(",'=1+cmd"));
  if (FindProgram("pdflatex").empty()) GTEST_SKIP() << "there is no pdflatex";
  ExpectToCompileWithinMargins("report.tex");
}

TEST_F(DocumentsTest, ASearchsNamesAndFormulasAreDrawnAndCompile) {
  search = MadeUpSearch(40);
  search->experiment = search->rungs[0] = AwkwardLabels()[1];
  std::size_t next = 0;
  for (SearchCandidate& candidate : search->candidates) {
    const std::string& label = AwkwardLabels()[next++ % AwkwardLabels().size()];
    candidate.name = candidate.text = candidate.published = label;
  }
  ASSERT_EQ(Report("paper", {}), UELU_DONE) << host.error;
  for (const char* kind : {"shapes", "progress", "costs", "rungs"})
    EXPECT_THAT(Read(absl::StrCat("figures/search_", kind, ".png")), StartsWith("\x89PNG"));
  EXPECT_THAT(Read("search.csv"), HasSubstr(",'=1+cmd"));
  ASSERT_EQ(Report("html", {}), UELU_DONE) << host.error;
  EXPECT_THAT(Read("report.html"), HasSubstr("<code>&lt;script&gt;alert(1)"));
  EXPECT_THAT(Read("report.html"), Not(HasSubstr("<script")));
  if (FindProgram("pdflatex").empty()) GTEST_SKIP() << "there is no pdflatex";
  ExpectToCompileWithinMargins("report.tex");
}

TEST_F(DocumentsTest, ALeaderboardOfLongFormulasFitsThePage) {
  if (FindProgram("pdflatex").empty()) GTEST_SKIP() << "there is no pdflatex";
  settings.Set(Value::Bool("figures", false));
  search = MadeUpSearch(40);
  for (SearchCandidate& candidate : search->candidates) {
    for (int term = 0; term < 4; ++term) candidate.text += " + tanh(softplus(z))";
  }
  ASSERT_EQ(Report("paper", {}), UELU_DONE) << host.error;
  ExpectToCompileWithinMargins("report.tex");
}

TEST_F(DocumentsTest, FiguresTakeTheChosenSizeAndFont) {
  const ExperimentResults toy = MadeUpExperiment("toy", {MadeUpArm("gelu", {0.5})});
  for (const Value& value : {Value::Number("figure_width", 3.25), Value::Number("figure_height", 4),
                             Value::Number("font_size", 9), Value::Text("font", "DejaVu Serif")}) {
    settings.Set(value);
  }
  ASSERT_EQ(Report("paper", {toy}), UELU_DONE) << host.error;
  // A PNG gives its width and height at byte 16: here 650 and 800.
  EXPECT_EQ(absl::BytesToHexString(Read("figures/toy_score.png").substr(16, 8)),
            "0000028a00000320");
  ASSERT_EQ(Report("html", {toy}), UELU_DONE) << host.error;
  const std::string page = Read("report.html");
  const std::size_t start = page.find("base64,") + 7;
  std::string svg;
  ASSERT_TRUE(absl::Base64Unescape(page.substr(start, page.find('"', start) - start), &svg));
  EXPECT_THAT(svg, HasSubstr("font-family=\"DejaVu Serif\""));

  settings.Set(Value::Text("font", "x'; system 'touch ran"));
  EXPECT_EQ(Report("paper", {toy}), UELU_BAD_INPUT);
}

TEST_F(DocumentsTest, ListsTooLongForOneLineOfGnuplotAreDrawn) {
  settings.Set(Value::Integer("most_arms", 100));
  ASSERT_EQ(Report("html", {LongExperiment()}), UELU_DONE) << host.error;
  EXPECT_THAT(Read("report.html"), HasSubstr("alt=\"Paired differences"));
}

TEST_F(DocumentsTest, TablesFitTheReportAndANarrowManuscript) {
  if (FindProgram("pdflatex").empty()) GTEST_SKIP() << "there is no pdflatex";
  settings.Set(Value::Bool("figures", false));
  settings.Set(Value::Integer("most_arms", 100));
  ASSERT_EQ(Report("paper", {RichExperiment("toy"), LongExperiment()}), UELU_DONE) << host.error;
  ExpectToCompileWithinMargins("report.tex");
  out.Write("manuscript.tex", R"(\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}
\begin{document}\begin{table}\input{tables/toy_results}\input{tables/toy_comparisons}\end{table}
\end{document})");
  ExpectToCompileWithinMargins("manuscript.tex");
}

TEST_F(DocumentsTest, TheHtmlHoldsEverythingAndRunsNothing) {
  ASSERT_EQ(Report("html", {AwkwardExperiment()}), UELU_DONE) << host.error;
  const std::string page = Read("report.html");
  for (const char* text : {"&lt;script&gt;alert(1)", "Inconclusive against gelu", "<td>f00d</td>",
                           "Abacus 3000", "<td>rounds</td><td>12</td>", "max(z, 0)"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  EXPECT_THAT(page, Not(HasSubstr("<script")));

  const std::vector<std::string> images = absl::StrSplit(page, " src=\"");
  ASSERT_EQ(images.size(), 11);
  std::string drawn;
  for (std::size_t i = 1; i < images.size(); ++i) {
    constexpr std::string_view kPrefix = "data:image/svg+xml;base64,";
    ASSERT_THAT(images[i], StartsWith(kPrefix));
    std::string svg;
    ASSERT_TRUE(absl::Base64Unescape(
        images[i].substr(kPrefix.size(), images[i].find('"') - kPrefix.size()), &svg));
    drawn += svg;
  }
  // A command that gnuplot had run would have been replaced by its output.
  EXPECT_THAT(drawn, HasSubstr("`touch ran`"));
  EXPECT_THAT(drawn, HasSubstr("%s%n"));
  EXPECT_THAT(drawn, Not(HasSubstr("<script>")));
  EXPECT_THAT(drawn, Not(HasSubstr("&#x0;")));
}

TEST_F(DocumentsTest, WithoutGnuplotTheTablesAreWrittenAndOldFiguresGo) {
  const ExperimentResults toy = MadeUpExperiment("toy", {MadeUpArm("gelu", {0.5})});
  ASSERT_EQ(Report("paper", {toy}), UELU_DONE) << host.error;
  ASSERT_TRUE(Has("figures/toy_score.png"));

  const auto restore = WithGnuplot(out / "absent");
  EXPECT_EQ(Report("paper", {toy}), UELU_DONE);
  EXPECT_EQ(Report("html", {toy}), UELU_DONE);
  EXPECT_THAT(host.notices,
              ElementsAre(HasSubstr("no figures: UELU_GNUPLOT is"), HasSubstr("report.html")));
  EXPECT_TRUE(Has("tables/toy_results.tex"));
  EXPECT_FALSE(Has("figures"));
  EXPECT_THAT(Read("report.tex"), Not(HasSubstr("toy_score")));
  EXPECT_THAT(Read("report.html"), HasSubstr("There are no figures"));
  EXPECT_THAT(Read("report.html"), Not(HasSubstr(out.path().string())));
}

TEST_F(DocumentsTest, HalfAFigureIsNeverPublished) {
  const std::filesystem::path program =
      out.Write("gnuplot", "#!/bin/sh\necho '<svg width=\"468\" height=' >0-2\n");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const auto restore = WithGnuplot(program);
  EXPECT_EQ(Report("html", {RichExperiment("toy")}), UELU_FAILED);
  EXPECT_THAT(host.error, HasSubstr("did not finish paired_differences"));
  EXPECT_THAT(Read("report.html"), Not(HasSubstr("<img")));
}

TEST_F(DocumentsTest, AFailingGnuplotFailsTheReportAfterItsTables) {
  const std::filesystem::path program =
      out.Write("gnuplot", "#!/bin/sh\necho no cairo >&2\nexit 3\n");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const auto restore = WithGnuplot(program);
  EXPECT_EQ(Report("paper", {RichExperiment("toy")}), UELU_FAILED);
  EXPECT_THAT(host.error, HasSubstr("exited with status 3: no cairo"));
  EXPECT_TRUE(Has("tables/toy_results.tex"));
}

}  // namespace
}  // namespace uelu::testing
