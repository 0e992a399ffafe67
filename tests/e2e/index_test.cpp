#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// The folder "lib" has an indexed copy of faulty.so, which crashes if it is loaded here.
class PluginIndex : public ToyTest {
 protected:
  void SetUp() override {
    dir.Write("lib/faulty.so", Read(BuildDir() / "tests/abi/faulty.so"));
    ASSERT_THAT(Host({"index", "lib", "--library", dir / "lib/faulty.so"}), Succeeds());
  }

  ProgramOutput Crashing(const std::string& command) const {
    return Shell("VARIANT=initialiser uelu-host " + command);
  }
  ProgramOutput List() const { return Crashing("list toy.toml --plugin-dir lib"); }
};

TEST_F(PluginIndex, SparesLoadingALibraryExceptToValidateIt) {
  EXPECT_THAT(List().out, HasSubstr("lib/faulty.so"));
  EXPECT_THAT(List().err, Not(HasSubstr("SIGABRT")));
  EXPECT_THAT(Crashing("validate lib/faulty.so"), ExitsWith(2, "SIGABRT"));
}

TEST_F(PluginIndex, ALibraryThatHasChangedIsLoadedAndNamed) {
  const std::filesystem::path library = dir / "lib/faulty.so";
  const auto built = last_write_time(library);
  last_write_time(library, built + std::chrono::seconds(1));
  EXPECT_THAT(List(), AllOf(ExitsWith(0, "faulty.so"), ExitsWith(0, "SIGABRT")));
  resize_file(library, file_size(library) / 2);
  last_write_time(library, built);
  EXPECT_THAT(List(), AllOf(ExitsWith(0, "faulty.so"), ExitsWith(0, "truncated")));
}

TEST_F(PluginIndex, ADamagedIndexIsPassedOver) {
  dir.Write("lib/index.cbor", Read("lib/index.cbor").substr(0, 40));
  EXPECT_THAT(List(), ExitsWith(0, "SIGABRT"));
}

}  // namespace
}  // namespace uelu::testing
