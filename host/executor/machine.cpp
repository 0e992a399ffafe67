#include "host/executor/machine.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "sdk/base/files.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// 0 where the file is missing or sets no limit, which it writes as "max" or -1.
std::int64_t NumberIn(const fs::path& file, std::size_t word = 0) {
  const std::vector<std::string> words =
      absl::StrSplit(ReadFile(file).value_or(""), absl::ByAnyChar(" \n"));
  std::int64_t number = 0;
  if (word >= words.size() || !absl::SimpleAtoi(words[word], &number)) return 0;
  return std::max<std::int64_t>(number, 0);
}

void ApplyLimits(const fs::path& group, Machine& machine) {
  const auto limit_cores = [&](std::int64_t quota, std::int64_t period) {
    if (quota > 0 && period > 0)
      machine.cores = std::clamp<std::int64_t>(quota / period, 1, machine.cores);
  };
  limit_cores(NumberIn(group / "cpu.max"), NumberIn(group / "cpu.max", 1));
  limit_cores(NumberIn(group / "cpu.cfs_quota_us"), NumberIn(group / "cpu.cfs_period_us"));
  for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    const std::int64_t bytes = NumberIn(group / file);
    if (bytes > 0) machine.memory_bytes = std::min(machine.memory_bytes, bytes);
  }
}

constexpr std::size_t kMostGpus = 64;

std::vector<std::string> VisibleGpus() {
  std::vector<std::string> gpus;
  // A container may have /dev/nvidia3 alone, which CUDA then numbers 0.
  for (std::size_t node = 0; node < kMostGpus; ++node) {
    if (Exists(absl::StrCat("/dev/nvidia", node))) gpus.push_back(absl::StrCat(gpus.size()));
  }
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return gpus;
  gpus = absl::StrSplit(chosen, ',', absl::SkipWhitespace());
  gpus.erase(std::ranges::find(gpus, "-1"), gpus.end());
  return gpus;
}

std::int64_t ProcessLimit() {
  rlim_t least = RLIM_INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  }
  return least == RLIM_INFINITY ? 0 : static_cast<std::int64_t>(least);
}

// One job for each GPU. On the CPU, runs side by side get more done than threads within a run.
std::int64_t DefaultJobs(const Machine& machine, std::size_t gpus, std::int64_t threads) {
  constexpr std::int64_t kBytesPerJob = std::int64_t{2} << 30;
  if (gpus > 0) return gpus;
  const std::int64_t by_cores = machine.cores / std::max<std::int64_t>(threads, 1);
  return machine.memory_bytes == 0 ? by_cores
                                   : std::min(by_cores, machine.memory_bytes / kBytesPerJob);
}

}  // namespace

std::int64_t Machine::MemoryOfOne(std::int64_t jobs) const {
  const std::int64_t share = memory_bytes / jobs;
  return process_bytes > 0 && (share == 0 || process_bytes < share) ? process_bytes : share;
}

Machine WithinCgroups(Machine machine, const std::string& membership, const fs::path& mount) {
  for (const std::string_view line : absl::StrSplit(membership, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    fs::path group = mount / fields[1];
    ApplyLimits(group, machine);
    for (const fs::path& part : fs::path(fields[2]).relative_path())
      ApplyLimits(group /= part, machine);
  }
  return machine;
}

Machine WithGpus(Machine machine, const std::vector<std::size_t>& indices) {
  std::vector<std::string> kept;
  for (const std::size_t index : indices)
    kept.push_back(index < machine.gpus.size() ? machine.gpus[index] : absl::StrCat(index));
  machine.gpus = std::move(kept);
  return machine;
}

const std::string& ProcessorName() {
  static const std::string name = [] {
    std::ifstream about("/proc/cpuinfo");
    for (std::string line; std::getline(about, line);) {
      if (line.starts_with("model name"))
        return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
    }
    return std::string();
  }();
  return name;
}

Machine ThisMachine() {
  std::array<cpu_set_t, 8> allowed{};  // one holds only 1,024 processors
  const bool known = sched_getaffinity(0, sizeof(allowed), allowed.data()) == 0;
  const Machine whole{known ? CPU_COUNT_S(sizeof(allowed), allowed.data()) : 1,
                      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), VisibleGpus(),
                      ProcessLimit()};
  return WithinCgroups(whole, ReadFile("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup");
}

Allocation Allocate(const Machine& machine, const std::string& device, std::int64_t runs,
                    std::int64_t jobs, std::int64_t threads) {
  Allocation allocation;
  if (device == "auto" || device == "cuda") allocation.gpus = machine.gpus;
  if (jobs == 0) {
    const std::size_t least = device.starts_with("cuda") ? 1 : 0;
    jobs = DefaultJobs(machine, std::max(allocation.gpus.size(), least), threads);
  }
  allocation.jobs = std::max<std::int64_t>(1, std::min(jobs, runs));
  allocation.threads =
      threads != 0 ? threads : std::max<std::int64_t>(1, machine.cores / allocation.jobs);
  allocation.memory_bytes = machine.MemoryOfOne(allocation.jobs);
  return allocation;
}

}  // namespace uelu::host
