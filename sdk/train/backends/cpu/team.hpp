// A pool of threads, which all run each job together.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_TEAM_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_TEAM_HPP_

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace uelu::train {

// A step has only a few jobs, so the threads sleep between them. OpenMP's threads would spin, and
// take cores from other runs.
class Team {
 public:
  explicit Team(std::int64_t size);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  std::int64_t size() const { return static_cast<std::int64_t>(threads_.size()) + 1; }

  // Calls job(member) for every member at once; the caller is member 0. Rethrows what one throws.
  // Denormals count as zero meanwhile.
  void Run(const std::function<void(std::int64_t)>& job);

 private:
  void Close();
  void Serve(std::int64_t member);
  void Work(std::int64_t member);

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const std::function<void(std::int64_t)>* job_ = nullptr;
  std::int64_t round_ = 0;
  std::int64_t working_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

// Part `index` of `total` items cut into `parts` nearly equal ones.
struct Slice {
  Slice(std::int64_t total, std::int64_t parts, std::int64_t index)
      : first(total * index / parts), count(total * (index + 1) / parts - first) {}

  std::int64_t first;
  std::int64_t count;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_TEAM_HPP_
