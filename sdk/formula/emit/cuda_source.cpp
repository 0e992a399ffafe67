#include "sdk/formula/emit/cuda_source.hpp"

#include <absl/strings/match.h>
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

// cuda/formula.cuh declares and describes these functions.
constexpr std::string_view kCudaFunctions = R"(
// f = $0
namespace uelu::cuda {

template <typename T>
__device__ inline void activate(const FormulaArguments& formula, Range rows, Int64 columns,
                                Inputs<T> in, Array<Stored> y) {
$1}

template <typename T>
__device__ inline void differentiate(const FormulaArguments& formula, Range rows, Int64 columns,
                                     Inputs<T> in, Array<T> by_y, Inputs<Stored> by,
                                     Matrix reductions) {
$2}

}  // namespace uelu::cuda
)";

constexpr std::string_view kEachRow = R"(  for (Int64 row : padded_rows(rows)) {
    const Range packs = pack_columns(row < rows.limit ? columns : 0);
)";

// $0 is a range, $1 the name of its index, $2 the loads of a pack's Operands, and $3 the work.
constexpr std::string_view kEachPack = R"(    pipelined($0, [&](Int64 $1) {
      return Operands{$2};
    }, [&](Int64 $1, const Operands& at) {
$3    });
)";

constexpr std::array kInputNames = {"z", "u"};

