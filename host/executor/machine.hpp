// What this process may really use, and how to share that between runs.
#ifndef UELU_HOST_EXECUTOR_MACHINE_HPP_
#define UELU_HOST_EXECUTOR_MACHINE_HPP_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace uelu::host {

struct Machine {
  std::int64_t cores = 1;
  std::int64_t memory_bytes = 0;    // 0 if unknown
  std::vector<std::string> gpus{};  // each as a value of CUDA_VISIBLE_DEVICES
  std::int64_t process_bytes = 0;   // each process's `ulimit -v` or `-d`; 0 for no limit

  // The memory that each of that many jobs may use; 0 if unknown.
  std::int64_t MemoryOfOne(std::int64_t jobs) const;
};

// The machine as limited by the CPU affinity, the cgroup's limits and CUDA_VISIBLE_DEVICES.
Machine ThisMachine();

// The machine with only the GPUs at those CUDA indices, which a plugin has reported that it can
// use. The device files alone can mislead: WSL has none, a cgroup may forbid some, and a card may
// be too old.
Machine WithGpus(Machine machine, const std::vector<std::size_t>& indices);

// Such as "AMD EPYC 9R14"; empty where Linux does not say.
const std::string& ProcessorName();

// Lowers `machine` to the limits of the cgroups, version 1 or 2, that `membership` lists in the
// form of /proc/self/cgroup, and of their ancestors under `mount`.
Machine WithinCgroups(Machine machine, const std::string& membership,
                      const std::filesystem::path& mount);

struct Allocation {
  std::int64_t jobs = 1;
  std::int64_t threads = 1;         // of each job
  std::int64_t memory_bytes = 0;    // of each job
  std::vector<std::string> gpus{};  // job k gets item k, cyclically; empty if none is assigned
};

// Shares the machine between jobs. `jobs` and `threads` are 0 where the user chose no number.
// `runs` counts the finished runs too, so that the same command always gives a run the same
// threads, and so the same rounding.
Allocation Allocate(const Machine& machine, const std::string& device, std::int64_t runs,
                    std::int64_t jobs, std::int64_t threads);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_MACHINE_HPP_
