#include "host/protocol/protocol.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/protocol/entries.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/protocol/table_reader.hpp"
#include "host/protocol/toml_file.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/study/selection.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/statistics/boundaries.hpp"

namespace uelu::host {
namespace {

absl::StatusOr<std::vector<std::int64_t>> ReadSeeds(const Node& list) {
  if (list.kind != Node::Kind::kList || list.children.empty()) {
    return list.MustBe("a list such as [1, 2, 3]");
  }
  std::vector<std::int64_t> seeds;
  std::set<std::int64_t> seen;
  for (const Node& item : list.children) {
    UELU_ASSIGN_OR_RETURN(const Value seed,
                          ReadValue(Setting::Integer("", 0, "").AtLeast(0), item));
    if (!seen.insert(seed.integer).second) {
      return item.Error(absl::StrCat("has seed ", seed.integer, " repeated; give each seed once"));
    }
    seeds.push_back(seed.integer);
  }
  return seeds;
}

Entry ReadEntry(const Node& node, TableReader& table) {
  Entry entry{node.key, node.place, node.file, node.key, node.place, node.file};
  table.Check(At(node.place, CheckName(node.key)));
  if (const Node* plugin = table.Text("plugin")) {
    entry.plugin = plugin->text;
    entry.plugin_place = plugin->place;
    entry.plugin_file = plugin->file;
  }
  entry.label = table.TextOr("label", "");
  for (const Node& alias : table.Texts("aliases")) {
    table.Check(At(alias.place, CheckName(alias.text)));
    entry.aliases.push_back(alias.text);
  }
  if (const auto by_default = table.Read(Setting::Bool("default", true, ""))) {
    entry.by_default = by_default->integer != 0;
  }
  entry.settings = table.Entries("settings");
  return entry;
}

absl::StatusOr<ExperimentEntry> ReadExperimentEntry(const Node& node) {
  TableReader table(node);
  table.Find("extends");
  ExperimentEntry entry{ReadEntry(node, table), table.Entries("activations"), table.Items("ladder"),
                        table.Entries("tune"), table.Texts("skip")};
  entry.script = ReadScriptKeys(node, table);
  if (const std::optional<Value> margin = table.Read(MarginSetting()))
    entry.margin = margin->number;
  // This one of the host's settings may also be a key of the entry.
  if (const Node* match_output = table.Find(formula::kMatchOutput))
    entry.settings.push_back(*match_output);
  if (const auto listed_only = table.Read(Setting::Bool("tune_listed_only", false, "")))
    entry.tune_listed_only = listed_only->integer != 0;
  entry.length_shares = table.Entries("length_shares");
  if (table.Read(RungsSetting())) entry.rungs = *node.Find("rungs");
  if (const Node* ladder = node.Find("ladder")) {
    // Only the first rung may be empty, and so be the experiment as it is.
    const auto is_rung = [&](const Node& rung) {
      return rung.kind == Node::Kind::kTable &&
             (!rung.children.empty() || &rung == entry.ladder.data());
    };
    if (ladder->kind != Node::Kind::kList || entry.ladder.empty() ||
        !std::ranges::all_of(entry.ladder, is_rung)) {
      table.Check(
          ladder->Error("must be a list of tables, as in [{ n_embd = 64, n_head = 2 }, { n_embd = "
                        "128, n_head = 4 }]"));
    }
  }
  if (const Node* tune = node.Find("tune"); tune != nullptr && entry.tune.empty()) {
    table.Check(tune->Error("has no candidates; write it as in tune.lr = [1e-3, 2e-3, 4e-3]"));
  }
  table.Check(At(node.place, CheckExperimentName(node.key)));
  for (const Node& activation : entry.activations) {
    if (activation.kind != Node::Kind::kTable) {
      table.Check(activation.MustBe("a table, as in activations.uelu.beta = 1.0"));
    }
  }
  UELU_RETURN_IF_ERROR(table.Finish());
  return entry;
}

absl::StatusOr<ActivationEntry> ReadActivation(const Node& node,
                                               const std::vector<Activation>& plugins,
                                               std::vector<Activation>& written) {
  TableReader table(node);
  ActivationEntry entry{ReadEntry(node, table)};
  ReadWrittenFormulas(table, written, plugins, entry);
  if (const Node* own = table.Find(kOwnSettings)) {
    if (!IsOwnSettings(*own))
      table.Check(own->MustBe("a table, as in experiment.optimizer = \"adamw\""));
    entry.settings.push_back(*own);
  }
  UELU_RETURN_IF_ERROR(table.Finish());
  if (entry.formula && node.Find("plugin") != nullptr) {
    return node.Error("has both a plugin and a formula; keep one");
  }
  if (entry.formula) written.push_back({entry.name, "", entry.aliases, *entry.formula});
  return entry;
}

absl::StatusOr<Entry> ReadReporter(const Node& node) {
  TableReader table(node);
  Entry entry{.name = node.key, .place = node.place, .settings = table.Entries("settings")};
  UELU_RETURN_IF_ERROR(table.Finish());
  return entry;
}

// Names and aliases are matched in any letter case, so they must differ in more than that.
template <typename Item>
absl::StatusOr<std::vector<Item>> ReadEach(
    const std::vector<Node>& nodes, const std::function<absl::StatusOr<Item>(const Node&)>& read) {
  std::vector<Item> entries;
  std::map<std::string, const Node*> owners;
  for (const Node& node : nodes) {
    UELU_ASSIGN_OR_RETURN(entries.emplace_back(), read(node));
    std::vector<std::string> names = entries.back().aliases;
    names.push_back(node.key);
    for (const std::string& name : names) {
      const Node* owner = owners.emplace(absl::AsciiStrToLower(name), &node).first->second;
      if (owner == &node) continue;
      return node.Error(absl::StrCat("has the name \"", name, "\", which already means ",
                                     owner->place, "; to change that entry, write \"", owner->key,
                                     "\""));
    }
  }
  return entries;
}

absl::Status ReadSlurm(const Node& node, Protocol& protocol) {
  TableReader table(node);
  for (const Setting& setting : SlurmSettings()) {
    if (const std::optional<Value> value = table.Read(setting)) protocol.setup.slurm.Set(*value);
  }
  for (const Node& option : table.Texts("options")) {
    if (!option.text.starts_with('-')) table.Check(option.MustBe("options such as \"--qos=long\""));
    protocol.setup.sbatch_options.push_back(option.text);
  }
  return table.Finish();
}

absl::Status ReadSearchEntry(const Node& node, SearchEntry& search) {
  constexpr std::size_t kMostRungs = 6;
  TableReader table(node);
  if (const auto role = table.Read(RoleSetting())) search.role = role->text;
  if (const auto runs = table.Read(Setting::Integer("runs", 0, "").AtLeast(1).AtMost(kMostRuns)))
    search.runs = runs->integer;
  if (const auto keep =
          table.Read(Setting::Integer("keep", 0, "").AtLeast(1).AtMost(kMostFinalists)))
    search.keep = keep->integer;
  if (table.Read(Setting::Bool("gated", false, ""))) search.gated = *node.Find("gated");
  if (const auto trainable = table.Read(Setting::Bool("trainable", true, "")))
    search.trainable = trainable->integer != 0;
  if (const auto seed = table.Read(Setting::Integer("seed", 0, "").AtLeast(0)))
    search.seed = seed->integer;
  search.rungs = table.Items("rungs");
  if (const Node* rungs = node.Find("rungs")) {
    if (rungs->kind != Node::Kind::kList ||
        std::ranges::count(search.rungs, Node::Kind::kTable, &Node::kind) <
            std::ssize(search.rungs))
      table.Check(rungs->Error(
          "must be a list of tables, as in [{ max_iters = 125 }, { max_iters = 250 }, {}]"));
    if (search.rungs.size() > kMostRungs)
      table.Check(rungs->Error(absl::StrCat("has more rungs than the limit of ", kMostRungs)));
  }
  return table.Finish();
}

}  // namespace

std::vector<Node> OwnSettingsIn(const std::vector<Node>& nodes) {
  std::vector<Node> own;
  for (const Node& node : nodes) {
    if (IsOwnSettings(node)) own.insert(own.end(), node.children.begin(), node.children.end());
  }
  return own;
}

Setting MaxSeedsSetting() {
  return Setting::Integer("max_seeds", 0, "").AtLeast(1).AtMost(statistics::kMostSequentialSeeds);
}

Setting MarginSetting() { return Setting::Number("margin", 0, "").Above(0); }

Setting RungsSetting() { return Setting::Integer("rungs", 0, "").AtLeast(1); }

Setting RoleSetting() {
  return Setting::Text("role", UELU_ROLE_MLP, "").OneOf(formula::RoleNames());
}

std::vector<Setting> SlurmSettings() {
  return {
      Setting::Text("partition", "", "Empty for the cluster's default"),
      Setting::Text("time", "", "The limit of one task, as sbatch spells it"),
      Setting::Text("memory", "", "For one task, such as \"8G\""),
      Setting::Integer("gpus", 0, "For one task").AtLeast(0),
      Setting::Integer("cpus", 1, "For one task, and so its threads").AtLeast(1).AtMost(4096),
      Setting::Integer("array_size", 0, "The most tasks in one array; 0 asks Slurm").AtLeast(0),
      Setting::Integer("max_running", 0, "The most tasks of one array at a time; 0 for no limit")
          .AtLeast(0),
      Setting::Text("report_partition", "",
                    "For the job that follows the runs, which then asks for no GPU")};
}

absl::StatusOr<Protocol> ReadProtocol(const std::filesystem::path& file,
                                      const std::vector<std::string>& formulas,
                                      const PluginLoader& load_plugins) {
  UELU_ASSIGN_OR_RETURN(Node root, ReadTomlFile(file));
  if (!formulas.empty()) {
    UELU_ASSIGN_OR_RETURN(Node typed, TypedFormulas(formulas));
    Extend(root, std::move(typed));
  }
  Protocol protocol{.file = file, .setup = {.slurm = Settings::Defaults(SlurmSettings())}};
  TableReader table(root);
  table.Find("extends");
  const Node* seeds = table.Find("seeds");
  const Node* tune_seeds = table.Find("tune_seeds");
  if (table.Read(MaxSeedsSetting())) protocol.max_seeds = *root.Find("max_seeds");
  protocol.output_root = table.TextOr("output_root", protocol.output_root);
  for (const Node& folder : table.Texts("plugin_dirs")) {
    protocol.plugin_dirs.push_back(folder.AsPath());
    if (!Exists(folder.AsPath())) {
      table.Check(folder.Error("names " + folder.AsPath().string() + ", which does not exist"));
    }
  }
  if (const auto seconds = table.Read(Setting::Number("checkpoint_seconds", 0, "").AtLeast(0))) {
    protocol.setup.checkpoint_seconds = seconds->number;
  }
  const std::vector<Node> experiments = table.Entries("experiments");
  const std::vector<Node> activations = table.Entries("activations");
  const std::vector<Node> reporters = table.Entries("reporters");
  const Node* slurm = table.Find("slurm");
  const Node* search = table.Find("search");
  UELU_RETURN_IF_ERROR(table.Finish());

  if (seeds != nullptr) {
    UELU_ASSIGN_OR_RETURN(protocol.seeds, ReadSeeds(*seeds));
  }
  if (tune_seeds != nullptr) {
    UELU_ASSIGN_OR_RETURN(protocol.tune_seeds, ReadSeeds(*tune_seeds));
    protocol.tune_seeds_place = tune_seeds->place;
  }
  UELU_ASSIGN_OR_RETURN(const std::vector<Node> inherited, WithInherited(experiments));
  UELU_ASSIGN_OR_RETURN(protocol.experiments,
                        ReadEach<ExperimentEntry>(inherited, ReadExperimentEntry));
  std::vector<Activation> plugins;
  std::vector<Activation> written;
  if (load_plugins) {
    UELU_ASSIGN_OR_RETURN(plugins, load_plugins(protocol.plugin_dirs));
  }
  const auto read_activation = [&](const Node& node) {
    return ReadActivation(node, plugins, written);
  };
  UELU_ASSIGN_OR_RETURN(protocol.activations,
                        ReadEach<ActivationEntry>(activations, read_activation));
  UELU_ASSIGN_OR_RETURN(protocol.reporters, ReadEach<Entry>(reporters, ReadReporter));
  if (slurm != nullptr) UELU_RETURN_IF_ERROR(ReadSlurm(*slurm, protocol));
  if (search != nullptr) UELU_RETURN_IF_ERROR(ReadSearchEntry(*search, protocol.search));
  return protocol;
}

}  // namespace uelu::host
