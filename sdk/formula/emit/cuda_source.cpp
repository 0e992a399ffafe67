#include "sdk/formula/emit/cuda_source.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/substitute.h>

#include <bit>
#include <cmath>
#include <map>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

constexpr std::string_view kCudaPrelude = R"cuda(struct Arguments {
  float* array[$0];
  long long rows, columns, sums_of_a_block;
  long long integer[4];
  float number[4];
};

#define WARPS $1
#define KERNEL extern "C" __global__ __launch_bounds__(WARPS * 32) void
#define WARP (threadIdx.x / 32)
#define LANE (threadIdx.x % 32)
#define LOWEST __int_as_float(0xff800000)

// A block has a run of rows, which its warps take in turn. A warp's lanes take the columns.
#define FIRST_ROW (a.rows * blockIdx.x / gridDim.x)
#define END_ROW (a.rows * (blockIdx.x + 1) / gridDim.x)
#define EACH_ROW_IN(from, to) for (long long row = (from) + WARP, end = (to); row < end; row += WARPS)
#define EACH_ROW EACH_ROW_IN(FIRST_ROW, END_ROW)
#define EACH_COLUMN for (long long column = LANE; column < a.columns; column += 32)
// The same, but every lane takes every turn, even with a column past the last.
#define EACH_COLUMN_TOGETHER for (long long column = LANE; column - LANE < a.columns; column += 32)
#define AT (row * a.columns + column)

// Unlike fminf and fmaxf, these keep a NaN.
__device__ inline float lesser(float a, float b) { return a < b || a != a ? a : b; }
__device__ inline float greater(float a, float b) { return a > b || a != a ? a : b; }
__device__ inline float sigmoid(float a) { return 1.0f / (1.0f + expf(-a)); }
__device__ inline float softplus(float a) { return greater(a, 0.0f) + log1pf(expf(-fabsf(a))); }

// Each sum has a fixed order, so a result repeats.
__device__ inline float warp_sum(float a) {
  for (int lane = 16; lane > 0; lane /= 2) a += __shfl_xor_sync(0xffffffff, a, lane);
  return a;
}

__device__ inline float warp_max(float a) {
  for (int lane = 16; lane > 0; lane /= 2) a = greater(a, __shfl_xor_sync(0xffffffff, a, lane));
  return a;
}

// Adds the warps' parts to this block's own row of `sums`, which a later kernel adds to the other
// blocks'. The whole block must call it.
__device__ inline void add_up(const Arguments& a, float part, float* sums, long long column,
                              long long columns) {
  __shared__ float parts[WARPS][32];
  if (sums == nullptr) return;
  parts[WARP][LANE] = part;
  __syncthreads();
  if (WARP == 0 && column < columns) {
    float total = 0.0f;
    for (int warp = 0; warp < WARPS; ++warp) total += parts[warp][LANE];
    // No other thread adds there. Unlike +=, this does not wait for the old value.
    atomicAdd(&sums[blockIdx.x * a.sums_of_a_block + column], total);
  }
  __syncthreads();
}
)cuda";

constexpr std::string_view kCudaFunctions = R"cuda(
// f = $0
//
// Parameter i is VALUE(i) or, if it is trainable, follows from WEIGHT(i).
#define VALUE(i) a.array[3][i]
#define WEIGHT(i) a.array[$1 + 2 * i]
#define SUMS(i) a.array[$1 + 2 * i + 1]

struct Matrix {
  __device__ float& operator()(long long row, long long column) const {
    return values[row * stride + column];
  }
  float* values;
  long long stride;
};

// The rows from `first` to `end` of the activation's inputs, or of their gradients.
struct Inputs {
  long long first, end;
  Matrix z, u;
};

__device__ inline void activate(const Arguments& a, Inputs in, Matrix y) {
$2}

