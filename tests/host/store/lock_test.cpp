#include "host/store/lock.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

class Locking : public ::testing::Test {
 protected:
  std::unique_ptr<Lock> Try() const { return OrThrow(Lock::Try(dir.path(), "a.lock")); }
  std::optional<std::string> Peek() const { return Lock::Peek(dir.path(), "a.lock"); }

  static pid_t InChild(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child != 0) return child;
    work();
    _exit(0);
  }

  testing::ScratchDir dir;
};

TEST_F(Locking, HasOneHolderAtATimeAndLeavesNothing) {
  std::unique_ptr<Lock> lock = Try();
  ASSERT_NE(lock, nullptr);
  EXPECT_EQ(Try(), nullptr);
  EXPECT_NE(OrThrow(Lock::Try(dir.path(), "b.lock")), nullptr);
  EXPECT_TRUE(lock->Refresh("step 7"));
  EXPECT_EQ(Peek(), "step 7");
  lock.reset();
  EXPECT_EQ(Peek(), std::nullopt);
  EXPECT_TRUE(fs::is_empty(dir.path()));
}

TEST_F(Locking, IsFreeAsSoonAsItsHolderIsKilled) {
  const pid_t holder = InChild([&] {
    const std::unique_ptr<Lock> lock = Try();
    raise(SIGSTOP);
  });
  waitpid(holder, nullptr, WUNTRACED);
  EXPECT_EQ(Try(), nullptr);
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  EXPECT_TRUE(Lock::HasTraces(dir.path(), "a.lock"));
  EXPECT_EQ(Peek(), std::nullopt);
  EXPECT_NE(Try(), nullptr);
}

TEST_F(Locking, OfAnotherMachineLastsUntilItsHolderFallsSilent) {
  const fs::path file = dir.Write("a.lock.elsewhere-1-1", "");
  const Lock theirs(file);
  EXPECT_EQ(Try(), nullptr);
  fs::last_write_time(file, fs::last_write_time(file) - kLockLifetime - std::chrono::seconds(1));
  EXPECT_NE(Try(), nullptr);
  EXPECT_FALSE(theirs.Refresh());
}

TEST_F(Locking, KeepsRacingProcessesFromLosingAnUpdate) {
  constexpr int kProcesses = 4;
  constexpr int kTurns = 25;
  const fs::path tally = dir.Write("tally", "");
  std::vector<pid_t> children(kProcesses);
  for (pid_t& child : children) {
    child = InChild([&] {
      for (int turn = 0; turn < kTurns; ++turn) {
        const std::unique_ptr<Lock> lock = OrThrow(Lock::Await(dir.path(), "a.lock"));
        OrThrow(WriteFile(tally, OrThrow(ReadFile(tally)) + "|"));
      }
    });
  }
  for (const pid_t child : children) waitpid(child, nullptr, 0);
  EXPECT_EQ(OrThrow(ReadFile(tally)).size(), kProcesses * kTurns);
}

TEST_F(Locking, NamesAFolderThatItCannotWriteIn) {
  EXPECT_THAT(Lock::Try(dir / "none", "a.lock"),
              testing::StatusIs(absl::StatusCode::kUnavailable, ::testing::HasSubstr("none")));
}

}  // namespace
}  // namespace uelu::host
