// What a formula's kernel costs on this machine.
#ifndef UELU_SDK_FORMULA_INSPECT_TIMING_HPP_
#define UELU_SDK_FORMULA_INSPECT_TIMING_HPP_

#include <cstdint>
#include <span>
#include <string>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// The inputs form rows of this many channels.
inline constexpr std::int64_t kTimingColumns = 512;

struct TimingOptions {
  std::int64_t elements = 64 * kTimingColumns;  // whole rows
  std::int64_t threads = 1;
  std::int64_t repeats = 51;
};

struct Quartiles {
  double lower = 0;
  double median = 0;
  double upper = 0;
};

// In nanoseconds for each element: of CPU time with one thread, and of elapsed time with more.
struct Cost {
  Quartiles forward;
  Quartiles backward;
  Quartiles total;
};

// The formulas take turns within each repeat, so that a change in the machine's speed affects them
// all equally. The inputs are standard normal.
std::vector<Cost> TimeKernels(std::span<const Formula> formulas, const TimingOptions& options);

// Such as "AVX2".
std::string InstructionSet();

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_TIMING_HPP_