// The gradients may overwrite the inputs. `kept` is room for each row's REDUCTIONS. The sums for the
// biases of z and u, if they have any, are array[7] and [8]. The whole block must call it.
#define REDUCTIONS $4
__device__ inline void differentiate(const Arguments& a, Inputs in, Matrix by_y, Inputs by,
                                     float* kept) {
$3}
)cuda";

constexpr std::string_view kCudaKernels = R"cuda(
// integer[0] is the distance between two rows of z, of u, and of their gradients.
#define OF_BLOCK(z, u) {FIRST_ROW, END_ROW, {a.array[z], a.integer[0]}, {a.array[u], a.integer[0]}}

// array: z, u, y
KERNEL forward(const Arguments a) { activate(a, OF_BLOCK(0, 1), {a.array[2], a.columns}); }

// array: z, u, the gradient by y; from [4], the gradients by z and u, and room for the reductions
KERNEL backward(const Arguments a) {
  differentiate(a, OF_BLOCK(0, 1), {a.array[2], a.columns}, OF_BLOCK(4, 5), a.array[6]);
}
)cuda";

constexpr std::string_view kEachRow = "EACH_ROW_IN(in.first, in.end) {\n";
constexpr std::array kInputNames = {"z", "u"};

std::string CudaNumber(double value) {
  const auto rounded = static_cast<float>(value);
  if (!std::isfinite(rounded))
    return absl::StrFormat("__int_as_float(0x%x)", std::bit_cast<std::uint32_t>(rounded));
  return absl::StrFormat("%#.9gf", rounded);
}

// $0, $1 and $2 are the operands. The other functions have C's names.
std::string CudaPattern(const Operation& operation) {
  static const std::map<std::uint32_t, std::string> kPatterns = {
      {UELU_OP_NEGATE, "-$0"},
      {UELU_OP_WHERE, "$0 != 0.0f ? $1 : $2"},
      {UELU_OP_MIN, "lesser($0, $1)"},
      {UELU_OP_MAX, "greater($0, $1)"},
      {UELU_OP_CLAMP, "lesser(greater($0, $1), $2)"},
      {UELU_OP_ABS, "fabsf($0)"},
      {UELU_OP_POW, "powf($0, $1)"},
      {UELU_OP_NORMAL_CDF, "0.5f * erfcf(-0.707106781f * $0)"},
      {UELU_OP_SIGMOID, "sigmoid($0)"},
      {UELU_OP_SOFTPLUS, "softplus($0)"}};
  if (kPatterns.contains(operation.op)) return kPatterns.at(operation.op);
  return operation.arity == 1 ? absl::StrCat(operation.spelling, "f($0)")
                              : absl::StrCat("$0 ", operation.spelling, " $1");
}

bool IsByChannel(const Parameter& parameter) {
  return parameter.kind == UELU_PARAMETER_TRAINABLE && parameter.scope == UELU_SCOPE_CHANNEL;
}

// Node i is the variable vI. Each reduction has a loop over the row to itself, and what that needs
// of a channel is computed again there.
class CudaWriter {
 public:
  explicit CudaWriter(const Formula& formula) : formula_(formula), graph_(Differentiate(formula)) {
    for (const UeluNode& node : graph_.nodes) {
      bool varies =
          node.op == UELU_OP_INPUT || IsReduction(node.op) ||
          (node.op == UELU_OP_PARAMETER && IsByChannel(formula.parameters[node.operands[0]]));
      for (const std::uint32_t operand : OperandsOf(node)) varies = varies || varies_[operand];
      varies_.push_back(varies);
    }
  }

  std::string Forward() const {
    const Nodes roots = {graph_.value};
    return absl::StrCat(Constants(roots), "  ", kEachRow, Reduce(roots), "    EACH_COLUMN {\n",
                        Varying(roots), "      y(row, column) = v", graph_.value,
                        ";\n    }\n  }\n");
  }

