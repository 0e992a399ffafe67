// A protocol, with its shape checked. What depends on plugins is checked in host/plan.
#ifndef UELU_HOST_PROTOCOL_PROTOCOL_HPP_
#define UELU_HOST_PROTOCOL_PROTOCOL_HPP_

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <uelu/formula.hpp>
#include <uelu/setting.hpp>
#include <vector>

#include "host/protocol/node.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// What [experiments.NAME] and [activations.NAME] have in common.
struct Entry {
  std::string name;
  std::string place{};
  std::filesystem::path file{};
  std::string plugin{};  // the entry's own name if it gives none
  std::string plugin_place{};
  std::filesystem::path plugin_file{};  // the protocol that chose the plugin
  std::string label{};
  std::vector<std::string> aliases{};
  bool by_default = true;
  std::vector<Node> settings{};
};

// What an entry says of the user's own training program.
struct ScriptKeys {
  std::vector<Node> command;
  std::string metric;
  std::string validation_metric;
  bool lower_is_better = true;
  bool lower_validation_is_better = true;
};

struct ExperimentEntry : Entry {
  std::vector<Node> activations{};  // a table of settings for each
  std::vector<Node> ladder{};       // a table of settings for each rung
  std::vector<Node> tune{};         // a list of candidates for each setting
  std::vector<Node> skip{};         // the activations that it runs only when they are selected
  double margin = 0;                // 0 for none
  std::optional<ScriptKeys> script{};
  bool tune_listed_only = false;
  std::vector<Node> length_shares{};  // a list of shares for the setting that gives the length
  std::optional<Node> rungs{};        // how many of the ladder's rungs to run; by default all
};

// The key of the table in which an activation's entry gives its own values of the experiment's
// settings. The table is stored among the entry's `settings`, whose other items are never tables.
inline constexpr const char* kOwnSettings = "experiment";
inline bool IsOwnSettings(const Node& node) {
  return node.key == kOwnSettings && node.kind == Node::Kind::kTable;
}

// The settings inside every such table among `nodes`, in order.
std::vector<Node> OwnSettingsIn(const std::vector<Node>& nodes);

struct ActivationEntry : Entry {
  std::optional<Formula> formula{};
  std::vector<RoleFormula> roles{};  // its formulas besides the MLP's

  bool NamesAPlugin() const { return plugin_place != place; }
  bool HasOwnSettings() const { return std::ranges::any_of(settings, IsOwnSettings); }
};

// The [search] table, which only `uelu-host search` heeds.
struct SearchEntry {
  std::string role = UELU_ROLE_MLP;
  std::optional<std::int64_t> runs{};
  std::int64_t keep = 3;
  std::optional<Node> gated{};  // true or false
  bool trainable = true;
  std::int64_t seed = 0;
  std::vector<Node> rungs{};  // a table of settings for each
};

inline constexpr std::int64_t kMostFinalists = 100;

struct Protocol {
  std::filesystem::path file;
  std::vector<std::int64_t> seeds = {1, 2, 3, 4, 5};
  std::vector<std::int64_t> tune_seeds = {101};
  std::string tune_seeds_place{};  // empty if the protocol gives none
  std::optional<Node> max_seeds{};
  std::string output_root = "study_outputs";
  std::vector<std::filesystem::path> plugin_dirs{};
  Setup setup{};  // its checkpoint_seconds and its [slurm] table
  std::vector<ExperimentEntry> experiments{};
  std::vector<ActivationEntry> activations{};
  std::vector<Entry> reporters{};  // with a name and settings only
  SearchEntry search{};
};

// The keys that the command line can give too, as --max-seeds, --margin, --rungs and --role.
Setting MaxSeedsSetting();
Setting MarginSetting();
Setting RungsSetting();
Setting RoleSetting();

// The keys of [slurm], but for the list `options`.
std::vector<Setting> SlurmSettings();

// Loads the plugins, given a protocol's `plugin_dirs`, and returns those that formulas may call.
using PluginLoader = std::function<absl::StatusOr<std::vector<Activation>>(
    const std::vector<std::filesystem::path>&)>;

// Splits a value of --formula, which is NAME=TEXT or NAME.ROLE=TEXT. Returns the name, and the key
// that the text would have in a protocol: "formula" for the MLP, or else the role.
std::pair<std::string, std::string> NameAndKeyOf(const std::string& typed);

// `formulas` are the values of --formula, which are read as entries after the file's own.
absl::StatusOr<Protocol> ReadProtocol(const std::filesystem::path& file,
                                      const std::vector<std::string>& formulas = {},
                                      const PluginLoader& load_plugins = {});

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_PROTOCOL_HPP_
