#include "host/commands/completions.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "host/commands/command.hpp"
#include "host/commands/study_options.hpp"
#include "host/plan/activations.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

enum class Arity : std::uint8_t { kNone, kOne, kMany };

struct OptionList : Options {
  void Flag(const std::string& name, bool& /*target*/, const std::string& /*help*/) override {
    arities[name] = Arity::kNone;
  }
  void Text(const std::string& name, const std::string& /*value*/, std::string& /*target*/,
            const std::string& /*help*/) override {
    arities[name] = Arity::kOne;
  }
  void Integer(const std::string& name, std::int64_t /*minimum*/, std::int64_t /*maximum*/,
               std::int64_t& /*target*/, const std::string& /*help*/) override {
    arities[name] = Arity::kOne;
  }
  void List(const std::string& name, const std::string& /*value*/, Words& /*target*/,
            const std::string& /*help*/) override {
    arities[name] = Arity::kMany;
  }
  void Repeated(const std::string& name, const std::string& /*value*/, Words& /*target*/,
                const std::string& /*help*/) override {
    arities[name] = Arity::kOne;
  }
  void Require(const std::string& /*name*/) override {}

  std::map<std::string, Arity> arities{{"--help", Arity::kNone}};
};

// The words before the one that is being typed.
struct TypedSoFar {
  TypedSoFar(std::span<const std::string> words, const OptionList& options) {
    for (const std::string& word : words) {
      const bool is_option = word.starts_with("--") && options.arities.contains(word);
      if (!is_option) values[open].push_back(word);
      if (is_option) open = word;
      if (!open.empty() && options.arities.at(open) == (is_option ? Arity::kNone : Arity::kOne))
        open.clear();
    }
  }

  std::string Last(const std::string& option) const {
    return values.contains(option) ? values.at(option).back() : "";
  }

  std::map<std::string, Words> values;  // by option; arguments are under ""
  std::string open;                     // the option that the next word is a value of
};

// By the option that takes them, with "" for the NAME of `list`.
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
    AddSettings(resolved.activation.name, formula::ParameterSettings(resolved.activation.formula),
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
  OptionList options;
  for (const CommandEntry& entry : Commands()) {
    if (words.size() == 2 && *entry.help != '\0') candidates.emplace_back(entry.name);
    if (words.size() > 2 && words[1] == entry.name) entry.make()->Declare(options);
  }
  if (words.size() <= 2) return candidates;
  if (words.back().starts_with('-')) {
    for (const auto& option : options.arities) candidates.push_back(option.first);
    return candidates;
  }

  const TypedSoFar typed({&words[2], words.size() - 3}, options);
  NamesByOption fixed = {{"--profile", Profiles()},
                         {"--device", {"auto", "cpu", "cuda"}},
                         {"--to", {"pytorch", "cuda", "latex"}},
                         {"--executor", {"local", "slurm"}}};
  if (fixed.contains(typed.open)) return fixed[typed.open];
  if (typed.open.empty() && words[1] == "completion") return {"bash", "zsh"};
  if (typed.open.empty() && words[1] != "list") return {};
  return (options.arities.contains("PROTOCOL")
              ? NamesInProtocol(typed)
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
