// The reporter for a manuscript: CSV files, LaTeX tables, and figures as PNG and PDF.
#include <absl/strings/str_cat.h>

#include <filesystem>
#include <uelu/reporter.hpp>

#include "plugins/reporters/analysis/leaders.hpp"
#include "plugins/reporters/figures/gnuplot.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kName = "paper";

// Imported CSVs are the only copy of their results. They are never written over or deleted, whether
// they are the ones being reported or lie where the report was sent.
void AddExperimentFiles(const StudyReport& study, const ReportRequest& request, Files& files,
                        std::set<std::string>& keep) {
  std::error_code ignored;
  const bool in_place = fs::equivalent(request.study_dir, request.output_dir, ignored);
  const std::set<std::string> published = Published(request.output_dir, kName);
  for (const ExperimentReport& experiment : study) {
    const std::string folder = experiment.results->name + "/";
    if (in_place && (experiment.results->flags & UELU_RESULTS_IMPORTED) != 0) {
      for (const std::string& name : published) {
        if (name.starts_with(folder)) keep.insert(name);
      }
      continue;
    }
    const std::string results = folder + "final_metrics.csv";
    const fs::path path = fs::path(request.output_dir) / results;
    if (!in_place && !published.contains(results) && Exists(path)) {
      throw BadInput(absl::StrCat(path.string(),
                                  " holds other results, which the report would "
                                  "replace; write it to another folder"));
    }
    files.merge(ExperimentFiles(experiment));
  }
}

// With figures = false the last report's figures stay, since a manuscript may include them.
void KeepFigures(const fs::path& folder, Files& files) {
  for (const std::string& name : Published(folder, kName)) {
    if (!name.starts_with("figures/")) continue;
    if (absl::StatusOr<std::string> image = ReadFile(folder / name); image.ok())
      files[name] = *std::move(image);
  }
}

void Report(const ReportRequest& request, const Host& host) {
  const StudyReport study = Analyze(request);
  const std::optional<SearchReport> search = AnalyzeSearch(request, study);
  Files files = {{"aggregate_final_metrics.csv", AggregateCsv(study)},
                 {"comparisons.csv", ComparisonsCsv(study)},
                 {"comparisons.json", ComparisonsJson(study, search)}};
  if (search) files["search.csv"] = SearchCsv(*search);
  std::set<std::string> keep;
  AddExperimentFiles(study, request, files, keep);

  const StudyReport shown = LeadersOf(study, MostArms(request.settings));
  Gallery gallery = DrawFigures(shown, search, request.settings, {Format::kPng, Format::kPdf});
  if (host.ShouldStop()) throw Interrupted();
  files.merge(LatexFiles(shown, search, gallery));
  for (Drawing& drawing : gallery.drawings) {
    const std::string stem = "figures/" + drawing.figure.name;
    files[stem + ".png"] = std::move(drawing.images[Format::kPng]);
    files[stem + ".pdf"] = std::move(drawing.images[Format::kPdf]);
  }
  if (!request.settings.Bool("figures")) KeepFigures(request.output_dir, files);
  OrThrow(Publish(request.output_dir, kName, files, keep));
  host.Print(TerminalSummary(shown, search));
  ExplainMissingFigures(gallery, "the report", host);
}

}  // namespace

UELU_REPORTER(paper, {.help = "CSV files, LaTeX tables and figures for a manuscript",
                      .settings = SharedSettings(),
                      .report = Report})

}  // namespace uelu::reporters
