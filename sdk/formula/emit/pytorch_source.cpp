#include "sdk/formula/emit/pytorch_source.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>

#include <array>
#include <cmath>
#include <set>
#include <uelu/definition.hpp>
#include <uelu/scalar.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::formula {
namespace {

constexpr std::string_view kPythonFile = R"py("""An activation function, exported by uelu.

    f(@INPUTS) = @TEXT

It goes @PLACE.
`make_activations([512, 512])` gives one module for each site of a model, given their channels.
"""

import math

import torch

ROLE = "@ROLE"

# What shares one value of a trainable parameter: the "model", a "layer" or a "channel". One with a
# bound is learned as bound + softplus(weight). A scheduled one follows `set_progress`.
PARAMETERS = {
@PARAMETERS}

# The values at each site of a checkpoint, in depth order.
LEARNED = [@LEARNED]


class _Formula(torch.autograd.Function):
    """Its gradients are written out, so that a branch that is not taken adds no NaN to them."""

    @staticmethod
    def forward(ctx, @ARGUMENTS):
        ctx.save_for_backward(@ARGUMENTS)
@FORWARD

    @staticmethod
    def backward(ctx, grad):
        (@ARGUMENTS,) = ctx.saved_tensors
@BACKWARD


class Activation(torch.nn.Module):
    """The activation at one site. `dim` is the inputs' axis of channels: 1 after a convolution.

