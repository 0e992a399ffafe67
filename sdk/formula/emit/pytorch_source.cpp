#include "sdk/formula/emit/pytorch_source.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>

#include <array>
#include <cmath>
#include <set>
#include <uelu/scalar.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/emit/pytorch_graph.hpp"
#include "sdk/formula/emit/pytorch_template.py.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::formula {
namespace {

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
      "with yield hasattr math self torch u",
      ' ');
  std::vector<std::string> names;
  for (const Parameter& parameter : formula.parameters) {
    const std::string& name = parameter.name;
    const bool clashes = taken.contains(name) || name.starts_with('_');
    names.push_back(clashes ? "_p" + name : name);
  }
  return names;
}

// The statements that compute a result of ForAutograd. What is long, or is used twice, gets a
// variable.
class PythonBlock {
 public:
  PythonBlock(const Formula& formula, const std::vector<std::string>& names)
      : nodes_(formula.nodes), names_(names), terms_(nodes_.size()) {
    const std::array output{static_cast<std::uint32_t>(formula.output)};
    const std::vector<int> uses = CountUses(nodes_, output);
    int variables = 0;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      Phrase& term = terms_[i] = Spell(nodes_[i]);
      if (OperandsOf(nodes_[i]).empty() || (uses[i] == 1 && term.text.size() < kLongestExpression))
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

  Phrase Spell(const UeluNode& node) const {
    const auto [a, b, c] = node.operands;
    const auto& [op, spelling, arity, precedence] = *FindOperation(node.op);
    switch (op) {
      case UELU_OP_INPUT:
        return {a == UELU_INPUT_Z ? "z" : "u"};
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
      case UELU_OP_MAX:
        return {absl::Substitute("torch.relu($0)", Value(a))};
      case UELU_OP_STOP_GRADIENT:
        return {Value(a, Precedence::kCall) + ".detach()"};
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

// The statements that give a parameter's value to `variable`. TorchScript cannot compile a loop
// over PARAMETERS, so they repeat what Activation.value does.
std::string ReadInPython(const Parameter& p, const std::string& variable) {
  const bool is_trainable = p.kind == UELU_PARAMETER_TRAINABLE;
  std::string tensor = absl::StrCat(is_trainable ? "self.weight_" : "self.value_", p.name);
  if (is_trainable && p.scope == UELU_SCOPE_MODEL)
    tensor = absl::Substitute(R"((self.share.weight_$0 if hasattr(self, "share") else $1))", p.name,
                              tensor);
  std::string text = absl::StrCat(kIndent, variable, " = ", tensor, ".to(z.dtype)\n");
  if (is_trainable && p.lower_bound) {
    absl::SubstituteAndAppend(&text, "$0$1 = $2 + torch.nn.functional.softplus($1)\n", kIndent,
                              variable, PythonNumber(*p.lower_bound));
  }
  return text;
}

// The model may go on to change the result in place. So it must not be a view of an input, nor a
// tensor that autograd saves, as it does the result of tanh.
bool NeedsCopy(const Formula& graph) {
  const std::set<std::uint32_t> safe = {UELU_OP_ADD,    UELU_OP_SUBTRACT, UELU_OP_MULTIPLY,
                                        UELU_OP_DIVIDE, UELU_OP_NEGATE,   UELU_OP_WHERE};
  return !safe.contains(graph.nodes[graph.output].op) ||
         !VariesByChannel(graph.nodes)[graph.output];
}

std::string ForwardInPython(const Formula& formula) {
  const bool is_gated = IsGated(formula);
  std::string text = absl::Substitute(
      R"(    def forward(self, z: Tensor$0) -> Tensor:
        _dtype = z.dtype
        z = z.to(torch.promote_types(_dtype, torch.float32)).movedim(self.dim, -1)
$1)",
      is_gated ? ", u: Tensor" : "",
      is_gated ? "        u = u.to(z.dtype).movedim(self.dim, -1)\n" : "");
  const std::vector<std::string> names = PythonNames(formula);
  for (std::size_t i = 0; i < names.size(); ++i)
    text += ReadInPython(formula.parameters[i], names[i]);
  const Formula graph = ForAutograd(formula);
  const PythonBlock block(graph, names);
  // A parameter has the shape (1,), which would give a scalar z an axis.
  return absl::StrCat(text, block.statements, kIndent, "return ", block.Expanded(graph.output),
                      names.empty() ? "" : ".reshape_as(z)", ".movedim(-1, self.dim).to(_dtype",
                      NeedsCopy(graph) ? ", copy=True" : "", ")\n");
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
    text += "    {";
    for (std::size_t i = 0; i < site.size(); ++i) {
      const bool is_list = site[i].size() > 1;
      absl::StrAppend(&text, i > 0 ? ", " : "", "\"", activation.formula.parameters[i].name,
                      "\": ", is_list ? "[" : "");
      for (std::size_t c = 0; c < site[i].size(); ++c) {
        const float value = site[i][c];
        if (is_list) text += c % kInALine == 0 ? "\n        " : " ";
        text += std::isfinite(value) ? absl::StrFormat("%.9g", value) : PythonNumber(value);
        if (is_list) text += ",";
      }
      if (is_list) text += "\n    ]";
    }
    text += "},\n";
  }
  return text;
}

}  // namespace

std::string PyTorchSource(const Learned& activation, std::string_view role) {
  const Formula& formula = activation.formula;
  std::string parameters;
  for (const Parameter& parameter : formula.parameters) parameters += DescribeInPython(parameter);
  // The template is valid Python, so its placeholders are in strings and comments.
  return absl::StrReplaceAll(
      kPyTorchTemplate,
      {{"@FORMULA", absl::StrCat(IsGated(formula) ? "f(z, u) = " : "f(z) = ", ToText(formula))},
       {"@ROLE", role},
       {"@PLACE", FindRole(role)->place},
       {"False  # @REDUCES", Reduces(formula) ? "True" : "False"},
       {"    # @PARAMETERS\n", parameters},
       {"    # @LEARNED\n", LearnedInPython(activation)},
       {"    # @FORWARD\n", ForwardInPython(formula)}});
}

}  // namespace uelu::formula
