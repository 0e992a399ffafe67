// The arguments of the kernels in kernels/, for the host's compiler and for NVRTC.
// `by_x` is the loss's gradient with respect to x. Kernels that share a struct each use part of it.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_

#include "sdk/formula/emit/cuda/arguments.hpp"

namespace uelu::cuda {

// What a step leaves on the device for the host to read.
enum Reading { kLoss, kCorrect, kGradientNorm, kHalted, kReadings };
// The order of the optimisers' coefficients, as in optim/adamw.hpp and optim/muon.hpp.
enum AdamWCoefficient { kStepSize, kCorrection, kFirstKeep };
enum MuonCoefficient { kMuonRate, kMuonKeep };

// The limit on the blocks of a kernel that adds to the partial sums, which have a row for each
// block. It is about as many as an H100 can hold at once.
inline constexpr int kMostSummingBlocks = 512;

// A DropoutMask. Its counter and key change with each step, so they are read from the device.
struct Mask {
  Array<const int> counter_and_key;
  int threshold;
  float scale;
  unsigned spread, first_mix, second_mix;
};

struct DropoutArguments {
  Array<const Stored> x;
  Mask mask;
  Array<Stored> y;
};

struct SoftmaxArguments {
  Input scores;  // a row for each query
  float scale;
  int queries;  // of one head
  bool causal;
  Mask mask;
  Matrix log_sums;       // one for each row, from the forward pass for the backward
  Input by_weights;      // for the backward pass
  Array<Stored> result;  // the weights, or in the backward pass the scores' gradient
};

// A tensor of shape [samples, heads, positions, head size], of which only the last dimension need
// be contiguous.
template <typename T>
struct Heads {
  Array<T> array{};
  Int64 sample_stride = 0, head_stride = 0, position_stride = 0;
};

struct HeadsArguments {
  Array<const Stored> packed{};  // a row for each token: its queries, then its keys and values
  Heads<Stored> query{}, key{}, value{};
  Heads<const Stored> by_query{}, by_key{}, by_value{};
  Array<Stored> by_packed{};
  Input table{};       // Rotary::Table
  unsigned parts = 3;  // or 2, to leave the values where they are
  unsigned heads = 0, positions = 0;
  bool normalises = false;
  float epsilon = 0;
};

// With no bias it is RMSNorm. Without y there is no `sum`. The backward pass takes the sum as x.
struct NormArguments {
  Input x{};
  Array<const Stored> y{};
  Input weight{}, bias{};
  float epsilon = 0;
  Matrix sum{};
  Array<Stored> normed{};
  Matrix statistics{};  // each row's mean and inverse deviation
  Input by_sum{};
  Array<const Stored> by_normed{};
  Matrix by_x{};
  Array<Stored> by_y{};  // by_x again, if y has another type or order; or null
  Sums by_weight{}, by_bias{};
};

struct ColumnSumsArguments {
  Array<const Stored> x;
  Sums sums;
};

struct CrossEntropyArguments {
  Array<const Stored> logits;
  Array<const Int64> targets;  // a row with a negative target does not count
  float label_smoothing, gradient_scale;
  Array<Stored> by_logits;  // may be null
  Sums score;               // kLoss and kCorrect
};

struct GatherArguments {
  Sums sums;
  Array<const Int64> places;  // where each column of the sums belongs in `gradient`
  Matrix readings, gradient;
};

// What an update needs to know of the whole step.
struct Clipping {
  Input norm;      // of the gradient
  float max_norm;  // 0 for no clipping
  bool halts;      // whether a loss that is not finite stops this update and all later ones
  Matrix readings;
};

// Blueprint pads each weight to a multiple of this many values, so each aligned run of them belongs
// to one parameter group.
inline constexpr int kGroupedValues = 16;

struct AdamWArguments {
  Matrix weights, gradient, first_moments, second_moments;
  // For each kGroupedValues of the flat arrays: their group counted from 1, or 0 if another
  // optimiser has them.
  Array<const unsigned char> groups;
  Input coefficients;             // each AdamWCoefficient
  float first_rate, second_rate;  // 1 - beta
  float epsilon;
  Clipping clipping;
};

// For the matrices of one shape.
struct MuonArguments {
  Matrix weights{}, gradient{}, momenta{};  // flat
  Array<const Int64> offsets{};             // of each matrix in the flat arrays
  Matrix stacked{};
  Input coefficients{};     // each MuonCoefficient
  float momentum_rate = 0;  // 1 - momentum
  float rate_factor = 0;
  Clipping clipping{};
};

struct HistogramArguments {
  Input z, closed_below, open_above;  // as in RegionEdges
  int bins, bins_per_unit;
  Array<Int64> counts;  // the bins, then the closed inputs, then the open ones
};

// The narrow MLP's kernels hold this many rows in shared memory. Each row is followed by padding,
// so that neighbouring rows begin in different banks.
inline constexpr int kMlpRows = 32, kMlpRowPadding = 4;
// The most blocks of its backward kernel. At most two fit on a multiprocessor.
inline constexpr int kMostMlpBlocks = kMostSummingBlocks / 2;

// `up` is the first layer, or a gated MLP's two joined, and `down` is the last.
struct MlpArguments {
  Matrix x{};
  Input up_transposed{}, up_bias{}, down_transposed{}, down_bias{}, up{}, down{};
  Matrix y{}, by_y{};
  // For the products that give the weights' gradients: f(z, u), and the gradients of z and u.
  Matrix hidden{}, by_inputs{};
  Matrix by_x{};
  Sums by_down_bias{};
  FormulaArguments formula{};
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_ARGUMENTS_HPP_