std::string CudaNumber(double value) {
  const auto rounded = static_cast<float>(value);
  if (!std::isfinite(rounded))
    return absl::StrFormat("__uint_as_float(0x%x)", std::bit_cast<std::uint32_t>(rounded));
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
    const std::string each =
        absl::StrCat(Varying(roots), "        results[i] = v", graph_.value, ";\n");
    return absl::StrCat(Constants(roots), kEachRow, Reduce(roots),
                        AlongRow(absl::StrCat("      float results[PACK];\n", EachValue(each),
                                              "      store(&y(row, column), results);\n")),
                        "  }\n");
  }

  // A thread works down one pack of columns at a time, so that its sums stay in registers.
  std::string Backward() const {
    const Nodes roots = graph_.Slopes();
    const std::string factor = graph_.reads_upstream ? "" : "at.by_y[i] * ";
    // The code before and after each level of the loops: the whole function, one pack of columns,
    // and one pack in one row. `each` is the code for a single value.
    std::string start, end, column_start, column_end, pack_start, pack_end, each;
    for (int input = 0; input < (graph_.by_second_input ? 2 : 1); ++input) {
      const char* name = kInputNames.at(input);
      absl::SubstituteAndAppend(&column_start, "    float $0_bias[PACK] = {};\n", name);
      absl::SubstituteAndAppend(&pack_start, "      float by_$0[PACK];\n", name);
      absl::SubstituteAndAppend(&each, "        by_$0[i] = $1v$2;\n", name, factor, roots[input]);
      absl::SubstituteAndAppend(
          &pack_end, "      accumulate($0_bias, store(&by.$0(row, column), by_$0));\n", name);
      absl::SubstituteAndAppend(
          &column_end, "    add_to(formula.by_$0_bias, $0_bias, column, columns);\n", name);
    }
    for (std::size_t i = 0; i < graph_.by_parameter.size(); ++i) {
      const std::optional<std::uint32_t> slope = graph_.by_parameter[i];
      if (!slope) continue;
      const std::optional<Derivatives> map = ValueFromWeight(formula_.parameters[i]);
      const std::string chain = map ? " * " + Inlined(map->nodes, map->by_input, WeightOf(i)) : "";
      if (IsByChannel(formula_.parameters[i])) {
        absl::SubstituteAndAppend(&column_start, "    float sum$0[PACK] = {};\n", i);
        absl::SubstituteAndAppend(&each, "        sum$0[i] += $1v$2$3;\n", i, factor, *slope,
                                  chain);
        absl::SubstituteAndAppend(
            &column_end, "    add_to(formula.by_weight[$0], sum$0, column, columns);\n", i);
      } else {
        absl::SubstituteAndAppend(&start, "  float sum$0 = 0.0f;\n", i);
        absl::SubstituteAndAppend(&each, "        sum$0 += $1v$2;\n", i, factor, *slope);
        absl::SubstituteAndAppend(&end, "  add_all_to(formula.by_weight[$0], sum$0$1, 0);\n", i,
                                  chain);
      }
    }
    const Nodes reductions = Reductions(roots);
    std::string keep;
    for (std::size_t i = 0; i < reductions.size(); ++i) {
      absl::SubstituteAndAppend(
          &keep, "    if (row < rows.limit && member() == 0) reductions(row, $0) = v$1;\n", i,
          reductions[i]);
      absl::SubstituteAndAppend(&pack_start, "      const float v$0 = reductions(row, $1);\n",
                                reductions[i], i);
    }
    if (!keep.empty())
      absl::StrAppend(&start, kEachRow, Reduce(roots), keep, "  }\n  __syncthreads();\n");
    return absl::StrCat(Constants(roots), start,
                        "  for (Int64 column : padded_columns(columns)) {\n", column_start,
                        EachPack("column < columns ? team_rows(rows) : Range{}", "row",
                                 pack_start + EachValue(Varying(roots) + each) + pack_end),
                        column_end, "  }\n", end);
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

  static std::string EachValue(const std::string& work) {
    return absl::StrCat("      EACH(i, PACK) {\n", work, "      }\n");
  }

  // A loop that loads the inputs and the channels' weights which `work` names, and then does it.
  std::string EachPack(std::string_view range, std::string_view index,
                       const std::string& work) const {
    const auto load = [&work](std::string_view name, std::string_view array) {
      return absl::StrContains(work, absl::StrCat("at.", name, "[i]"))
                 ? absl::StrCat("load(&", array, "(row, column))")
                 : "{}";
    };
    std::string weights;
    for (std::size_t i = 0; i < formula_.parameters.size(); ++i) {
      if (!IsByChannel(formula_.parameters[i]) || !absl::StrContains(work, WeightOf(i))) continue;
      absl::SubstituteAndAppend(
          &weights, "      const auto weight$0 = load(&formula.weights[$0][column]);\n", i);
    }
    return absl::Substitute(
        kEachPack, range, index,
        absl::StrCat(load("z", "in.z"), ", ", load("u", "in.u"), ", ", load("by_y", "by_y")),
        weights + work);
  }

  std::string AlongRow(const std::string& work) const { return EachPack("packs", "column", work); }

  std::string WeightOf(std::size_t parameter) const {
    return absl::Substitute(
        IsByChannel(formula_.parameters[parameter]) ? "weight$0[i]" : "formula.weights[$0][0]",
        parameter);
  }

  std::string Expression(const UeluNode& node) const {
    const auto [a, b, c] = node.operands;
    const auto variable = [](std::uint32_t id) { return absl::StrCat("v", id); };
    if (node.op == UELU_OP_INPUT)
      return absl::StrCat("at.", a == kUpstream ? "by_y" : kInputNames.at(a), "[i]");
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
      text.insert(0, Define(i, "        "));
    }
    return text;
  }

  std::string Reduce(const Nodes& roots) const {
    std::string text;
    for (const std::uint32_t id : Reductions(roots)) {
      const UeluNode& node = graph_.nodes[id];
      const bool largest = node.op == UELU_OP_AMAX;
      const std::string each = absl::Substitute(
          largest ? "$0        v$1 = greater(v$1, v$2);\n" : "$0        v$1 += v$2;\n",
          Varying({node.operands[0]}), id, node.operands[0]);
      absl::SubstituteAndAppend(&text, "    float v$0 = $1;\n$2    v$0 = team_$3(v$0)$4;\n", id,
                                largest ? "lowest()" : "0.0f", AlongRow(EachValue(each)),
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
