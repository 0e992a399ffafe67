#include "tests/support/places.hpp"

#include <cstdlib>
#include <string>
#include <system_error>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::testing {

namespace fs = std::filesystem;

namespace {

fs::path PackOr(const char* folder) {
  const char* pack = std::getenv("UELU_TEST_PACK");
  return pack != nullptr ? pack : folder;
}

}  // namespace

fs::path SourceDir() { return PackOr(UELU_SOURCE_DIR); }
fs::path BuildDir() { return PackOr(UELU_BUILD_DIR); }

fs::path ReferenceDir() {
  const char* folder = std::getenv("UELU_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

std::string OraclePython() {
  const char* python = std::getenv("UELU_TEST_PYTHON");
  return python == nullptr ? "" : python;
}

ScratchDir::ScratchDir() : path_(OrThrow(MakeTemporaryFolder("test"))) {}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchDir::Write(const fs::path& name, std::string_view content) const {
  OrThrow(WriteFile(path_ / name, content));
  return path_ / name;
}

}  // namespace uelu::testing
