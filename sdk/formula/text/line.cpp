#include "sdk/formula/text/line.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/text/parse.hpp"
#include "sdk/formula/text/writer.hpp"

namespace uelu::formula {
namespace {

// Room for the longest expression that Parse takes, and for its parameters.
constexpr std::size_t kMaxLineLength = 8192;

// "NAME = ...", with the number on its right if that is all that is there.
struct Assignment {
  std::string name;
  std::optional<double> number;
};

std::optional<Assignment> AssignmentIn(std::string_view part) {
  const std::size_t equals = part.find('=');
  if (equals == std::string_view::npos || part.substr(equals).starts_with("=="))
    return std::nullopt;
  const std::string_view name = absl::StripAsciiWhitespace(part.substr(0, equals));
  const auto in_name = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, in_name)) return std::nullopt;
  double number = 0;
  const bool is_number = absl::SimpleAtod(part.substr(equals + 1), &number);
  return Assignment{std::string(name), is_number ? std::optional(number) : std::nullopt};
}

// How many of a line's parts, between semicolons, belong to the expression and not to the list of
// parameters. The expression ends with the first part that is not an assignment. If all are
// assignments, as in "y = a * z; a = 1", it ends with the last whose value is not a number.
std::size_t PartsOfExpression(std::span<const std::string_view> parts) {
  std::size_t count = 1;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Assignment> assignment = AssignmentIn(parts[i]);
    if (!assignment) return i + 1;
    if (!assignment->number) count = i + 1;
  }
  return count;
}

absl::StatusOr<std::vector<Parameter>> ReadParameters(std::span<const std::string_view> parts) {
  constexpr std::size_t kMostShown = 60;
  std::vector<Parameter> parameters;
  for (const std::string_view part : parts) {
    const std::optional<Assignment> assignment = AssignmentIn(part);
    if (!assignment || !assignment->number) {
      return Invalid(
          "expected a parameter and the number that it starts at, as in \"; a = 1\", but found \"",
          absl::CHexEscape(absl::StripAsciiWhitespace(part).substr(0, kMostShown)), "\"");
    }
    if (std::ranges::count(parameters, assignment->name, &Parameter::name) > 0)
      return Invalid("parameter \"", assignment->name, "\" is named twice; keep one");
    parameters.push_back({assignment->name, UELU_PARAMETER_TRAINABLE, *assignment->number});
  }
  return parameters;
}

std::string TomlOfParameter(const Parameter& p) {
  std::string keys;
  if (p.kind == UELU_PARAMETER_TRAINABLE) keys += ", trainable = true";
  if (p.kind == UELU_PARAMETER_SCHEDULED) {
    keys += ", end = " + FormatNumber(p.end_value);
    if (p.schedule != UELU_SCHEDULE_LINEAR)
      absl::StrAppend(&keys, ", schedule = \"", kScheduleNames.at(p.schedule), "\"");
  }
  if (p.lower_bound) keys += ", above = " + FormatNumber(*p.lower_bound);
  if (p.spread != 0) keys += (p.uniform ? ", half_width = " : ", sd = ") + FormatNumber(p.spread);
  const std::string value = FormatNumber(p.value);
  return keys.empty() ? value : absl::StrCat("{ value = ", value, keys, " }");
}

}  // namespace

absl::StatusOr<Formula> ParseLine(std::string_view line, std::span<const Activation> own,
                                  std::span<const Activation> plugins) {
  if (line.size() > kMaxLineLength)
    return Invalid("the line is ", line.size(), " bytes long; the limit is ", kMaxLineLength);
  line = line.substr(0, line.find('#'));
  const std::vector<std::string_view> parts = absl::StrSplit(line, ';', absl::SkipWhitespace());
  if (parts.empty()) return Invalid("the line has no formula");
  const std::size_t count = PartsOfExpression(parts);
  UELU_ASSIGN_OR_RETURN(const std::vector<Parameter> parameters,
                        ReadParameters(std::span(parts).subspan(count)));
  const std::string_view last = parts[count - 1];
  const std::string expression(line.substr(0, last.data() - line.data() + last.size()));
  UELU_ASSIGN_OR_RETURN(Formula formula, Parse({expression, parameters, {}, own, plugins}));
  const std::vector<bool> used = UsedParameters(formula);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (used[i]) continue;
    return Invalid("the formula does not use parameter \"", parameters[i].name,
                   "\"; use it or take it out");
  }
  return formula;
}

std::string ToLine(const Formula& formula) {
  std::string line = WriteExpression(formula, formula.output, Style::kReadable);
  const std::vector<bool> used =
      UsedParameters({formula.nodes, formula.parameters, formula.output});
  const std::vector<double> starts = TypicalValues(formula);
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i] && formula.parameters[i].kind == UELU_PARAMETER_TRAINABLE) {
      absl::StrAppend(&line, "; ", formula.parameters[i].name, " = ",
                      FormatNumber(ShortestInFloat(starts[i])));
    }
  }
  return line;
}

// Check allows only letters, digits and underscores in a name, so nothing needs to be escaped.
std::string ToTomlKeys(const Formula& formula, std::string_view role) {
  const bool is_mlp = role == UELU_ROLE_MLP;
  const auto quoted = [&](std::uint64_t root) {
    return "\"" + WriteExpression(formula, root, Style::kExact) + "\"";
  };
  std::string keys = absl::StrCat(is_mlp ? "formula" : role, " = ", quoted(formula.output), "\n");
  for (const Parameter& p : formula.parameters)
    absl::StrAppend(&keys, "parameters.", p.name, " = ", TomlOfParameter(p), "\n");
  if (formula.regions && is_mlp) {
    absl::StrAppend(&keys, "regions = [", quoted(formula.regions->closed_below), ", ",
                    quoted(formula.regions->open_above), "]\n");
  }
  for (const Parameter& p : formula.parameters) {
    if (p.kind != UELU_PARAMETER_TRAINABLE) continue;
    if (p.scope != WrittenScope(role))
      absl::StrAppend(&keys, "settings.", p.name, "_scope = \"", kScopeNames.at(p.scope), "\"\n");
    if (!p.weight_decay) absl::StrAppend(&keys, "settings.", p.name, "_weight_decay = false\n");
  }
  return keys;
}

}  // namespace uelu::formula
