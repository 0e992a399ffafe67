// `uelu-host validate FILE`: finds a formula's faults before a run does.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <array>

#include "host/catalog/probe.hpp"
#include "host/commands/command.hpp"
#include "host/commands/study_options.hpp"
#include "host/protocol/protocol.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/inspect/audit.hpp"

namespace uelu::host {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string Describe(const Parameter& p) {
  constexpr std::array kKinds{"fixed at ", "scheduled from ", "trainable from "};
  std::string text = absl::StrCat(p.name, ", ", kKinds.at(p.kind), FormatNumber(p.value));
  if (p.kind == UELU_PARAMETER_SCHEDULED) text += " to " + FormatNumber(p.end_value);
  if (p.spread != 0) text += (p.uniform ? " within " : " with sd ") + FormatNumber(p.spread);
  if (p.lower_bound) text += ", above " + FormatNumber(*p.lower_bound);
  return text;
}

std::string TextOf(Formula formula, std::uint64_t node) {
  formula.output = node;
  return formula::ToText(formula);
}

// Prints the activation and its audit, and returns whether it is sound.
bool Validate(const Activation& activation) {
  const Formula& f = activation.formula;
  Rows rows{{"formula", formula::ToText(f)}};
  if (activation.role != UELU_ROLE_MLP)
    rows.push_back({"role", absl::StrCat(activation.role, ": it goes ",
                                         formula::FindRole(activation.role)->place)});
  for (const Parameter& parameter : f.parameters)
    rows.push_back({"parameter", Describe(parameter)});
  if (f.regions) {
    rows.push_back({"regions", absl::StrCat("closed below ", TextOf(f, f.regions->closed_below),
                                            ", open above ", TextOf(f, f.regions->open_above))});
  }
  rows.push_back({"hash", formula::Hash(f)});
  const formula::Findings findings = formula::Audit(f);
  for (const std::string& fault : findings.faults) rows.push_back({"error", fault});
  for (const std::string& warning : findings.warnings) rows.push_back({"warning", warning});
  if (findings.faults.empty()) {
    rows.push_back({"ok", absl::StrCat("finite for |z| <= ", formula::kOrdinaryInput,
                                       ", and its gradients match finite differences")});
  }
  Print(absl::StrCat("activation ", activation.name, "\n", Columns(rows, "  ")));
  return findings.faults.empty();
}

absl::Status ValidateEach(const std::string& file, const std::vector<Activation>& activations) {
  std::string unsound;
  for (const Activation& activation : activations) {
    if (Validate(activation)) continue;
    absl::StrAppend(&unsound, unsound.empty() ? "\"" : ", \"", activation.name, "\"");
  }
  if (unsound.empty()) return absl::OkStatus();
  return Invalid(file, ": ", unsound, " would spoil training; see the errors listed");
}

absl::Status ValidateLibrary(const std::string& file) {
  UELU_ASSIGN_OR_RETURN(const Library library, ProbeLibraries({file}).front());
  if (library.activations.empty() && library.experiments.empty() && library.reporters.empty())
    return Invalid(file, ": it declares nothing; use UELU_ACTIVATION in one of its sources");
  Print(absl::StrCat(file, ": ABI version ", library.abi_version, "\n"));
  for (const ExperimentPlugin& experiment : library.experiments) {
    Print(absl::StrCat("experiment ", experiment.name, "\n  ok  declared soundly; not run\n"));
  }
  for (const ReporterPlugin& reporter : library.reporters) {
    Print(absl::StrCat("reporter ", reporter.name, "\n  ok  declared soundly; not run\n"));
  }
  return ValidateEach(file, library.activations);
}

absl::Status ValidateProtocol(const ProtocolOptions& options) {
  UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, options.Load());
  const std::string file = options.file.empty() ? "--formula" : options.file;
  std::vector<Activation> written;
  for (const ActivationEntry& entry : loaded.protocol.activations) {
    for (const auto& [role, formula] : AllFormulas(entry.formula.value_or(Formula()), entry.roles))
      written.push_back({entry.name, entry.label, {}, formula, "", role});
  }
  if (written.empty()) Say(file + " has no formulas; `run --print-only` checks the rest of it");
  return ValidateEach(file, written);
}

class ValidateCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("FILE", "", protocol_.file, "A plugin library, such as mish.so, or a protocol");
    options.Repeated("--formula", "NAME=TEXT", protocol_.formulas,
                     "Or a formula: 'mine=silu(z) * u'");
    options.Repeated("--plugin-dir", "DIR", protocol_.plugin_dirs,
                     "A folder with plugins that formulas call");
  }

  absl::Status Run() override {
    const std::string& file = protocol_.file;
    if (file.empty() && protocol_.formulas.empty())
      return Invalid("FILE is required, or --formula; see `uelu-host validate --help`");
    if (file.empty() || absl::EndsWithIgnoreCase(file, ".toml")) return ValidateProtocol(protocol_);
    if (protocol_.formulas.empty()) return ValidateLibrary(file);
    return Invalid("--formula goes with a protocol or alone, and not with a library");
  }

 private:
  ProtocolOptions protocol_;
};

}  // namespace

std::unique_ptr<Command> MakeValidateCommand() { return std::make_unique<ValidateCommand>(); }

}  // namespace uelu::host
