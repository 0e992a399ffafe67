// A reporter: the mean of each experiment's deciding metric, as Markdown.
#include <cctype>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <string>
#include <uelu/reporter.hpp>

namespace {

// Labels are the user's text, and must not turn into markup.
std::string Escaped(const std::string& text) {
  std::string escaped;
  for (const unsigned char c : text) {
    if (std::ispunct(c) != 0) escaped += '\\';
    escaped += std::iscntrl(c) != 0 ? ' ' : static_cast<char>(c);
  }
  return escaped;
}

void WriteRow(const uelu::Arm& arm, const uelu::Metric& metric, std::ostream& out) {
  double sum = 0;
  int count = 0;
  for (const uelu::RunResult& run : arm.runs) {
    if (const auto value = run.Final(metric.name)) {
      sum += *value;
      ++count;
    }
  }
  out << "| " << Escaped(arm.label) << " | ";
  if (count > 0) out << sum / count;
  out << " | " << count << " of " << arm.runs.size() << " |\n";
}

void Report(const uelu::ReportRequest& request, const uelu::Host& host) {
  const auto path = std::filesystem::path(request.output_dir) / "means.md";
  std::ofstream out(path);
  out.precision(request.settings.Integer("digits"));
  for (const uelu::ExperimentResults& experiment : request.experiments) {
    for (const uelu::Metric& metric : experiment.schema.final_metrics) {
      if (!metric.Is(UELU_METRIC_PRIMARY)) continue;
      out << "## " << Escaped(experiment.label) << "\n\n| Activation | " << Escaped(metric.label)
          << " | Runs |\n|---|---|---|\n";
      for (const uelu::Arm& arm : experiment.arms) WriteRow(arm, metric, out);
      out << '\n';
    }
  }
  if (!out.flush()) throw std::runtime_error("cannot write " + path.string());
  host.Notice("wrote " + path.string());
}

}  // namespace

UELU_REPORTER(
    markdown,
    {.help = "Mean results as Markdown",
     .settings = {uelu::Setting::Integer("digits", 4, "Significant digits").AtLeast(1).AtMost(17)},
     .report = Report})
