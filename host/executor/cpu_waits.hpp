// How long a run waits for a processor, which tells whether other work slowed it.
#ifndef UELU_HOST_EXECUTOR_CPU_WAITS_HPP_
#define UELU_HOST_EXECUTOR_CPU_WAITS_HPP_

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace uelu::host {

// Linux counts, for each thread, the time for which it was ready to run and had no processor.
class CpuWaits {
 public:
  // Reads those counts for every thread of a process and of its descendants. `process` is its
  // folder in /proc, and `now` is in seconds.
  void Sample(const std::filesystem::path& process, double now);

  // The share of the sampled time for which the most delayed thread waited. The others usually wait
  // for that one. Empty before the second sample, or if the kernel keeps no such counts.
  std::optional<double> Share() const;

 private:
  struct Waited {
    double at_first;  // in seconds, as the thread's first sample found it
    double at_last;
  };

  std::map<std::string, Waited> threads_;  // by id
  std::optional<double> first_sample_;
  double last_sample_ = 0;
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_CPU_WAITS_HPP_
