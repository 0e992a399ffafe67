// The arguments of the kernels in layers.cu and mlp.cu, for the host's compiler and for NVRTC.
// `by_x` is the gradient of the loss by x. Two kernels that share a struct each use a part of it.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_

#include "sdk/formula/emit/cuda/arguments.hpp"

namespace uelu::cuda {

// What a step leaves on the device for the host to read.
enum Reading { kLoss, kCorrect, kGradientNorm, kHalted, kReadings };
// The order of AdamW's coefficients, as in optim/adamw.hpp.
enum AdamWCoefficient { kStepSize, kCorrection, kFirstKeep };

// A DropoutMask. Its counter and key change with each step, so they are read from the device.
struct Mask {
  Array<const int> counter_and_key;
  int threshold;
  float scale;
  unsigned spread, first_mix, second_mix;
};

struct DropoutArguments {
  Input x;
  Mask mask;
  Matrix y;
};

struct SoftmaxArguments {
  Input scores;  // a row for each query
  float scale;
  Int64 queries;  // of one head
  bool causal;
  Mask mask;
  Matrix log_sums;   // one for each row, from the forward pass for the backward
  Input by_weights;  // for the backward pass
  Matrix result;     // the weights, or in the backward pass the gradient by the scores
};

struct QkNormArguments {
  Input x;  // a row for each head's query, then for each key, then each value, position by position
  Input by_y;  // null in the forward pass
  Int64 heads;
  float epsilon;
  Matrix result;  // y, or in the backward pass the gradient by x
};

struct RotateArguments {
  Input x, table;  // a row of x is one position's query, key and value; `table` is Rotary::Table
  Int64 positions, head_size;
  float direction;  // 1, or -1 to rotate back
  Matrix y;
};

// With no bias it is RMSNorm. If x and y are null, `sum` already holds the input.
struct NormArguments {
  Input x{}, y{}, weight{}, bias{};
  // 0, or the rows in a sample if that array and its gradient are stored transposed.
  Int64 y_positions = 0, normed_positions = 0;
  float epsilon = 0;
  Matrix sum{}, normed{};
  Matrix statistics{};  // each row's mean and inverse deviation
  Input by_sum{}, by_normed{};
  Matrix by_x{}, by_y{};  // by_y is a transposed copy of by_x, or null
  Sums by_weight{}, by_bias{};
};

struct ColumnSumsArguments {
  Input x;
  Sums sums;
};

struct CrossEntropyArguments {
  Input logits;
  Array<const Int64> targets;  // a row with a negative target does not count
  float label_smoothing, gradient_scale;
  Matrix by_logits;  // may be null
  Sums score;        // kLoss and kCorrect
};

struct GatherArguments {
  Sums sums;
  Array<const Int64> places;  // where each column of the sums belongs in `gradient`
  Int64 blocks;
  Matrix readings, gradient;
};

struct AdamWArguments {
  Matrix weights, gradient, first_moments, second_moments;
  // For each value of the flat arrays, its group counted from 1, or 0 if another optimiser has it.
  Array<const unsigned char> groups;
  Input norm, coefficients;       // the gradient's norm, and each AdamWCoefficient
  float max_norm;                 // 0 for no clipping
  float first_rate, second_rate;  // 1 - beta
  float epsilon;
  bool halts;  // whether a loss that is not finite stops this update and all later ones
  Matrix readings;
};

struct HistogramArguments {
  Input z, closed_below, open_above;  // as in RegionEdges
  int bins, bins_per_unit;
  Array<Int64> counts;  // the bins, then the closed inputs, then the open ones
};

// The narrow MLP's kernels hold this many rows in shared memory. Each row is followed by padding,
// so that neighbouring rows begin in different banks.
inline constexpr int kMlpRows = 32, kMlpRowPadding = 4;

// `up` is the first layer, or a gated MLP's two joined, and `down` is the last.
struct MlpArguments {
  Matrix x{};
  Input up_transposed{}, up_bias{}, down_transposed{}, down_bias{}, up{}, down{};
  Matrix y{}, by_y{};
  // For the products that give the weights' gradients: f(z, u), and the gradients by z and u.
  Matrix hidden{}, by_inputs{};
  Matrix by_x{};
  Sums by_down_bias{};
  FormulaArguments formula{};
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_
