// What may come next on a command line.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <span>

#include "host/commands/choices.hpp"
#include "host/commands/command.hpp"
#include "host/commands/parser.hpp"
#include "host/commands/study_options.hpp"
#include "host/plan/activations.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

using Arities = std::map<std::string, Arity>;  // by option

// The words before the one that is being typed.
struct TypedSoFar {
  TypedSoFar(std::span<const std::string> words, const Arities& arities) {
    for (const std::string& word : words) {
      const bool is_option = word.starts_with("--") && arities.contains(word);
      if (!is_option) values[open].push_back(word);
      if (is_option) open = word;
      const Arity arity = open.empty() ? Arity::kNone : arities.at(open);
      if (is_option ? arity == Arity::kNone : arity != Arity::kList) open.clear();
    }
  }

  std::string Last(const std::string& option) const {
    return values.contains(option) ? values.at(option).back() : "";
  }

  std::map<std::string, Words> values;  // by option; arguments are under ""
  std::string open;                     // the option that the next word is a value of
};

// The names that each option takes. Those for the NAME of `list` are under "".
using NamesByOption = std::map<std::string, Words>;

void AddSettings(const std::string& owner, const std::vector<Setting>& settings, Words& keys) {
  for (const Setting& setting : settings)
    keys.push_back((owner.empty() ? "" : owner + ".") + setting.name() + "=");
}

void AddReporters(const Catalog& catalog, NamesByOption& names) {
  for (const Listed<ReporterPlugin>& reporter : catalog.reporters) {
    names["--reporters"].push_back(reporter.plugin.name);
    for (const std::string& owner : {std::string(), reporter.plugin.name})
      AddSettings(owner, reporter.plugin.settings, names["--set"]);
  }
}

NamesByOption NamesInProtocol(const TypedSoFar& typed) {
  const std::string file = typed.Last("");
  ProtocolOptions options{
      file.ends_with(".toml") ? AbsolutePath(file).string() : "", typed.Last("--profile"), {}, {}};
  if (typed.values.contains("--plugin-dir")) options.plugin_dirs = typed.values.at("--plugin-dir");
  const absl::StatusOr<LoadedProtocol> loaded = options.Load();
  if (!loaded.ok()) return {};

  NamesByOption names;
  for (const ExperimentEntry& entry : loaded->protocol.experiments) {
    Words owners = entry.aliases;
    owners.push_back(entry.name);
    std::ranges::copy(owners, std::back_inserter(names["--experiments"]));
    const auto plugin = loaded->catalog.FindExperiment(entry.plugin, entry.name);
    owners.emplace_back();
    for (const std::string& owner : plugin.ok() ? owners : Words())
      AddSettings(owner, (*plugin)->plugin.settings, names["--tune"]);
  }
  names["--set"] = names["--tune"];
  for (const ResolvedActivation& resolved : ResolveActivations(loaded->protocol, loaded->catalog)) {
    names["--activations"].push_back(resolved.activation.name);
    AddSettings(resolved.activation.name, formula::ParameterSettings(resolved.Formulas()),
                names["--set"]);
  }
  AddSettings("slurm", SlurmSettings(), names["--set"]);
  AddReporters(loaded->catalog, names);
  for (const char* option : {"--experiments", "--activations", "--reporters"})
    std::ranges::copy(names[option], std::back_inserter(names[""]));
  return names;
}

NamesByOption NamesInFolder(const std::filesystem::path& root) {
  NamesByOption names{{"--experiments", ExperimentsIn(root)}};
  for (const std::string& experiment : ExperimentsIn(root))
    std::ranges::copy(Subfolders(ArmsDir(root / experiment)),
                      std::back_inserter(names["--activations"]));
  AddReporters(Catalog::Load({}).value_or(Catalog()), names);
  return names;
}

Words Candidates(const Words& words) {
  Words candidates;
  Options options;
  for (const CommandEntry& entry : Commands()) {
    if (words.size() == 2 && *entry.help != '\0') candidates.emplace_back(entry.name);
    if (words.size() > 2 && words[1] == entry.name) entry.make()->Declare(options);
  }
  if (words.size() <= 2) return candidates;
  Arities arities = {{"--help", Arity::kNone}};
  for (const Option& option : options.list) arities[option.name] = option.arity;
  if (words.back().starts_with('-')) {
    for (const auto& option : arities) candidates.push_back(option.first);
    return candidates;
  }

  const TypedSoFar typed({&words[2], words.size() - 3}, arities);
  NamesByOption fixed = {{"--profile", Profiles()},
                         {"--device", {"auto", "cpu", "cuda"}},
                         {"--to", ExportForms()},
                         {"--executor", Executors()}};
  if (fixed.contains(typed.open)) return fixed[typed.open];
  if (typed.open.empty() && words[1] == "completion") return Shells();
  if (typed.open.empty() && words[1] != "list") return {};
  return (arities.contains("PROTOCOL") ? NamesInProtocol(typed)
                                       : NamesInFolder(AbsolutePath(typed.Last(""))))[typed.open];
}

}  // namespace

std::vector<std::string> Completions(const std::string& line) {
  Words words = absl::StrSplit(line, ' ', absl::SkipEmpty());
  if (line.ends_with(' ')) words.emplace_back();
  std::set<std::string> matches;
  for (const std::string& candidate : Candidates(words)) {
    if (!candidate.starts_with(words.back())) continue;
    // An owner's settings are offered once its dot has been typed.
    const std::size_t dot =
        candidate.ends_with('=') ? candidate.find('.', words.back().size()) : std::string::npos;
    matches.insert(dot == std::string::npos ? candidate : candidate.substr(0, dot + 1));
  }
  return {matches.begin(), matches.end()};
}

}  // namespace uelu::host
