#include "host/plan/formulas_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <utility>

#include "host/plan/arms.hpp"
#include "host/study/names.hpp"
#include "host/study/selection.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/text_file.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/text/line.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestFormulasFile = 16 << 20;
constexpr std::size_t kMostBadLinesNamed = 50;
// Shorter than other names, since a name that is taken gets a number.
constexpr std::size_t kLongestFormulaName = 80;

// Splits a line into its name, which may be empty, and its formula. An equals sign may also belong
// to a comparison, a keyword or a parameter, but those come after characters that no name has. A
// name may be followed by its inputs, as in "mine(z) =", where "f(z) =" counts as having no name.
std::pair<std::string_view, std::string_view> SplitOffName(std::string_view line) {
  const std::string_view head = absl::StripAsciiWhitespace(line.substr(0, line.find('=')));
  for (const char* inputs : {"(z)", "(x)", "(z, u)", "(z,u)"}) {
    std::string_view name = head;
    if (head == line || !absl::ConsumeSuffix(&name, inputs) ||
        name.find_first_of("(; ") != std::string_view::npos)
      continue;
    const std::string_view text = line.substr(line.find('=') + 1);
    if (!text.starts_with('=')) return {name == "f" ? "" : name, absl::StripAsciiWhitespace(text)};
  }
  const std::size_t equals = line.find_first_of("=(<>!;");
  if (equals == std::string_view::npos || line[equals] != '=' ||
      line.substr(equals).starts_with("=="))
    return {"", line};
  return {absl::StripAsciiWhitespace(line.substr(0, equals)),
          absl::StripAsciiWhitespace(line.substr(equals + 1))};
}

class LineReader {
 public:
  LineReader(const Protocol& protocol, const Catalog& catalog, const ExperimentPlugin& plugin,
             std::string role)
      : plugins_(catalog.CallableActivations()), plugin_(plugin), role_(std::move(role)) {
    for (const ActivationEntry& entry : protocol.activations) {
      if (entry.formula) own_.push_back({entry.name, "", entry.aliases, *entry.formula});
    }
  }

  absl::StatusOr<search::Entrant> Read(std::string_view line) const {
    if (line.starts_with("- "))
      return Invalid(
          "its dash could mark an item of a list; remove it, or for a minus sign remove the space");
    // search.csv has this before a minus sign, so that a spreadsheet takes it for text.
    if (line.starts_with("'-")) line.remove_prefix(1);
    const auto [name, text] = SplitOffName(line);
    if (name.size() > kLongestFormulaName)
      return Invalid("its name is longer than the limit of ", kLongestFormulaName, " bytes");
    if (!name.empty()) UELU_RETURN_IF_ERROR(CheckName(name));
    UELU_ASSIGN_OR_RETURN(Formula parsed, formula::ParseLine(text, own_, plugins_));
    UELU_RETURN_IF_ERROR(formula::Check(RoleFormula{role_, parsed}));
    if (const std::string need = UnmetNeedOf({role_, parsed}, plugin_); !need.empty())
      return Invalid("it ", need);
    // The formula must stay within the limit on nodes once the race and the experiment have added
    // gains.
    UELU_RETURN_IF_ERROR(
        formula::Check(formula::WithGains(formula::WithGains(parsed, {3, 3}), {3, 3})));
    return search::Entrant{search::Origin::kGiven, std::move(parsed), std::string(name),
                           std::string(text)};
  }

 private:
  std::vector<Activation> own_;
  std::vector<Activation> plugins_;
  const ExperimentPlugin& plugin_;
  std::string role_;
};

}  // namespace

absl::StatusOr<std::vector<search::Entrant>> ReadFormulasFile(const std::filesystem::path& file,
                                                              const Protocol& protocol,
                                                              const Catalog& catalog,
                                                              const ExperimentPlugin& plugin,
                                                              const std::string& role) {
  // A byte that is not UTF-8 spoils only its own line.
  UELU_ASSIGN_OR_RETURN(const std::string text,
                        ReadTextFile(file, kLargestFormulasFile, InvalidBytes::kReplace));
  const std::vector<std::string_view> lines = absl::StrSplit(text, absl::ByAnyChar("\n\r"));
  if (lines.size() > kMostRuns + 1)
    return Invalid(file.string(), " has more lines than the limit of ", kMostRuns);
  const LineReader reader(protocol, catalog, plugin, role);
  std::vector<search::Entrant> entrants;
  std::size_t bad = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line =
        absl::StripAsciiWhitespace(lines[i].substr(0, lines[i].find('#')));
    if (line.empty()) continue;
    absl::StatusOr<search::Entrant> entrant = reader.Read(line);
    if (entrant.ok()) {
      entrants.push_back(*std::move(entrant));
    } else if (++bad <= kMostBadLinesNamed) {
      Warn(absl::StrCat(file.string(), ":", i + 1,
                        ": passing over this line: ", entrant.status().message()));
    }
  }
  if (bad > kMostBadLinesNamed)
    Warn(absl::StrCat(file.string(), ": passing over ", bad - kMostBadLinesNamed,
                      " more such lines"));
  if (!entrants.empty()) return entrants;
  return Invalid(file.string(),
                 " has no formula to race; write one on each line, such as z * sigmoid(z)");
}

}  // namespace uelu::host
