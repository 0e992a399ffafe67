#include "sdk/train/backends/cpu/team.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "sdk/train/backends/denormals.hpp"

namespace uelu::train {

Team::Team(std::int64_t size) {
  try {
    for (std::int64_t member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] { Serve(member); });
    }
  } catch (const std::exception& error) {
    Close();  // or joining the threads that did start would block for ever
    throw std::runtime_error("cannot start thread " + std::to_string(this->size() + 1) + " of " +
                             std::to_string(size) + " (" + error.what() +
                             "); lower --threads, or raise `ulimit -v` or `ulimit -u`");
  }
}

Team::~Team() { Close(); }

void Team::Close() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  started_.notify_all();
}

void Team::Run(const std::function<void(std::int64_t)>& job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  working_ = size();
  ++round_;
  lock.unlock();
  started_.notify_all();
  Work(0);
  lock.lock();
  finished_.wait(lock, [this] { return working_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::Serve(std::int64_t member) {
  for (std::int64_t done = 0;; ++done) {
    std::unique_lock lock(mutex_);
    started_.wait(lock, [&] { return closing_ || round_ > done; });
    if (closing_) return;
    lock.unlock();
    Work(member);
  }
}

void Team::Work(std::int64_t member) {
  std::exception_ptr failure;
  try {
    [[maybe_unused]] const DenormalsAsZero fast;
    (*job_)(member);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (failure) failure_ = failure;
  if (--working_ == 0) finished_.notify_one();
}

}  // namespace uelu::train
