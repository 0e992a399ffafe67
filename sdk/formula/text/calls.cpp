#include "sdk/formula/text/calls.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <numbers>
#include <optional>
#include <uelu/scalar.hpp>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

using Exprs = std::vector<Expr>;

struct Function {
  std::size_t arity;
  Expr (*make)(const Exprs&);
};

// The functions that are not operations of the ABI, but are built from them.
const std::map<std::string, Function>& Functions() {
  using A = const Exprs&;
  static const std::map<std::string, Function> kFunctions = {
      {"sign", {1, [](A a) { return sign(a[0]); }}},
      {"square", {1, [](A a) { return square(a[0]); }}},
      {"rsqrt", {1, [](A a) { return rsqrt(a[0]); }}},
      {"erfc", {1, [](A a) { return erfc(a[0]); }}},
      {"sinh", {1, [](A a) { return sinh(a[0]); }}},
      {"cosh", {1, [](A a) { return cosh(a[0]); }}},
      {"asinh", {1, [](A a) { return asinh(a[0]); }}},
      {"softmax", {1, [](A a) { return softmax(a[0]); }}},
      {"log2", {1, [](A a) { return log(a[0]) / std::numbers::ln2; }}},
      {"log10", {1, [](A a) { return log(a[0]) / std::numbers::ln10; }}},
      {"reciprocal", {1, [](A a) { return 1 / a[0]; }}},
      {"neg", {1, [](A a) { return -a[0]; }}},
      {"add", {2, [](A a) { return a[0] + a[1]; }}},
      {"sub", {2, [](A a) { return a[0] - a[1]; }}},
      {"mul", {2, [](A a) { return a[0] * a[1]; }}},
      {"div", {2, [](A a) { return a[0] / a[1]; }}},
      {"greater", {2, [](A a) { return a[0] > a[1]; }}},
      {"greater_equal", {2, [](A a) { return a[0] >= a[1]; }}},
      {"less", {2, [](A a) { return a[0] < a[1]; }}},
      {"less_equal", {2, [](A a) { return a[0] <= a[1]; }}},
      {"logical_and", {2, [](A a) { return (a[0] != 0) * (a[1] != 0); }}},
      {"logical_or", {2, [](A a) { return max(a[0] != 0, a[1] != 0); }}},
      {"logical_not", {1, [](A a) { return a[0] == 0; }}},
      // At the bound the gradient goes to the input, as in PyTorch.
      {"clamp_min", {2, [](A a) { return max(a[1], a[0]); }}},
      {"clamp_max", {2, [](A a) { return min(a[1], a[0]); }}},
      {"zeros_like", {1, [](A) { return Expr(0); }}},
      {"ones_like", {1, [](A) { return Expr(1); }}},
      {"float", {1, [](A a) { return a[0]; }}},
  };
  return kFunctions;
}

// Other libraries' names for our functions, and for the parameters of activations.
std::string OurName(const std::string& name) {
  static const std::map<std::string, std::string> kNames = {
      {"ln", "log"},        {"clip", "clamp"},       {"maximum", "max"},
      {"minimum", "min"},   {"power", "pow"},        {"absolute", "abs"},
      {"fabs", "abs"},      {"arctan", "atan"},      {"arcsinh", "asinh"},
      {"expit", "sigmoid"}, {"ndtr", "normal_cdf"},  {"detach", "stop_gradient"},
      {"tensor", "float"},  {"a_min", "min"},        {"a_max", "max"},
      {"axis", "dim"},      {"keepdims", "keepdim"}, {"negative_slope", "slope"}};
  const auto found = kNames.find(name);
  return found == kNames.end() ? name : found->second;
}

absl::Status WrongCount(const Call& call, std::size_t wanted) {
  return Invalid(call.name, " takes ", wanted, wanted == 1 ? " argument" : " arguments", ", not ",
                 call.arguments.size());
}

// Python may give either bound of a clamp by keyword, or leave it out. This rewrites such a call
// with positional arguments, as clamp, clamp_min or clamp_max.
void ResolveClampBounds(Call& call) {
  if (call.arguments.empty() || call.arguments.size() > 3) return;
  if (!call.pasted && call.keywords.empty() && call.arguments.size() < 3) return;
  call.arguments.resize(3, "None");
  if (const std::optional<Argument> low = TakeKeyword(call, "min")) call.arguments[1] = *low;
  if (const std::optional<Argument> high = TakeKeyword(call, "max")) call.arguments[2] = *high;
  const bool no_low = IsWord(call.arguments[1], "None");
  if (!no_low && !IsWord(call.arguments[2], "None")) return;
  call.name = no_low ? "clamp_max" : "clamp_min";
  call.arguments.erase(call.arguments.begin() + (no_low ? 1 : 2));
}

