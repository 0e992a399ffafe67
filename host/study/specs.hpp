// What a study is made of: experiments, their arms, and reporters.
#ifndef UELU_HOST_STUDY_SPECS_HPP_
#define UELU_HOST_STUDY_SPECS_HPP_

#include <cstdint>
#include <map>
#include <string>
#include <uelu/design.hpp>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

// One build of an experiment's library, by the start of its SHA-256.
struct PluginBuild {
  std::string library;
  std::string host{};  // likewise, of the uelu-host that came with it; empty if unknown

  bool operator==(const PluginBuild&) const = default;
};

// A file that a user's script seems to read. Only its runs can show that it is an output instead.
struct ScriptFile {
  std::string digest;
  bool is_code = false;  // and not a configuration or data
};

// By their paths from the folder that the script runs in.
using ScriptFiles = std::map<std::string, ScriptFile>;

// What all the runs of one experiment share.
struct ExperimentSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  std::string plugin{};
  std::uint32_t version = 0;
  bool dry_run = false;
  Settings settings{};
  std::vector<std::string> not_identity{};  // names of settings
  Dataset dataset{};
  Schema schema{};
  Design design{};
  std::vector<std::string> candidates{};  // of tuning, by the names of their folders
  std::vector<PluginBuild> builds{};      // that are known to give the same results
  ScriptFiles script_files{};
  // The text settings that take one of a list of choices. Any other may hold a secret.
  std::vector<std::string> with_choices{};

  // Whether the protocol, and not the plugin, declares its settings. See UELU_TAKES_COMMAND.
  bool RunsCommand() const {
    return settings.Find("command") != nullptr && settings.Find("directory") != nullptr;
  }
  bool IsScriptOfRelease2() const {
    return RunsCommand() && settings.Find("script.metrics") == nullptr;
  }
};

// One activation within one experiment.
struct ArmSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  Formula formula{};  // with this experiment's parameter values
  std::string formula_hash{};
  std::string sweep{};
  std::string sweep_parameter{};
  Settings tuned{};  // in place of the experiment's; empty until tuning has chosen
};

struct ReporterChoice {
  std::string name;     // of the plugin
  Settings settings{};  // only those that the user set
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SPECS_HPP_
