// The kernels' sources, each specialised by macros for a type and a row length before it is
// compiled. Those macros decide the order of the sums, so they depend on nothing else, and are the
// same on every GPU.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_SOURCES_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_SOURCES_HPP_

#include <c10/core/ScalarType.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "sdk/formula/emit/cuda_source.hpp"

namespace uelu::cuda {

// A kernel file with its macros. It does not own `file` or `functions`, and compares them by
// address.
struct Source {
  std::string Text() const;
  bool operator<(const Source& other) const { return Key() < other.Key(); }
  std::tuple<const void*, const void*, std::string_view> Key() const {
    return {file.data(), functions.data(), defines};
  }

  std::string defines;
  std::string_view file;
  std::string_view functions;  // a formula's, if the file calls them
  std::int64_t pack;           // the values that a thread loads at once
  std::int64_t teams;          // the rows that a block takes at once
};

struct MlpShape {
  std::int64_t width;
  std::int64_t hidden;
  bool gated;

  std::int64_t input_columns() const { return gated ? 2 * hidden : hidden; }
  // Whether the kernels of mlp.cu can take an MLP of this shape.
  bool IsNarrow() const;
};

// `type` is that of the kernel's Stored arrays: float32 or bf16.
Source ActivationSource(const formula::CudaKernels& formula, c10::ScalarType type,
                        std::int64_t columns);
Source MlpSource(const formula::CudaKernels& formula, const MlpShape& shape);
// `y_positions` is the rows in a sample if y is stored transposed, and otherwise 0.
// `normed_positions` is the same for the output.
Source NormSource(c10::ScalarType type, std::int64_t columns, std::int64_t y_positions,
                  std::int64_t normed_positions);
Source HeadsSource(c10::ScalarType type, std::int64_t head_size, bool rotates);
Source SoftmaxSource(c10::ScalarType type, std::int64_t keys);
Source DropoutSource(c10::ScalarType type, std::int64_t columns);
Source ColumnSumsSource(c10::ScalarType type, std::int64_t columns);
Source LossSource(c10::ScalarType type, std::int64_t classes);
// For ranges of `count` values, each of which starts at a multiple of gcd(count, 16).
Source OptimisersSource(std::int64_t count);
Source GatherSource();
Source HistogramSource();

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_SOURCES_HPP_
