#include "sdk/train/backends/cuda/sources.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <numeric>

#include "sdk/train/backends/cuda/arguments.hpp"
#include "sdk/train/backends/cuda/kernels/column_sums.cu.hpp"
#include "sdk/train/backends/cuda/kernels/dropout.cu.hpp"
#include "sdk/train/backends/cuda/kernels/gather.cu.hpp"
#include "sdk/train/backends/cuda/kernels/heads.cu.hpp"
#include "sdk/train/backends/cuda/kernels/histogram.cu.hpp"
#include "sdk/train/backends/cuda/kernels/loss.cu.hpp"
#include "sdk/train/backends/cuda/kernels/mlp.cu.hpp"
#include "sdk/train/backends/cuda/kernels/norm.cu.hpp"
#include "sdk/train/backends/cuda/kernels/optimisers.cu.hpp"
#include "sdk/train/backends/cuda/kernels/softmax.cu.hpp"

namespace uelu::cuda {
namespace {

// Fewer threads than this in a team would leave their loads too scattered.
constexpr Int64 kSmallestTeam = 4;

// The most values, up to 16 bytes of them, that keep every row's packs aligned.
Int64 PackOf(c10::ScalarType type, Int64 columns) {
  return std::gcd(columns, static_cast<Int64>(16 / c10::elementSize(type)));
}

Int64 TurnsOf(Int64 packs, Int64 team) { return (packs + team - 1) / team; }

// The team size for a kernel that loops along a row: a warp, or fewer threads if a warp's would be
// idle for more than about an eighth of the time.
Int64 TeamToWalk(Int64 packs) {
  Int64 team = kLanes;
  while (team > kSmallestTeam && 7 * TurnsOf(packs, team) * team > 8 * packs) team /= 2;
  return team;
}

// The team size for a kernel that holds a row in registers: the smallest in which no thread holds
// more than `most_turns` packs.
Int64 TeamToHold(Int64 packs, Int64 most_turns, Int64 largest_team = kThreads) {
  Int64 team = kSmallestTeam;
  while (team < largest_team && TurnsOf(packs, team) > most_turns) team *= 2;
  return team;
}

Source Fitted(std::string_view file, c10::ScalarType type = c10::kFloat, Int64 pack = 1,
              Int64 team = kLanes,
              std::initializer_list<std::pair<std::string_view, Int64>> more = {}) {
  std::string defines = absl::StrCat(type == c10::kBFloat16 ? "#define STORES_BF16\n" : "",
                                     "#define PACK ", pack, "\n#define TEAM ", team, "\n");
  for (const auto& [name, value] : more)
    absl::StrAppend(&defines, "#define ", name, " ", value, "\n");
  return {defines, file, {}, pack, kThreads / team};
}

Source FittedToWalk(std::string_view file, c10::ScalarType type, Int64 columns) {
  const Int64 pack = PackOf(type, columns);
  return Fitted(file, type, pack, TeamToWalk(columns / pack));
}

}  // namespace

std::string Source::Text() const { return absl::StrCat(defines, file, functions); }

bool MlpShape::IsNarrow() const {
  // The shared memory that a kernel may declare on any GPU, less the prelude's scratch.
  constexpr std::int64_t kSharedFloats = 48 * 1024 / 4 - kThreads;
  const std::int64_t row = width + input_columns() + hidden + 3 * kMlpRowPadding;
  return width % kLanes == 0 && hidden % 4 == 0 && kMlpRows * row <= kSharedFloats;
}

Source ActivationSource(const formula::CudaKernels& formula, c10::ScalarType type,
                        std::int64_t columns) {
  Source source = FittedToWalk(formula.source, type, columns);
  // Left to itself, the compiler spills a reducing formula's registers to fit a third block.
  if (formula.reductions > 0) source.defines += "#define RESIDENT_BLOCKS 1\n";
  return source;
}

Source MlpSource(const formula::CudaKernels& formula, const MlpShape& shape) {
  // A formula that reduces needs more registers than two blocks on a multiprocessor would leave it.
  const Int64 resident_blocks = formula.reductions > 0 ? 1 : 2;
  Source source = Fitted(kMlpSource, c10::kFloat, 1, kLanes,
                         {{"WIDTH", shape.width},
                          {"HIDDEN", shape.hidden},
                          {"INPUTS", shape.input_columns()},
                          {"RESIDENT_BLOCKS", resident_blocks}});
  source.functions = formula.functions;
  return source;
}

// Most of this kernel's traffic is the float32 residual stream, so its packs are sized for float32
// in either precision.
Source NormSource(c10::ScalarType type, std::int64_t columns, std::int64_t y_positions,
                  std::int64_t normed_positions) {
  const Int64 positions = std::gcd(y_positions, normed_positions);
  const Int64 pack = PackOf(c10::kFloat, std::gcd(columns, positions));
  // A transposed pack runs down the rows of one tile, so a tile must have that many.
  const Int64 team = TeamToHold(columns / pack, 3, positions > 0 ? kThreads / pack : kThreads);
  return Fitted(
      kNormSource, type, pack, team,
      {{"COLUMNS", columns}, {"Y_POSITIONS", y_positions}, {"NORMED_POSITIONS", normed_positions}});
}

Source HeadsSource(c10::ScalarType type, std::int64_t head_size, bool rotates) {
  const Int64 halves = rotates ? 2 : 1;
  const Int64 columns = head_size / halves;
  const Int64 pack = PackOf(type, columns);
  return Fitted(kHeadsSource, type, pack, TeamToHold(columns / pack, 2 / halves),
                {{"COLUMNS", columns}, {"HALVES", halves}});
}

// The scores are float32 in either precision.
Source SoftmaxSource(c10::ScalarType type, std::int64_t keys) {
  const Int64 pack = PackOf(c10::kFloat, keys);
  return Fitted(kSoftmaxSource, type, pack, TeamToHold(keys / pack, 2), {{"COLUMNS", keys}});
}

Source DropoutSource(c10::ScalarType type, std::int64_t columns) {
  return Fitted(kDropoutSource, type, PackOf(type, columns));
}

Source ColumnSumsSource(c10::ScalarType type, std::int64_t columns) {
  return FittedToWalk(kColumnSumsSource, type, columns);
}

Source LossSource(c10::ScalarType type, std::int64_t classes) {
  // A thread has 128 registers, and can spare half of them for its logits.
  constexpr Int64 kMostHeld = 64 * kThreads;
  const Int64 columns = classes <= kMostHeld ? classes : kMostHeld / 2;
  const Int64 pack = PackOf(type, classes);
  return Fitted(kLossSource, type, pack, TeamToHold(columns / pack, std::min<Int64>(4, 16 / pack)),
                {{"COLUMNS", columns}, {"CLASSES", classes}});
}

Source OptimisersSource(std::int64_t count) {
  return Fitted(kOptimisersSource, c10::kFloat, PackOf(c10::kFloat, count));
}

Source GatherSource() { return Fitted(kGatherSource); }

Source HistogramSource() { return Fitted(kHistogramSource); }

}  // namespace uelu::cuda
