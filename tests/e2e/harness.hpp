// Running uelu-host as a user would, in a folder of the test's own.
#ifndef UELU_TESTS_E2E_HARNESS_HPP_
#define UELU_TESTS_E2E_HARNESS_HPP_

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "sdk/base/process.hpp"
#include "tests/support/places.hpp"

namespace uelu {

inline void PrintTo(const ProgramOutput& output, std::ostream* stream) {
  *stream << output.exit.Describe() << "\nstdout: " << output.out << "\nstderr: " << output.err;
}

}  // namespace uelu

namespace uelu::testing {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more);

MATCHER(Succeeds, "") { return arg.exit.ok(); }

// It exits with that status, and standard error has the text.
MATCHER_P2(ExitsWith, code, text, "") {
  return arg.exit.code == code && arg.err.find(text) != std::string::npos;
}

// Runs the build's own uelu-host. Its data folder and mirror are local, so it never downloads.
class HostTest : public ::testing::Test {
 protected:
  Invocation HostInvocation(const Words& arguments) const;
  ProgramOutput Host(const Words& arguments) const;
  // Runs a script with `sh -e`, where `uelu-host` is the same host.
  ProgramOutput Shell(const std::string& script) const;
  // Adds `--executor slurm`, with a mock Slurm that accepts every job and starts none.
  ProgramOutput SubmitToMockSlurm(const Words& arguments) const;
  // Leaves it running, with its output going to the file `log`.
  Process StartHost(const Words& arguments, const std::string& log = "host.log") const;

  // Puts a short text in the data folder, in Tiny Shakespeare's place.
  void WriteMadeUpShakespeare() const;

  // These take paths relative to the test's folder. A missing file reads as empty.
  std::string Read(const std::filesystem::path& file) const;
  bool Has(const std::filesystem::path& path) const;
  // A column of a CSV file, with any quotes, from the rows whose `key`
  // has that value.
  Words Column(const std::string& file, const std::string& column, const std::string& key = "",
               const std::string& value = "") const;
  // Every file under `folder` by relative path, with its digest. Run records and logs, which hold
  // times, have none.
  std::map<std::string, std::string> Files(const std::filesystem::path& folder) const;
  // The status, tables and threads of every run in an output folder, without the times.
  std::string Metrics(const std::filesystem::path& root) const;

  ScratchDir dir;
  std::filesystem::path host = BuildDir() / "bin/uelu-host";
};

// Runs an installation that has the toy plugin and no LibTorch, and so starts in milliseconds.
// toy.toml has the experiment "first", relu and gelu, two seeds, and the output root "out".
class ToyTest : public HostTest {
 protected:
  ToyTest();

  // `uelu-host run toy.toml`, with one thread for each run.
  static Words RunToy(const Words& more = {});
};

// A bowl.toml that tunes the bowl plugin's `lr` and tests in sequence, with the output root "out".
// Against `gelu`, whose best rate is 1: `ahead` is far better at a rate of 2, `twin` is as good at
// 1, and `close` is a little worse at 0.5, which is the grid's edge.
std::string BowlProtocol();

// Whether `condition` comes true within a minute.
bool Eventually(const std::function<bool()>& condition);

std::vector<int> ChildrenOf(int pid);
bool IsAlive(int pid);

// The lines of a text, without the empty ones.
Words Lines(const std::string& text);

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_HARNESS_HPP_
