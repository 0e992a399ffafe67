// Limits how often the host repeats some work, such as a live report, while runs go on.
#ifndef UELU_HOST_EXECUTOR_PACER_HPP_
#define UELU_HOST_EXECUTOR_PACER_HPP_

#include <algorithm>

#include "host/terminal/meter.hpp"

namespace uelu::host {

// The work takes longer as the study grows, so it gets at most a twentieth of the time.
class Pacer {
 public:
  explicit Pacer(double least_seconds) : least_seconds_(least_seconds) {}

  bool IsDue() const { return Now() >= due_; }
  void Begin() { began_ = Now(); }
  void End() { due_ = Now() + std::max(least_seconds_, 20 * (Now() - began_)); }

 private:
  double least_seconds_;
  double began_ = 0;
  double due_ = 0;
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_PACER_HPP_