    Parameters whose scope is the model are taken from the module `share`, if one is given.
    """

    def __init__(self, channels=None, site=0, dim=-1, share=None):
        super().__init__()
        if len(LEARNED) > 1 and not 0 <= site < len(LEARNED):
            raise ValueError(f"site is {site}, but the checkpoint has {len(LEARNED)} sites")
        self.dim = dim
        for name, about in PARAMETERS.items():
            value = _first_value(name, about, channels, site)
            if "scope" not in about:
                self.register_buffer(f"value_{name}", value.float())
            elif about["scope"] == "model" and share is not None:
                setattr(self, f"weight_{name}", getattr(share, f"weight_{name}"))
            else:
                if "bound" in about:
                    excess = (value - about["bound"]).clamp(min=1e-30)
                    value = excess + torch.log(-torch.expm1(-excess))
                setattr(self, f"weight_{name}", torch.nn.Parameter(value.float()))

    def value(self, name):
        about = PARAMETERS[name]
        if "scope" not in about:
            return getattr(self, f"value_{name}")
        weight = getattr(self, f"weight_{name}")
        return @BOUNDED_VALUE if "bound" in about else weight

    def set_progress(self, fraction):
        """Moves the scheduled parameters: 0 is the start of training, and 1 its end."""
        for name, about in PARAMETERS.items():
            if "end" in about:
                share = (1 - math.cos(math.pi * fraction)) / 2 if about["cosine"] else fraction
                self.value(name).fill_(about["value"] + share * (about["end"] - about["value"]))

    def forward(self, @INPUTS):
        dtype = torch.promote_types(z.dtype, torch.float32)
        inputs = [x.to(dtype).movedim(self.dim, -1) for x in [@INPUTS]]
        y = _Formula.apply(*inputs, *[self.value(name).to(dtype) for name in PARAMETERS])
        return y.movedim(-1, self.dim).to(z.dtype)


def _first_value(name, about, channels, site):
    shape = (channels,) if about.get("scope") == "channel" else ()
    if LEARNED:
        value = torch.tensor(LEARNED[site % len(LEARNED)][name], dtype=torch.float64)
        if shape and channels not in (None, value.numel()):
            raise ValueError(f"channels is {channels}, but site {site} has {value.numel()}")
        return value
    if shape == (None,):
        raise ValueError(f"{name} has a value for each channel, so give channels")
    value = torch.full(shape, about["value"], dtype=torch.float64)
    if "sd" in about:
        value += about["sd"] * torch.randn(shape)
    if "half_width" in about:
        value += about["half_width"] * (2 * torch.rand(shape) - 1)
    return value


def make_activations(channels, dim=-1):
    modules = torch.nn.ModuleList()
    for site, count in enumerate(channels):
        modules.append(Activation(count, site, dim, share=modules[0] if site else None))
    return modules
)py";

constexpr std::string_view kIndent = "        ";
constexpr std::size_t kLongestExpression = 64;

std::string PythonNumber(double value) {
  const std::string text = FormatNumber(value);
  if (!std::isfinite(value))
    return absl::StrReplaceAll(text, {{"inf", "math.inf"}, {"nan", "math.nan"}});
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// The parameters' names as variables. One that Python or the file might use gets a prefix.
std::vector<std::string> PythonNames(const Formula& formula) {
  const std::set<std::string> taken = absl::StrSplit(
      "False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda nonlocal not or pass raise return try while "
      "with yield ctx grad math torch u",
      ' ');
  std::vector<std::string> names;
  for (const Parameter& parameter : formula.parameters) {
    const std::string& name = parameter.name;
    const bool clashes = taken.contains(name) || name.starts_with('_');
    names.push_back(clashes ? "_p" + name : name);
  }
  return names;
}

// The statements that compute some nodes of a graph. What is long, or is used twice, gets a
// variable.
class PythonBlock {
 public:
  PythonBlock(std::span<const UeluNode> nodes, const std::vector<std::uint32_t>& roots,
              const std::vector<std::string>& names)
      : nodes_(nodes), names_(names), terms_(nodes.size()) {
    const std::vector<int> uses = CountUses(nodes, roots);
    int variables = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (uses[i] == 0) continue;
      Phrase& term = terms_[i] = Spell(nodes[i]);
      if (OperandsOf(nodes[i]).empty() || (uses[i] == 1 && term.text.size() < kLongestExpression))
        continue;
      const std::string variable = absl::StrCat("_", ++variables);
      absl::StrAppend(&statements, kIndent, variable, " = ", term.text, "\n");
      term = {variable};
    }
  }

  // The node's expression, in brackets if it binds less tightly than `least`. A comparison is
  // converted from bool to numbers.
  std::string Value(std::uint32_t id, Precedence least = Precedence::kComparison) const {
    return IsComparison(nodes_[id]) ? terms_[id].Within(Precedence::kCall) + ".to(z.dtype)"
                                    : terms_[id].Within(least);
  }

  // The node's expression as a tensor of z's shape.
  std::string Expanded(std::uint32_t id) const {
    if (IsNumber(id)) return absl::StrCat("torch.full_like(z, ", Value(id), ")");
    return IsPerChannel(id) ? Value(id, Precedence::kCall)
                            : Value(id, Precedence::kCall) + ".expand_as(z)";
  }

  std::string statements;

 private:
  bool IsNumber(std::uint32_t id) const { return nodes_[id].op == UELU_OP_CONSTANT; }
  bool IsPerChannel(std::uint32_t id) const { return VariesByChannel(nodes_)[id]; }

  // A number cannot be either operand of torch.minimum, but is a bound for clamp.
  std::string Extreme(bool is_max, const std::string& a, bool a_is_number, std::uint32_t b) const {
    if (!a_is_number && !IsNumber(b))
      return absl::Substitute("torch.$0($1, $2)", is_max ? "maximum" : "minimum", a, Value(b));
    return absl::Substitute("torch.clamp($0, $1=$2)", a_is_number ? Value(b) : a,
                            is_max ? "min" : "max", a_is_number ? a : Value(b));
  }

  Phrase Spell(const UeluNode& node) const {
    const auto [a, b, c] = node.operands;
    const auto& [op, spelling, arity, precedence] = *FindOperation(node.op);
    switch (op) {
      case UELU_OP_INPUT:
        return {std::array{"z", "u", "grad"}.at(a)};
      case UELU_OP_PARAMETER:
        return {names_[a]};
      case UELU_OP_CONSTANT:
        return {PythonNumber(node.constant),
                std::signbit(node.constant) ? Precedence::kSign : Precedence::kLeaf};
      case UELU_OP_NEGATE:
        return {"-" + Value(a, Tighter(precedence)), precedence};
      case UELU_OP_WHERE:
        return {absl::Substitute(
            "torch.where($0, $1, $2)",
            IsComparison(nodes_[a]) ? terms_[a].text : Value(a, Precedence::kSum) + " != 0",
            Value(b), Value(c))};
      case UELU_OP_MIN:
      case UELU_OP_MAX:
        return {Extreme(op == UELU_OP_MAX, Value(a), IsNumber(a), b)};
      case UELU_OP_CLAMP:
        if (IsNumber(b) && IsNumber(c))
          return {absl::Substitute("torch.clamp($0, $1, $2)", Value(a), Value(b), Value(c))};
        return {Extreme(false, Extreme(true, IsNumber(a) ? Expanded(a) : Value(a), false, b), false,
                        c)};
      case UELU_OP_POW:
        return {absl::Substitute("torch.pow($0, $1)", Value(a), Value(b))};
      case UELU_OP_NORMAL_CDF:
        return {
            absl::Substitute("0.5 * torch.erfc(-$0 / math.sqrt(2))", Value(a, Precedence::kCall)),
            Precedence::kProduct};
      case UELU_OP_SOFTPLUS:
        return {absl::Substitute("torch.nn.functional.softplus($0)", Value(a))};
      default:
        if (IsReduction(op))
          return {absl::Substitute("$0.$1(-1, keepdim=True)", Expanded(a), spelling)};
        if (arity == 1) return {absl::Substitute("torch.$0($1)", spelling, Value(a))};
        return {absl::Substitute("$0 $1 $2", Value(a, precedence), spelling,
                                 Value(b, Tighter(precedence))),
                precedence};
    }
  }

  std::span<const UeluNode> nodes_;
  const std::vector<std::string>& names_;
  std::vector<Phrase> terms_;
};

std::string ForwardBody(const Derivatives& graph, const std::vector<std::string>& names) {
  const PythonBlock block(graph.nodes, {graph.value}, names);
  // The result must not be a view, because the model may go on to change it in place.
  const bool is_view =
      graph.nodes[graph.value].op == UELU_OP_INPUT || !VariesByChannel(graph.nodes)[graph.value];
  return absl::StrCat(
      block.statements, kIndent, "return ",
      is_view ? block.Expanded(graph.value) + ".clone()" : block.Value(graph.value));
}

std::string BackwardBody(const Derivatives& graph, const std::vector<std::string>& names) {
  const std::vector<std::uint32_t> roots = graph.Slopes();
  const std::size_t inputs = graph.by_second_input ? 2 : 1;
  const PythonBlock block(graph.nodes, roots, names);
  const auto gradient = [&](std::uint32_t id) {
    return graph.reads_upstream ? block.Expanded(id)
                                : "grad * " + block.Value(id, Precedence::kSign);
  };
  std::string text = absl::StrCat(block.statements, kIndent, "return (\n");
  for (std::size_t i = 0; i < inputs; ++i)
    absl::StrAppend(&text, kIndent, "    ", gradient(roots[i]), ",\n");
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& node = graph.by_parameter[i];
    absl::StrAppend(
        &text, kIndent, "    ",
        node ? absl::Substitute("($0).sum_to_size($1.shape)", gradient(*node), names[i]) : "None",
        ",\n");
  }
  return absl::StrCat(text, kIndent, ")");
}

std::string BoundedValueInPython() {
  const Formula map = Definition().Finish(
      BoundedValue(Expr::Leaf(UELU_OP_PARAMETER, 0), Expr::Leaf(UELU_OP_PARAMETER, 1)));
  const auto output = static_cast<std::uint32_t>(map.output);
  return PythonBlock(map.nodes, {output}, {"weight", "about[\"bound\"]"}).Value(output);
}

std::string DescribeInPython(const Parameter& p) {
  std::string text = absl::StrCat("    \"", p.name, "\": {\"value\": ", PythonNumber(p.value));
  const auto add = [&text](const char* key, std::string_view value) {
    absl::StrAppend(&text, ", \"", key, "\": ", value);
  };
  if (p.kind == UELU_PARAMETER_SCHEDULED && p.schedule != UELU_SCHEDULE_CONSTANT) {
    add("end", PythonNumber(p.end_value));
    add("cosine", p.schedule == UELU_SCHEDULE_COSINE ? "True" : "False");
  }
  if (p.kind == UELU_PARAMETER_TRAINABLE) {
    add("scope", std::array{"\"model\"", "\"layer\"", "\"channel\""}.at(p.scope));
    if (p.lower_bound) add("bound", PythonNumber(*p.lower_bound));
    if (p.spread != 0) add(p.uniform ? "half_width" : "sd", PythonNumber(p.spread));
    if (!p.weight_decay) add("weight_decay", "False");
  }
  return text + "},\n";
}

std::string LearnedInPython(const Learned& activation) {
  constexpr std::size_t kInALine = 6;
  std::string text;
  for (const SiteValues& site : activation.sites) {
    text += text.empty() ? "\n    {" : "    {";
    for (std::size_t i = 0; i < site.size(); ++i) {
      const bool is_list = site[i].size() > 1;
      absl::StrAppend(&text, i > 0 ? ", " : "", "\"", activation.formula.parameters[i].name,
                      "\": ", is_list ? "[" : "");
      for (std::size_t c = 0; c < site[i].size(); ++c)
        absl::StrAppendFormat(&text, "%s%.9g%s",
                              !is_list            ? ""
                              : c % kInALine == 0 ? "\n        "
                                                  : " ",
                              site[i][c], is_list ? "," : "");
      if (is_list) text += "\n    ]";
    }
    text += "},\n";
  }
  return text;
}

}  // namespace

std::string PyTorchSource(const Learned& activation, std::string_view role) {
  const Formula& formula = activation.formula;
  const Derivatives graph = Differentiate(formula);
  const std::vector<std::string> names = PythonNames(formula);
  const std::string inputs = IsGated(formula) ? "z, u" : "z";
  std::string parameters;
  for (const Parameter& parameter : formula.parameters) parameters += DescribeInPython(parameter);
  return absl::StrReplaceAll(
      kPythonFile,
      {{"@INPUTS", inputs},
       {"@ROLE", role},
       {"@PLACE", FindRole(role)->place},
       {"@TEXT", ToText(formula)},
       {"@PARAMETERS", parameters},
       {"@BOUNDED_VALUE", BoundedValueInPython()},
       {"@LEARNED", LearnedInPython(activation)},
       {"@ARGUMENTS", absl::StrCat(inputs, names.empty() ? "" : ", ", absl::StrJoin(names, ", "))},
       {"@FORWARD", ForwardBody(graph, names)},
       {"@BACKWARD", BackwardBody(graph, names)}});
}

}  // namespace uelu::formula