// Removes a reduction's axis argument, which must be -1. A call in Python's spelling must give one,
// since without it Python reduces over the whole batch.
absl::Status TakeChannelAxis(Call& call) {
  TakeKeyword(call, "keepdim");
  if (call.arguments.size() == 3 && IsWord(call.arguments[2], "True")) call.arguments.pop_back();
  std::optional<Argument> axis = TakeKeyword(call, "dim");
  if (!axis && call.arguments.size() == 2) {
    axis = call.arguments.back();
    call.arguments.pop_back();
  }
  if (axis ? IsNumber(*axis, -1) : !call.pasted) return absl::OkStatus();
  return Invalid(call.name, " can only be over the channels; write dim=-1");
}

absl::Status ResolvePythonArguments(Call& call) {
  TakeKeyword(call, "inplace");
  const std::string name = OurName(call.name);
  if (call.pasted && (call.name == "max" || call.name == "min") &&
      (call.has_bare_number || call.arguments.size() != 2)) {
    return Invalid("in Python this ", call.name, " is over an axis; write ",
                   call.name == "max" ? "amax(z, dim=-1)" : "-amax(-z, dim=-1)", " for that, or ",
                   call.name, "imum(a, b) for one of two values");
  }
  if (name == "clamp") ResolveClampBounds(call);
  if (name == "mean" || name == "amax" || name == "sum" || name == "softmax")
    return TakeChannelAxis(call);
  if (name != "gelu") return absl::OkStatus();
  const Argument form = TakeKeyword(call, "approximate").value_or("none");
  if (IsWord(form, "tanh")) call.name = "gelu_tanh";
  if (IsWord(form, "tanh") || IsWord(form, "none")) return absl::OkStatus();
  return Invalid("approximate must be \"tanh\" or \"none\"");
}

const Operation* OperationNamed(std::string_view name) {
  for (const Operation& operation : Operations()) {
    if (operation.precedence == Precedence::kCall && operation.spelling == name) return &operation;
  }
  return nullptr;
}

// Ignores case and underscores, so that LeakyReLU finds leaky_relu. An exact name is preferred.
const Activation* ActivationNamed(std::span<const Activation> activations, std::string_view name) {
  const auto plain = [](std::string_view text) {
    return absl::AsciiStrToLower(absl::StrReplaceAll(text, {{"_", ""}}));
  };
  auto found = std::ranges::find(activations, name, &Activation::name);
  if (found == activations.end()) {
    found = std::ranges::find_if(activations, [&](const Activation& activation) {
      return plain(activation.name) == plain(name) ||
             std::ranges::count(activation.aliases, plain(name), plain) > 0;
    });
  }
  return found == activations.end() ? nullptr : &*found;
}

// A short function's name with a letter more or less is often another function, as with tan, tanh
// and atanh, and not a slip.
bool MayBeAnotherFunction(std::string_view typed, std::string_view name) {
  constexpr std::size_t kLongName = 6;
  return std::min(typed.size(), name.size()) < kLongName &&
         (typed.size() > name.size() || absl::StrContains(name, typed));
}

}  // namespace

bool IsWord(const Argument& argument, std::string_view word) {
  const auto* text = std::get_if<std::string>(&argument);
  return text != nullptr && *text == word;
}

bool IsNumber(const Argument& argument, double number) {
  const auto* value = std::get_if<Expr>(&argument);
  return value != nullptr && value->node().op == UELU_OP_CONSTANT &&
         value->node().constant == number;
}

std::optional<Argument> TakeKeyword(Call& call, const std::string& keyword) {
  const auto found = std::ranges::find_if(call.keywords, [&](const auto& entry) {
    return entry.first == keyword || OurName(entry.first) == keyword;
  });
  if (found == call.keywords.end()) return std::nullopt;
  return std::move(call.keywords.extract(found).mapped());
}

absl::StatusOr<Exprs> ValuesOf(const Call& call) {
  if (!call.keywords.empty())
    return Invalid(call.name, " has no argument \"", call.keywords.begin()->first, "\"");
  Exprs values;
  for (const Argument& argument : call.arguments) {
    if (const auto* word = std::get_if<std::string>(&argument))
      return Invalid(call.name, " takes values, and not ", *word);
    values.push_back(std::get<Expr>(argument));
  }
  return values;
}

Expr Fold(std::uint32_t op, std::vector<Expr> operands) {
  const auto is_number = [](const Expr& e) { return e.node().op == UELU_OP_CONSTANT; };
  const bool exact = (op >= UELU_OP_ADD && op <= UELU_OP_NEGATE) || op == UELU_OP_SQRT;
  if (!exact || !std::ranges::all_of(operands, is_number)) {
    return Expr::Apply(op, std::move(operands));
  }
  return Apply(op, operands.front().node().constant, operands.back().node().constant, 0);
}