  // A thread keeps to one column at a time, so that its sums stay in registers.
  std::string Backward() const {
    const Nodes roots = Slopes();
    const std::string factor = graph_.reads_upstream ? "" : "by_y(row, column) * ";
    std::string start, column_start, each, column_end, end, keep, recall;
    for (int input = 0; input < (graph_.by_second_input ? 2 : 1); ++input) {
      absl::SubstituteAndAppend(&column_start, "    float bias$0 = 0.0f;\n", input);
      absl::SubstituteAndAppend(&each, "      bias$0 += by.$1(row, column) = $2v$3;\n", input,
                                kInputNames.at(input), factor, roots[input]);
      absl::SubstituteAndAppend(&column_end,
                                "    add_up(a, bias$0, a.array[$1], column, a.columns);\n", input,
                                7 + input);
    }
    for (std::size_t i = 0; i < graph_.by_parameter.size(); ++i) {
      const std::optional<std::uint32_t> slope = graph_.by_parameter[i];
      if (!slope) continue;
      const bool by_channel = IsByChannel(formula_.parameters[i]);
      const std::string chain =
          formula_.parameters[i].lower_bound ? absl::StrCat(" * sigmoid(", WeightOf(i), ")") : "";
      absl::SubstituteAndAppend(by_channel ? &column_start : &start, "$0  float sum$1 = 0.0f;\n",
                                by_channel ? "  " : "", i);
      absl::SubstituteAndAppend(&each, "      sum$0 += $1v$2$3;\n", i, factor, *slope,
                                by_channel ? chain : "");
      if (by_channel) {
        absl::SubstituteAndAppend(&column_end,
                                  "    add_up(a, sum$0, SUMS($0), column, a.columns);\n", i);
      } else {
        absl::SubstituteAndAppend(&end, "  add_up(a, warp_sum(sum$0)$1, SUMS($0), LANE, 1);\n", i,
                                  chain);
      }
    }
    const Nodes reductions = Reductions(roots);
    for (std::size_t i = 0; i < reductions.size(); ++i) {
      const std::string place = absl::Substitute("kept[row * $0 + $1]", reductions.size(), i);
      absl::SubstituteAndAppend(&keep, "    if (LANE == 0) $0 = v$1;\n", place, reductions[i]);
      absl::SubstituteAndAppend(&recall, "      const float v$0 = $1;\n", reductions[i], place);
    }
    if (!keep.empty())
      absl::StrAppend(&start, "  ", kEachRow, Reduce(roots), keep, "  }\n  __syncthreads();\n");
    return absl::StrCat(Constants(roots), start, "  EACH_COLUMN_TOGETHER {\n", column_start,
                        "    if (column < a.columns) ", kEachRow, recall, Varying(roots), each,
                        "    }\n", column_end, "  }\n", end);
  }

  std::int64_t CountKeptReductions() const { return std::ssize(Reductions(Slopes())); }

 private:
  using Nodes = std::vector<std::uint32_t>;

  // By z, by u, and by the trainable parameters.
  Nodes Slopes() const {
    Nodes slopes = {graph_.by_input};
    if (graph_.by_second_input) slopes.push_back(*graph_.by_second_input);
    for (const std::optional<std::uint32_t>& slope : graph_.by_parameter) {
      if (slope) slopes.push_back(*slope);
    }
    return slopes;
  }

