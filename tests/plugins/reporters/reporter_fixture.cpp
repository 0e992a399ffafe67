#include "tests/plugins/reporters/reporter_fixture.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "sdk/base/files.hpp"

namespace uelu::testing {

const std::vector<std::string>& AwkwardLabels() {
  static const std::vector<std::string> labels = {
      "a_b 5% & #1 $x$ ~^",          "\\input{/none} }{ \\",       "'; system 'touch ran'; #'",
      "\"`touch ran`\" @macro %s%n", "<script>alert(1)</script>",  "=1+cmd|' /C x'!A0",
      "two\nlines\r\n\n\tthree",     "[*] Ωμέγα Свиш 激活 ñ ą 🙂", "&#x0; \\U+0000 &amp; ]]>",
      "not UTF-8 \xFF\xC3",          std::string(500, 'W')};
  return labels;
}

ExperimentResults RichExperiment(const std::string& name) {
  std::vector<Arm> arms = {MadeUpArm("gelu", {0.50, 0.52, 0.51})};
  for (int i = 1; i <= 6; ++i) {
    arms.push_back(
        MadeUpArm(absl::StrCat("plain", i), {0.44 + 0.02 * i, 0.462 + 0.02 * i, 0.45 + 0.021 * i}));
  }
  arms.push_back(MadeUpGate("by_layer", 1.25, UELU_SCOPE_LAYER, {0.53, 0.54, 0.52}));
  arms.push_back(MadeUpGate("by_channel", 1.5, UELU_SCOPE_CHANNEL, {0.55, 0.54, 0.56}));
  for (const double width : {0.5, 1.0, 2.0}) {
    const double score = 0.53 - 0.03 * (width - 1) * (width - 1);
    arms.push_back(MadeUpGate(absl::StrCat("gate_", width), width, UELU_SCOPE_MODEL,
                              {score, score + 0.01, score - 0.004}));
    arms.back().sweep = "gate";
    arms.back().sweep_parameter = "width";
  }
  return MadeUpExperiment(name, std::move(arms));
}

std::int32_t ReporterTest::Report(const std::string& reporter,
                                  std::vector<ExperimentResults> experiments) {
  const UeluReporter& plugin = *LoadShippedPlugin(reporter).reporters[0];
  ReportRequest request{
      Settings::Defaults(detail::CopyList<Setting>(plugin.settings, plugin.setting_count)),
      std::move(experiments), study_dir, out.path(), search};
  for (const Value& value : settings.values) request.settings.Set(value);
  Loan loan;
  host.other_extensions = [&](const char* name) { return request.LendExtension(name, loan); };
  return plugin.report(plugin.self, request.Lend(loan), &host.abi);
}

std::string ReporterTest::Read(const std::string& name) const {
  return ReadFile(out / name).value_or("(absent)");
}

bool ReporterTest::Has(const std::string& name) const {
  return std::filesystem::exists(out / name);
}

std::string ReporterTest::CellOf(const std::string& name, std::size_t row,
                                 const std::string& column) const {
  const std::vector<std::string> lines = absl::StrSplit(Read(name), '\n');
  const std::vector<std::string> header = absl::StrSplit(lines.at(0), ',');
  const std::vector<std::string> cells = absl::StrSplit(lines.at(row), ',');
  return cells.at(std::ranges::find(header, column) - header.begin());
}

}  // namespace uelu::testing
