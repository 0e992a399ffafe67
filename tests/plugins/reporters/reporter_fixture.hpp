// Calls a shipped reporter through the ABI, into a scratch folder.
#ifndef UELU_TESTS_PLUGINS_REPORTERS_REPORTER_FIXTURE_HPP_
#define UELU_TESTS_PLUGINS_REPORTERS_REPORTER_FIXTURE_HPP_

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/plugins/reporters/made_up_study.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

// What could break or run something in LaTeX, gnuplot, HTML or a spreadsheet.
const std::vector<std::string>& AwkwardLabels();

// Twelve arms with a sweep and every scope, so that it has every kind of figure.
ExperimentResults RichExperiment(const std::string& name);

class ReporterTest : public ::testing::Test {
 protected:
  // The call's outcome.
  std::int32_t Report(const std::string& reporter, std::vector<ExperimentResults> experiments);

  std::string Read(const std::string& name) const;
  bool Has(const std::string& name) const;
  // The cell of a CSV file without quotes; `row` is from 1.
  std::string CellOf(const std::string& name, std::size_t row, const std::string& column) const;

  ScratchDir out;
  std::string study_dir = out.path();
  Settings settings{{Value::Bool("figures", false)}};
  std::optional<SearchResults> search;
  RecordingHost host;
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_REPORTERS_REPORTER_FIXTURE_HPP_