  Nodes Reductions(const Nodes& roots) const {
    const std::vector<bool> needed = NeededBy(graph_.nodes, roots);
    Nodes reductions;
    for (std::uint32_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && IsReduction(graph_.nodes[i].op)) reductions.push_back(i);
    }
    return reductions;
  }

  std::string WeightOf(std::size_t parameter) const {
    return absl::Substitute("WEIGHT($0)[$1]", parameter,
                            IsByChannel(formula_.parameters[parameter]) ? "column" : "0");
  }

  std::string Expression(const UeluNode& node) const {
    const auto [a, b, c] = node.operands;
    const auto variable = [](std::uint32_t id) { return absl::StrCat("v", id); };
    if (node.op == UELU_OP_INPUT) {
      return a == kUpstream ? "by_y(row, column)"
                            : absl::StrCat("in.", kInputNames.at(a), "(row, column)");
    }
    if (node.op == UELU_OP_CONSTANT) return CudaNumber(node.constant);
    if (node.op == UELU_OP_PARAMETER) {
      const Parameter& parameter = formula_.parameters[a];
      if (parameter.kind != UELU_PARAMETER_TRAINABLE) return absl::StrCat("VALUE(", a, ")");
      return parameter.lower_bound ? absl::StrCat(CudaNumber(*parameter.lower_bound),
                                                  " + softplus(", WeightOf(a), ")")
                                   : WeightOf(a);
    }
    if (node.op == UELU_OP_POW && graph_.nodes[b].op == UELU_OP_CONSTANT) {
      if (graph_.nodes[b].constant == 2) return absl::Substitute("$0 * $0", variable(a));
      if (graph_.nodes[b].constant == 3) return absl::Substitute("$0 * $0 * $0", variable(a));
    }
    return absl::Substitute(CudaPattern(*FindOperation(node.op)), variable(a), variable(b),
                            variable(c));
  }

  std::string Define(std::uint32_t id, std::string_view indent) const {
    return absl::StrCat(indent, "const float v", id, " = ", Expression(graph_.nodes[id]), ";\n");
  }

  std::string Constants(const Nodes& roots) const {
    const std::vector<bool> needed = NeededBy(graph_.nodes, roots);
    std::string text;
    for (std::uint32_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && !varies_[i]) text += Define(i, "  ");
    }
    return text;
  }

  // What the roots need of one element, once the reductions are known.
  std::string Varying(const Nodes& roots) const {
    std::vector<bool> needed(graph_.nodes.size());
    for (const std::uint32_t root : roots) needed[root] = true;
    std::string text;
    for (auto i = static_cast<std::uint32_t>(needed.size()); i-- > 0;) {
      if (!needed[i] || !varies_[i] || IsReduction(graph_.nodes[i].op)) continue;
      for (const std::uint32_t operand : OperandsOf(graph_.nodes[i])) needed[operand] = true;
      text.insert(0, Define(i, "      "));
    }
    return text;
  }

  std::string Reduce(const Nodes& roots) const {
    std::string text;
    for (const std::uint32_t id : Reductions(roots)) {
      const UeluNode& node = graph_.nodes[id];
      const bool largest = node.op == UELU_OP_AMAX;
      absl::SubstituteAndAppend(&text, "    float v$0 = $1;\n    EACH_COLUMN {\n$2", id,
                                largest ? "LOWEST" : "0.0f", Varying({node.operands[0]}));
      absl::SubstituteAndAppend(
          &text, largest ? "      v$0 = greater(v$0, v$1);\n" : "      v$0 += v$1;\n", id,
          node.operands[0]);
      absl::SubstituteAndAppend(&text, "    }\n    v$0 = warp_$1(v$0)$2;\n", id,
                                largest ? "max" : "sum",
                                node.op == UELU_OP_MEAN ? " / a.columns" : "");
    }
    return text;
  }

  const Formula& formula_;
  Derivatives graph_;
  std::vector<bool> varies_;  // from one element to another
};

}  // namespace

std::string CudaPrelude() {
  return absl::Substitute(kCudaPrelude, CudaArguments().array.size(), kCudaWarps);
}

CudaKernels CudaKernelsOf(const Formula& formula) {
  const CudaWriter writer(formula);
  const std::int64_t reductions = writer.CountKeptReductions();
  const std::string functions =
      CudaPrelude() + absl::Substitute(kCudaFunctions, ToText(formula), kCudaLeadingArrays,
                                       writer.Forward(), writer.Backward(), reductions);
  return {functions, absl::StrCat(functions, kCudaKernels), reductions};
}

}  // namespace uelu::formula
