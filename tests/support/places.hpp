// Where tests find their files, and where they may write.
#ifndef UELU_TESTS_SUPPORT_PLACES_HPP_
#define UELU_TESTS_SUPPORT_PLACES_HPP_

#include <filesystem>
#include <string_view>

// Opens a test that needs ReferenceDir.
#define UELU_SKIP_WITHOUT_REFERENCE_DATA() \
  if (::uelu::testing::ReferenceDir().empty()) GTEST_SKIP() << "UELU_TEST_DATA is not set"

// Opens a test that needs OraclePython.
#define UELU_SKIP_WITHOUT_PYTHON() \
  if (::uelu::testing::OraclePython().empty()) GTEST_SKIP() << "UELU_TEST_PYTHON is not set"

namespace uelu::testing {

// In what tests/gpu/pack.sh makes, both are UELU_TEST_PACK.
std::filesystem::path SourceDir();
std::filesystem::path BuildDir();

// UELU_TEST_DATA: a folder with data/ and reference/, too large to commit. Empty if unset.
std::filesystem::path ReferenceDir();

// UELU_TEST_PYTHON: a Python with the packages of tests/oracle/environment.yml. Empty if unset.
std::string OraclePython();

// A new folder that goes when this does.
class ScratchDir {
 public:
  ScratchDir();
  ~ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  // Returns the file's path.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_PLACES_HPP_
