// Reading a folder of the Python study, which has CSVs and no run folders. The rest of the host
// includes nothing else from this folder.
#ifndef UELU_HOST_IMPORT_PYTHON_STUDY_HPP_
#define UELU_HOST_IMPORT_PYTHON_STUDY_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "host/study/study.hpp"

namespace uelu::host {

struct ImportedStudy {
  StudyResults results{};
  std::vector<std::string> warnings{};  // about missing files, and runs that were not listed
};

// An experiment is a subfolder with any of the Python study's CSVs. NotFound if there is none.
absl::StatusOr<ImportedStudy> ImportPythonStudy(const std::filesystem::path& root);

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_PYTHON_STUDY_HPP_
