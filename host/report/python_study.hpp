// Reading a folder of the Python study, which has CSVs and no run folders.
#ifndef UELU_HOST_REPORT_PYTHON_STUDY_HPP_
#define UELU_HOST_REPORT_PYTHON_STUDY_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <string>
#include <uelu/formula.hpp>
#include <vector>

#include "host/store/study.hpp"

namespace uelu::host {

// By the name of the plugin.
using Formulas = std::map<std::string, Formula>;

struct PythonStudy {
  Study study{};
  std::vector<std::string> warnings{};  // of absent files, and of runs that nothing asked for
};

// An experiment is a subfolder with any of the Python study's CSVs. NotFound if there is none.
// An arm whose plugin is not in `formulas` has its parameters, but no expression to draw.
absl::StatusOr<PythonStudy> ReadPythonStudy(const std::filesystem::path& root,
                                            const Formulas& formulas);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_PYTHON_STUDY_HPP_
