// Small matrices for the kernels' tests. Every array is allocated at its exact size, so that
// AddressSanitizer sees a vector that overruns one.
#ifndef UELU_TESTS_SDK_TRAIN_BACKENDS_CPU_VALUES_HPP_
#define UELU_TESTS_SDK_TRAIN_BACKENDS_CPU_VALUES_HPP_

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "tests/support/instruction_sets.hpp"

namespace uelu::kernels {

using Index = std::int64_t;
using testing::ForEachInstructionSet;

// A matrix of values in [-1, 1]. They have few bits, so rounding to bf16 keeps them.
struct Values {
  Values(Index row_count, Index column_count, double pace = 0.61)
      : rows(row_count), columns(column_count), floats(rows * columns) {
    for (Index i = 0; i < rows * columns; ++i) {
      floats[i] = static_cast<float>(std::round(64 * std::sin(pace * (i + 1))) / 64);
    }
  }

  double operator()(Index row, Index column) const { return floats[row * columns + column]; }
  float* data() { return floats.data(); }
  Matrix view() { return {data(), rows, columns}; }
  // In bf16 this is a rounded copy, which Widen reads back.
  AnyMatrix view(Precision precision) {
    if (precision == Precision::kFloat32) return view();
    halves.resize(floats.size());
    const Bf16Matrix rounded{halves.data(), rows, columns};
    Copy(view(), rounded);
    return rounded;
  }
  const std::vector<float>& Widen() {
    Copy(Bf16Matrix{halves.data(), rows, columns}, view());
    return floats;
  }
  const std::vector<float>& Round() {
    view(Precision::kBf16);
    return Widen();
  }

  Index rows;
  Index columns;
  std::vector<float> floats;
  std::vector<Bf16> halves;
};

inline double SumOver(Index count, const std::function<double(Index)>& term) {
  double sum = 0;
  for (Index i = 0; i < count; ++i) sum += term(i);
  return sum;
}

inline void ExpectEach(const Values& actual, const std::function<double(Index, Index)>& expected,
                       double tolerance = 1e-5) {
  for (Index row = 0; row < actual.rows; ++row) {
    for (Index column = 0; column < actual.columns; ++column) {
      ASSERT_NEAR(actual(row, column), expected(row, column), tolerance)
          << "at " << row << ", " << column << " of " << actual.rows << " by " << actual.columns;
    }
  }
}

// Widths that are below, at and just past whole vectors.
inline void ForEachShape(const std::function<void(Index rows, Index columns)>& test) {
  ForEachInstructionSet([&] {
    for (const auto& [rows, columns] : {std::array{1, 1}, {3, 7}, {16, 16}, {17, 33}, {5, 259}}) {
      test(rows, columns);
    }
  });
}

}  // namespace uelu::kernels

#endif  // UELU_TESTS_SDK_TRAIN_BACKENDS_CPU_VALUES_HPP_
