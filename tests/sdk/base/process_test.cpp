#include "sdk/base/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu {
namespace {

using ::testing::HasSubstr;
using testing::StatusIs;
using namespace std::chrono_literals;

TEST(Process, GivesTheOutputAndTheStatus) {
  const ProgramOutput output = OrThrow(RunProgram({"sh", {"-c", "echo a; echo b >&2; exit 3"}}));
  EXPECT_EQ(output.out, "a\n");
  EXPECT_EQ(output.err, "b\n");
  EXPECT_EQ(output.exit.Describe(), "exited with status 3");
  EXPECT_THAT(OrThrow(RunProgram({"sh", {"-c", "kill -TERM $$"}}, 1min)).exit.Describe(),
              HasSubstr("killed by SIGTERM"));
}

TEST(Process, RunsInItsOwnFolderAndEnvironment) {
  const testing::ScratchDir dir;
  dir.Write("here", "");
  const Invocation invocation{"sh",
                              {"-c", "ls; echo \"$ADDED ${HOME-unset}\""},
                              dir.path(),
                              {{"ADDED", "a=b c"}, {"HOME", std::nullopt}}};
  EXPECT_EQ(OrThrow(RunProgram(invocation)).out, "here\na=b c unset\n");
}

TEST(Process, InheritsNoOtherFile) {
  const int file = open("/dev/null", O_RDONLY);
  const std::string inherited = "/proc/self/fd/" + std::to_string(file);
  EXPECT_EQ(OrThrow(RunProgram({"test", {"-e", inherited}})).exit.code, 1);
  close(file);
}

TEST(Process, NamesAProgramThatCannotStart) {
  const auto missing = StatusIs(absl::StatusCode::kNotFound, HasSubstr("no-such-program"));
  EXPECT_THAT(RunProgram({"no-such-program"}), missing);
  EXPECT_THAT(RunProgram({"./no-such-program"}), missing);
}

TEST(Process, CanBeWaitedForAgainAndDiesWithItsOwner) {
  int pid = 0;
  {
    Process child = OrThrow(Process::Start({"sleep", {"600"}}));
    pid = child.pid();
    EXPECT_FALSE(child.WaitFor(0ms));
    EXPECT_FALSE(child.WaitFor(10ms));
    EXPECT_FALSE(child.WaitFor(10ms));
  }
  EXPECT_NE(kill(pid, 0), 0);
  EXPECT_THAT(RunProgram({"sleep", {"600"}}, 10ms),
              StatusIs(absl::StatusCode::kDeadlineExceeded, HasSubstr("within 0.01 s")));
}

TEST(Process, AShellLineKeepsEachWordAsItIs) {
  const std::string line = ShellLine({"printf", "[%s]", "it's $HOME", "", "a\nb;*"});
  EXPECT_EQ(OrThrow(RunProgram({"sh", {"-c", line}})).out, "[it's $HOME][][a\nb;*]");
}

}  // namespace
}  // namespace uelu
