// The tables in LaTeX, and a document that holds them and the figures.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <iterator>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/rungs.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

// There are no floats, so any number of figures compiles, and each stays beside its tables.
constexpr std::string_view kPreamble = R"(% Compile it with: pdflatex report.tex
\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,graphicx}
\usepackage[font=small,labelfont=bf,justification=raggedright,hypcap=false,skip=6pt]{caption}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\raggedbottom
\ifdefined\pdfsuppresswarningpagegroup\pdfsuppresswarningpagegroup=1\fi

% \reporttable{file}{caption} and \reportfigure{file}{caption}
\newcommand{\reporttable}[2]{\par\medskip\begin{samepage}\centering\captionof{table}{#2}%
  \label{tab:#1}\input{tables/#1.tex}\end{samepage}\par\medskip\pagebreak[0]}
\newcommand{\reportfigure}[2]{\par\medskip\begin{minipage}{\linewidth}\centering
  \includegraphics[width=0.9\linewidth,height=0.88\textheight,keepaspectratio]{figures/#1.pdf}%
  \captionof{figure}{#2}\label{fig:#1}\end{minipage}\par\medskip}

\begin{document}
\raggedright
{\LARGE\bfseries Activation functions compared\par}

)";

template <typename Text>
std::string Line(const Grid& grid, const Text& text) {
  return absl::StrJoin(grid.columns, " & ",
                       [&](std::string* line, const Column& column) { *line += text(column); }) +
         " \\\\\n";
}

// Wraps the notes, since a tabular would otherwise be as wide as its longest note.
std::vector<std::string> NoteLines(const Grid& grid) {
  constexpr std::size_t kLongestLine = 100;
  std::vector<std::string> lines;
  for (const std::string& note : grid.notes)
    std::ranges::move(Wrap(note, kLongestLine), std::back_inserter(lines));
  return lines;
}

constexpr std::size_t kFormulaLine = 36;  // the characters in 19em of typewriter type

// Long formulas take several lines, since the whole table would otherwise shrink to fit them.
bool Wraps(const Column& column) {
  const auto is_long = [](const Cell& cell) { return Length(cell.text) > kFormulaLine; };
  return column.code && std::ranges::any_of(column.cells, is_long);
}

std::size_t LinesOfRow(const Grid& grid, std::size_t row) {
  const auto formulas = std::ranges::find_if(grid.columns, Wraps);
  return formulas == grid.columns.end() ? 1 : Wrap(formulas->cells[row].text, kFormulaLine).size();
}

std::string Tabular(const Grid& grid, std::size_t first, std::size_t last) {
  std::string text = "\\begin{tabular}{";
  for (const Column& column : grid.columns)
    text += Wraps(column) ? "p{19em}" : column.numeric ? "r" : "l";
  absl::StrAppend(&text, "}\n\\toprule\n",
                  Line(grid, [](const Column& c) { return EscapeLatex(c.heading); }),
                  "\\midrule\n");
  for (std::size_t row = first; row < last; ++row) {
    text += Line(grid, [row](const Column& column) {
      const Cell& cell = column.cells[row];
      if (column.code)
        return absl::StrCat(Wraps(column) ? "\\raggedright" : "", "\\texttt{",
                            EscapeLatex(cell.text), "}");
      return cell.bold ? "\\textbf{" + EscapeLatex(cell.text) + "}" : EscapeLatex(cell.text);
    });
  }
  text += "\\bottomrule\n";
  for (const std::string& note : NoteLines(grid)) {
    absl::StrAppend(&text, "\\multicolumn{", grid.columns.size(), "}{l}{\\footnotesize ",
                    EscapeLatex(note), "} \\\\\n");
  }
  return text + "\\end{tabular}";
}

// Bare tabulars, to go in the author's own table environment. Each shrinks to the line if graphicx
// is loaded, and is short enough for a page.
std::string TableFile(const Grid& grid) {
  constexpr std::size_t kLinesPerPage = 40;
  std::string text;
  for (std::size_t first = 0, last = 0; first < grid.rows(); first = last) {
    for (std::size_t lines = 0; last < grid.rows() && lines < kLinesPerPage; ++last)
      lines += LinesOfRow(grid, last);
    absl::StrAppend(&text, first == 0 ? "" : "\\pagebreak[0]",
                    "\\par{\\providecommand{\\resizebox}[3]{#3}\\noindent\n"
                    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n",
                    Tabular(grid, first, last), "}}\\par\n");
  }
  return text;
}

// Adds the table's file, and returns the line that includes it.
std::string AddTable(const std::string& name, const Grid& grid, Files& files) {
  if (grid.rows() == 0) return "";
  const std::string stem = SafeFileName(name);
  files["tables/" + stem + ".tex"] = TableFile(grid);
  return absl::StrCat("\\reporttable{", stem, "}{", EscapeLatex(grid.caption), "}\n");
}

std::string FindingsLatex(const std::string& title, const std::vector<std::string>& findings) {
  std::string text = absl::StrCat("\\textbf{", EscapeLatex(title),
                                  "}\n\\begin{itemize}\\itemsep0pt\\parskip0pt\n");
  for (const std::string& finding : findings)
    absl::StrAppend(&text, "\\item{} ", EscapeLatex(finding), "\n");
  return findings.empty() ? "" : text + "\\end{itemize}\n\n";
}

std::string FigureLines(const Gallery& gallery, const std::string& experiment) {
  std::string text;
  for (const Drawing& drawing : gallery.drawings) {
    if (drawing.figure.experiment != experiment) continue;
    absl::StrAppend(&text, "\\reportfigure{", drawing.figure.name, "}{",
                    EscapeLatex(drawing.figure.caption), "}\n");
  }
  return text;
}

std::string SearchLatex(const SearchReport& search, const Gallery& gallery, Files& files) {
  return absl::StrCat(FindingsLatex(Headline(search), SearchFindings(search)),
                      AddTable("search_finalists", FinalistsGrid(search), files),
                      AddTable("search_leaderboard", LeaderboardGrid(search), files), "\n",
                      EscapeLatex(SearchMethod(search)), "\n\n",
                      FigureLines(gallery, kSearchFigures));
}

std::string StudyLatex(const StudyReport& study, const Gallery& gallery, Files& files) {
  std::string document = absl::StrCat(AddTable("overview", OverviewGrid(study), files), "\n",
                                      EscapeLatex(Method(study)), "\n\n\\section*{Findings}\n");
  for (const ExperimentReport& experiment : study)
    document += FindingsLatex(experiment.Title() + ".", Findings(experiment));
  for (const LadderFindings& ladder : FindingsAcrossRungs(study))
    document += FindingsLatex(ladder.title + ".", ladder.sentences);
  document += FigureLines(gallery, "");
  for (const ExperimentReport& experiment : study) {
    const std::string& name = experiment.results->name;
    absl::StrAppend(&document, "\n", gallery.drawings.empty() ? "" : "\\clearpage\n", "\\section*{",
                    EscapeLatex(experiment.Title()), "}\n");
    document += AddTable(name + "_results", ResultsGrid(experiment), files);
    document += AddTable(name + "_comparisons", ComparisonsGrid(experiment), files);
    document += FigureLines(gallery, name);
  }
  return document;
}

}  // namespace

Files LatexFiles(const StudyReport& study, const std::optional<SearchReport>& search,
                 const Gallery& gallery) {
  Files files;
  std::string document(kPreamble);
  if (search) document += SearchLatex(*search, gallery, files);
  if (search && !study.empty()) document += "\n\\clearpage\n\\section*{The confirmation}\n";
  if (!search || !study.empty()) document += StudyLatex(study, gallery, files);
  files["report.tex"] = document + "\n\\end{document}\n";
  return files;
}

}  // namespace uelu::reporters