Scope::Scope(const Source& source) : source_(source) {
  for (const Parameter& parameter : source.parameters)
    parameters.insert_or_assign(parameter.name, definition.Declare(parameter));
}

bool Scope::HasFunction(const std::string& name) const {
  return OperationNamed(OurName(name)) != nullptr || Functions().contains(OurName(name)) ||
         ActivationNamed(source_.own, name) != nullptr ||
         ActivationNamed(source_.plugins, name) != nullptr;
}

absl::StatusOr<Expr> Scope::Apply(Call call) {
  const Operation* operation = OperationNamed(call.name);
  if (const Activation* own = ActivationNamed(source_.own, call.name);
      own != nullptr && !call.pasted && (operation == nullptr || IsReduction(operation->op))) {
    return Inline(*own, std::move(call));
  }

  if (call.pasted && call.name == "glu")
    return Invalid(
        "PyTorch's glu cuts one tensor in two; here the halves are z and u, so write sigmoid(z) * "
        "u");
  UELU_RETURN_IF_ERROR(ResolvePythonArguments(call));
  operation = OperationNamed(OurName(call.name));
  const auto function = Functions().find(OurName(call.name));
  const Activation* plugin = ActivationNamed(source_.plugins, call.name);
  if (operation == nullptr && function == Functions().end())
    return plugin == nullptr ? NoSuchFunction(call.name) : Inline(*plugin, std::move(call));

  const std::size_t arity = operation != nullptr ? operation->arity : function->second.arity;
  // Extra arguments, as in softplus(z, beta=2), mean the activation of that name.
  if (plugin != nullptr && call.arguments.size() + call.keywords.size() > arity)
    return Inline(*plugin, std::move(call));
  UELU_ASSIGN_OR_RETURN(Exprs values, ValuesOf(call));
  if (values.size() != arity) return WrongCount(call, arity);
  return operation != nullptr ? Fold(operation->op, std::move(values))
                              : function->second.make(values);
}

absl::StatusOr<Expr> Scope::Inline(const Activation& activation, Call call) {
  const Formula& formula = activation.formula;
  inlined_nodes_ += formula.nodes.size();
  if (inlined_nodes_ > 2 * kMaxNodes)
    return Invalid("the formula has more nodes than the limit of ", kMaxNodes);
  const std::size_t inputs = IsGated(formula) ? 2 : 1;
  const std::size_t given = call.arguments.size();
  if (given < inputs || given > inputs + formula.parameters.size()) return WrongCount(call, inputs);

  for (const Parameter& parameter : std::span(formula.parameters).subspan(given - inputs)) {
    Parameter brought = parameter;
    brought.name = absl::StrCat(activation.name, "_", parameter.name);
    brought.weight_name.clear();
    if (const std::optional<Argument> value = TakeKeyword(call, parameter.name)) {
      call.arguments.push_back(*value);
    } else if (parameters.contains(brought.name)) {
      call.arguments.emplace_back(parameters.at(brought.name));
    } else if (parameter.kind == UELU_PARAMETER_FIXED) {
      call.arguments.emplace_back(Expr(parameter.value));
    } else {
      call.arguments.emplace_back(
          parameters.emplace(brought.name, definition.Declare(brought)).first->second);
    }
  }
  UELU_ASSIGN_OR_RETURN(const Exprs values, ValuesOf(call));

  Exprs nodes;
  for (const UeluNode& node : formula.nodes) {
    Exprs operands;
    for (const std::uint32_t operand : OperandsOf(node)) operands.push_back(nodes[operand]);
    nodes.push_back(node.op == UELU_OP_INPUT       ? values[node.operands[0]]
                    : node.op == UELU_OP_PARAMETER ? values[inputs + node.operands[0]]
                    : node.op == UELU_OP_CONSTANT  ? Expr(node.constant)
                                                   : Fold(node.op, operands));
  }
  return nodes[formula.output];
}

absl::Status Scope::NoSuchFunction(const std::string& name) const {
  std::vector<std::string> known;
  for (const Operation& operation : Operations()) {
    if (operation.precedence == Precedence::kCall) known.emplace_back(operation.spelling);
  }
  for (const auto& entry : Functions()) known.push_back(entry.first);
  std::ranges::sort(known);
  const std::string functions = absl::StrJoin(known, ", ");
  for (const auto activations : {source_.own, source_.plugins}) {
    for (const Activation& activation : activations) known.push_back(activation.name);
  }
  std::erase_if(known, [&](const std::string& other) { return MayBeAnotherFunction(name, other); });
  if (const std::string hint = DidYouMean(name, known); !hint.empty())
    return Invalid("\"", name, "\" is not a function", hint);
  return Invalid("\"", name, "\" is not a function. The functions are ", functions,
                 ", the plugins that `uelu-host list` shows, and the protocol's earlier formulas");
}

}  // namespace uelu::formula
