// The reporter for reading and sharing: one report.html, which loads nothing and runs nothing.
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <uelu/reporter.hpp>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/leaders.hpp"
#include "plugins/reporters/analysis/rungs.hpp"
#include "plugins/reporters/figures/gnuplot.hpp"
#include "plugins/reporters/output/publish.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/tables/grid.hpp"
#include "sdk/base/status.hpp"

namespace uelu::reporters {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Activation functions compared</title>
<style>
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1c2128; background: #fff;
       font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h2 { margin-top: 3rem; padding-bottom: .3rem; border-bottom: 1px solid #d0d7de; }
h3 { margin-bottom: .3rem; }
ul { margin-top: 0; }
a { color: #0061a0; }
mark { padding: .1em .5em; border-radius: .3em; background: #ffe9a8; font-size: .8em; }
figure { margin: 1.8rem 0; break-inside: avoid; }
figcaption, small { display: block; margin: .4rem 0; color: #4b5563; font-size: .9rem; }
.plot { max-width: 50rem; margin-inline: auto; }
.plot img { width: 100%; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid; font-size: .9rem; }
th { border-bottom: 1px solid; }
th, td { padding: .25rem .6rem; text-align: left; vertical-align: top; }
tbody tr:nth-child(even) { background: #f4f6f8; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number { white-space: nowrap; }
summary { font-weight: 600; cursor: pointer; }
</style>
</head>
<body>
<main>
<h1>Activation functions compared</h1>
)";

std::string Element(std::string_view tag, std::string_view text) {
  return absl::StrCat("<", tag, ">", EscapeHtml(text), "</", tag, ">");
}

std::string TableHtml(const Grid& grid) {
  if (grid.rows() == 0) return "";
  const auto alignment = [](const Column& column) {
    return column.numeric ? " class=\"number\">" : ">";
  };
  std::string html = absl::StrCat("<figure>", Element("figcaption", grid.caption),
                                  "\n<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
  for (const Column& column : grid.columns) {
    absl::StrAppend(&html, "<th scope=\"col\"", alignment(column), EscapeHtml(column.heading),
                    "</th>");
  }
  html += "</tr></thead>\n<tbody>\n";
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    html += "<tr>";
    for (const Column& column : grid.columns) {
      const Cell& cell = column.cells[row];
      const char* tag = column.code ? "code" : cell.bold ? "strong" : nullptr;
      absl::StrAppend(&html, "<td", alignment(column),
                      tag != nullptr ? Element(tag, cell.text) : EscapeHtml(cell.text), "</td>");
    }
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  for (const std::string& note : grid.notes) html += Element("small", note);
  return html + "</figure>\n";
}

// The figures of one experiment or, if the name is empty, of the whole study. Each SVG is embedded
// in an <img>, so that its ids cannot clash with another's and nothing in it can run.
std::string FiguresHtml(const Gallery& gallery, const std::string& experiment) {
  std::string html;
  for (const Drawing& drawing : gallery.drawings) {
    const Figure& figure = drawing.figure;
    if (figure.experiment != experiment) continue;
    absl::StrAppend(&html, "<figure class=\"plot\"><img alt=\"", EscapeHtml(figure.title),
                    "\" src=\"data:image/svg+xml;base64,",
                    absl::Base64Escape(drawing.images.at(Format::kSvg)), "\">\n",
                    Element("figcaption", figure.caption), "</figure>\n");
  }
  return html;
}

std::string TitleHtml(const ExperimentReport& experiment) {
  return EscapeHtml(experiment.label) +
         (experiment.caveat.empty() ? "" : " " + Element("mark", experiment.caveat));
}

std::string FindingsHtml(const StudyReport& study) {
  std::string html = "<h2>Findings</h2>\n";
  for (std::size_t i = 0; i < study.size(); ++i) {
    absl::StrAppend(&html, "<h3><a href=\"#experiment-", i, "\">", TitleHtml(study[i]),
                    "</a></h3>\n<ul>");
    for (const std::string& finding : Findings(study[i])) html += Element("li", finding);
    html += "</ul>\n";
  }
  for (const LadderFindings& ladder : FindingsAcrossRungs(study)) {
    absl::StrAppend(&html, Element("h3", ladder.title), "\n<ul>");
    for (const std::string& finding : ladder.sentences) html += Element("li", finding);
    html += "</ul>\n";
  }
  return absl::StrCat(html, "<h3>Method</h3>\n", Element("p", Method(study)), "\n");
}

// The page leaves out the cause, which may name this machine's paths.
std::string MissingFiguresHtml(const Gallery& gallery) {
  if (gallery.status.ok()) return "";
  return Element("p", "There are no figures, since gnuplot is missing or failed.");
}

std::string SearchHtml(const SearchReport& search, const Gallery& gallery) {
  std::string html = absl::StrCat("<p>", Element("strong", Headline(search)), "</p>\n<ul>");
  for (const std::string& finding : SearchFindings(search)) html += Element("li", finding);
  return absl::StrCat(html, "</ul>\n", TableHtml(FinalistsGrid(search)), "<h2>The race</h2>\n",
                      Element("p", SearchMethod(search)), "\n", TableHtml(LeaderboardGrid(search)),
                      MissingFiguresHtml(gallery), FiguresHtml(gallery, kSearchFigures));
}

std::string StudyHtml(const StudyReport& study, const Gallery& gallery) {
  std::string html = absl::StrCat(TableHtml(OverviewGrid(study)), FindingsHtml(study));
  html += MissingFiguresHtml(gallery);
  html += FiguresHtml(gallery, "");
  for (std::size_t i = 0; i < study.size(); ++i) {
    absl::StrAppend(&html, "<h2 id=\"experiment-", i, "\">", TitleHtml(study[i]), "</h2>\n",
                    TableHtml(ResultsGrid(study[i])), TableHtml(ComparisonsGrid(study[i])),
                    FiguresHtml(gallery, study[i].results->name));
  }
  html += "<h2>What was run on what</h2>\n";
  for (const ExperimentReport& experiment : study) {
    absl::StrAppend(&html, "<details open><summary>", TitleHtml(experiment), "</summary>\n");
    for (const Grid& grid : ProvenanceGrids(experiment)) html += TableHtml(grid);
    html += "</details>\n";
  }
  return html;
}

std::string Page(const StudyReport& study, const std::optional<SearchReport>& search,
                 const Gallery& gallery) {
  std::string html(kHead);
  if (search) html += SearchHtml(*search, gallery);
  if (search && !study.empty()) html += "<h2>The confirmation</h2>\n";
  if (!search || !study.empty()) html += StudyHtml(study, gallery);
  return html + "</main>\n</body>\n</html>\n";
}

void Report(const ReportRequest& request, const Host& host) {
  const StudyReport study = Analyze(request);
  const std::optional<SearchReport> search = AnalyzeSearch(request, study);
  const StudyReport shown = LeadersOf(study, MostArms(request.settings));
  const Gallery gallery = DrawFigures(shown, search, request.settings, {Format::kSvg});
  if (host.ShouldStop()) throw Interrupted();
  OrThrow(Publish(request.output_dir, "html", {{"report.html", Page(shown, search, gallery)}}));
  ExplainMissingFigures(gallery, "report.html", host);
}

}  // namespace

UELU_REPORTER(html, {.help = "One self-contained report.html",
                     .settings = SharedSettings(),
                     .report = Report})

}  // namespace uelu::reporters
