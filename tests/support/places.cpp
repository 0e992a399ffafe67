#include "tests/support/places.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::testing {

namespace fs = std::filesystem;

fs::path SourceDir() { return UELU_SOURCE_DIR; }
fs::path BuildDir() { return UELU_BUILD_DIR; }

fs::path ReferenceDir() {
  const char* folder = std::getenv("UELU_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

std::string OraclePython() {
  const char* python = std::getenv("UELU_TEST_PYTHON");
  return python == nullptr ? "" : python;
}

ScratchDir::ScratchDir() {
  std::string name = fs::temp_directory_path() / "uelu-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchDir::Write(const fs::path& name, std::string_view content) const {
  OrThrow(WriteFile(path_ / name, content));
  return path_ / name;
}

}  // namespace uelu::testing
