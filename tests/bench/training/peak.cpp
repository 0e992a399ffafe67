// Usage: peak THREADS
//
// Prints the machine's float32 GFLOP/s when its threads do nothing but multiply and add.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>

#include "sdk/train/backends/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/training/peak.cpp"
#include <hwy/foreach_target.h>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// Returns the operations done. There are enough independent sums to hide their latency.
double MultiplyAndAdd(float factor) {
  constexpr int kSums = 12;
  constexpr int kRounds = 20'000'000;
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = Splat(static_cast<float>(i));
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = hn::MulAdd(sum, Splat(factor), Splat(1));
  }
#pragma GCC unroll 12
  for (const Vector& sum : sums) hwy::PreventElision(Sum(sum));
  return 2.0 * kLanes * kSums * kRounds;
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {
namespace {

HWY_EXPORT(MultiplyAndAdd);

double BestRate(int threads) {
  train::Team team(threads);
  double best = 0;
  for (int trial = 0; trial < 20; ++trial) {
    double operations = 0;
    const auto start = std::chrono::steady_clock::now();
    team.Run([&](std::int64_t member) {
      const double done = HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(0.5F);
      if (member == 0) operations = done * threads;
    });
    best = std::max(
        best, operations /
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace
}  // namespace uelu::kernels

int main(int argc, char** argv) {
  std::cout << uelu::kernels::BestRate(argc > 1 ? std::stoi(argv[1]) : 1) / 1e9 << '\n';
}
#endif
