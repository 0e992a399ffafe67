#include "sdk/formula/emit/cuda_source.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/substitute.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <uelu/scalar.hpp>

#include "sdk/formula/emit/cuda/activation.cu.hpp"
#include "sdk/formula/emit/cuda/arguments.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::formula {
namespace {

static_assert(cuda::kParameterSlots == kMaxParameters);

// cuda/prelude.cuh declares and describes these functions.
constexpr std::string_view kCudaFunctions = R"(
// f = $0
namespace uelu::cuda {

__device__ inline void activate(const FormulaArguments& formula, Range rows, Int64 columns,
                                Inputs in, Matrix y) {
$1}

__device__ inline void differentiate(const FormulaArguments& formula, Range rows, Int64 columns,
                                     Inputs in, Matrix by_y, Inputs by, Matrix reductions) {
$2}

}  // namespace uelu::cuda
)";

constexpr std::string_view kEachRow = "for (Int64 row : warp_rows(rows)) {\n";
constexpr std::string_view kEachColumn = "    for (Int64 column : lane_columns(columns)) {\n";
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

// A node of a small graph with no parameters, as one expression of `input`.
std::string Inlined(std::span<const UeluNode> nodes, std::uint32_t id, const std::string& input) {
  const UeluNode& node = nodes[id];
  if (node.op == UELU_OP_INPUT) return input;
  if (node.op == UELU_OP_CONSTANT) return CudaNumber(node.constant);
  std::array<std::string, 3> x;
  std::ranges::transform(OperandsOf(node), x.begin(),
                         [&](std::uint32_t i) { return Inlined(nodes, i, input); });
  return "(" + absl::Substitute(CudaPattern(*FindOperation(node.op)), x[0], x[1], x[2]) + ")";
}

bool IsByChannel(const Parameter& parameter) {
  return parameter.kind == UELU_PARAMETER_TRAINABLE && parameter.scope == UELU_SCOPE_CHANNEL;
}

// Writes the bodies of the two functions. Node 7 of the graph becomes the variable v7. Each
// reduction gets its own loop over the row, which computes the reduction's operand again.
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
    return absl::StrCat(Constants(roots), "  ", kEachRow, Reduce(roots), kEachColumn,
                        Varying(roots), "      y(row, column) = v", graph_.value,
                        ";\n    }\n  }\n");
  }

  // A thread works down one column at a time, so that its sums stay in registers.
  std::string Backward() const {
    const Nodes roots = graph_.Slopes();
    const std::string factor = graph_.reads_upstream ? "" : "by_y(row, column) * ";
    std::string start, column_start, each, column_end, end, store, load;
    for (int input = 0; input < (graph_.by_second_input ? 2 : 1); ++input) {
      absl::SubstituteAndAppend(&column_start, "    float bias$0 = 0.0f;\n", input);
      absl::SubstituteAndAppend(&each, "      bias$0 += by.$1(row, column) = $2v$3;\n", input,
                                kInputNames.at(input), factor, roots[input]);
      absl::SubstituteAndAppend(&column_end,
                                "    add_to(formula.by_$0_bias, bias$1, column, columns);\n",
                                kInputNames.at(input), input);
    }
    for (std::size_t i = 0; i < graph_.by_parameter.size(); ++i) {
      const std::optional<std::uint32_t> slope = graph_.by_parameter[i];
      if (!slope) continue;
      const bool by_channel = IsByChannel(formula_.parameters[i]);
      const std::optional<Derivatives> map = ValueFromWeight(formula_.parameters[i]);
      const std::string chain = map ? " * " + Inlined(map->nodes, map->by_input, WeightOf(i)) : "";
      absl::SubstituteAndAppend(by_channel ? &column_start : &start, "$0  float sum$1 = 0.0f;\n",
                                by_channel ? "  " : "", i);
      absl::SubstituteAndAppend(&each, "      sum$0 += $1v$2$3;\n", i, factor, *slope,
                                by_channel ? chain : "");
      if (by_channel) {
        absl::SubstituteAndAppend(
            &column_end, "    add_to(formula.by_weight[$0], sum$0, column, columns);\n", i);
      } else {
        absl::SubstituteAndAppend(
            &end, "  add_to(formula.by_weight[$0], warp_sum(sum$0)$1, lane(), 1);\n", i, chain);
      }
    }
    const Nodes reductions = Reductions(roots);
    for (std::size_t i = 0; i < reductions.size(); ++i) {
      absl::SubstituteAndAppend(&store, "    if (lane() == 0) reductions(row, $0) = v$1;\n", i,
                                reductions[i]);
      absl::SubstituteAndAppend(&load, "      const float v$0 = reductions(row, $1);\n",
                                reductions[i], i);
    }
    if (!store.empty())
      absl::StrAppend(&start, "  ", kEachRow, Reduce(roots), store, "  }\n  __syncthreads();\n");
    return absl::StrCat(Constants(roots), start,
                        "  for (Int64 column : padded_columns(columns)) {\n", column_start,
                        "    if (column < columns) ", kEachRow, load, Varying(roots), each,
                        "    }\n", column_end, "  }\n", end);
  }

  std::int64_t CountStoredReductions() const { return std::ssize(Reductions(graph_.Slopes())); }

 private:
  using Nodes = std::vector<std::uint32_t>;

  Nodes Reductions(const Nodes& roots) const {
    const std::vector<bool> needed = NeededBy(graph_.nodes, roots);
    Nodes reductions;
    for (std::uint32_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && IsReduction(graph_.nodes[i].op)) reductions.push_back(i);
    }
    return reductions;
  }

  std::string WeightOf(std::size_t parameter) const {
    return absl::Substitute("formula.weights[$0][$1]", parameter,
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
      if (parameter.kind != UELU_PARAMETER_TRAINABLE)
        return absl::StrCat("formula.values[", a, "]");
      const std::optional<Derivatives> map = ValueFromWeight(parameter);
      return map ? Inlined(map->nodes, map->value, WeightOf(a)) : WeightOf(a);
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

  // Defines the variables that the roots need for one element, given the row's reductions.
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
      absl::SubstituteAndAppend(&text, "    float v$0 = $1;\n$2$3", id,
                                largest ? "lowest()" : "0.0f", kEachColumn,
                                Varying({node.operands[0]}));
      absl::SubstituteAndAppend(
          &text, largest ? "      v$0 = greater(v$0, v$1);\n" : "      v$0 += v$1;\n", id,
          node.operands[0]);
      absl::SubstituteAndAppend(&text, "    }\n    v$0 = warp_$1(v$0)$2;\n", id,
                                largest ? "max" : "sum",
                                node.op == UELU_OP_MEAN ? " / columns" : "");
    }
    return text;
  }

  const Formula& formula_;
  Derivatives graph_;
  std::vector<bool> varies_;  // whether each node differs from one element to another
};

}  // namespace

CudaKernels CudaKernelsOf(const Formula& formula) {
  const CudaWriter writer(formula);
  const std::string functions =
      absl::Substitute(kCudaFunctions, ToText(formula), writer.Forward(), writer.Backward());
  return {functions, cuda::kActivationSource + functions, writer.CountStoredReductions()};
}

}  // namespace uelu::formula
