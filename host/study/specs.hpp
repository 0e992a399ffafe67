// What a study is made of: experiments, their arms, and reporters.
#ifndef UELU_HOST_STUDY_SPECS_HPP_
#define UELU_HOST_STUDY_SPECS_HPP_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <uelu/design.hpp>
#include <uelu/results.hpp>
#include <vector>

#include "host/study/grid.hpp"
#include "host/study/layout.hpp"

namespace uelu::host {

// One build of an experiment's library.
struct PluginBuild {
  std::string library;  // the start of the file's SHA-256
  std::string host{};   // the same for the uelu-host that ran it; empty if unknown

  bool operator==(const PluginBuild&) const = default;
};

// A file that a user's script seems to read. Only the script's runs can show that it is an output.
struct ScriptFile {
  std::string digest;
  bool is_code = false;  // false for a configuration or data
};
// The keys are paths from the folder that the script runs in.
using ScriptFiles = std::map<std::string, ScriptFile>;

// Where and how an experiment's trials are started. None of it changes a result.
struct Setup {
  std::filesystem::path library{};  // not recorded, since each installation finds its own
  std::vector<std::string> plugin_dirs{};
  std::string data_dir{};
  double checkpoint_seconds = 60;
  Settings slurm{};  // those of SlurmSettings
  std::vector<std::string> sbatch_options{};
};

// What all the runs of one experiment share.
struct ExperimentSpec {
  std::string name;  // the path of its folder within the output folder
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;

  std::string plugin{};
  std::uint32_t version = 0;
  bool dry_run = false;
  Settings settings{};
  // The settings that are left out of its identity: those that the plugin flags as
  // UELU_SETTING_NOT_IDENTITY, and the tuned ones, which are part of each arm's identity instead.
  std::vector<std::string> not_identity{};
  Dataset dataset{};
  Schema schema{};

  Design design{};
  Grid grid{};
  Lengths lengths{};
  // The names of the folders under tuning/: first the candidates that the grid lists, then any
  // others, including the other lengths.
  std::vector<std::string> candidates{};
  bool is_other_length = false;   // whether it is its parent experiment at one of `lengths`
  bool is_past_the_edge = false;  // whether it is a candidate outside the listed range
  bool has_gains = false;         // whether `settings` has the host's GainSettings
  bool is_of_search = false;  // whether it confirms a search's finalists, or is one of its heats
  bool is_heat = false;       // see host/study/heats.hpp
  std::vector<PluginBuild> builds{};  // the builds that are known to give the same results
  ScriptFiles script_files{};
  // The text settings that take one of a list of choices. Reports may show these, while any other
  // text may hold a secret.
  std::vector<std::string> with_choices{};
  Setup setup{};

  // Adds the setting at its default value.
  void AddSetting(const Setting& setting) {
    settings.Set(setting.default_value);
    if ((setting.flags & UELU_SETTING_NOT_IDENTITY) != 0) not_identity.push_back(setting.name());
    if (!setting.choices.empty() && setting.default_value.type != UELU_TYPE_NUMBER)
      with_choices.push_back(setting.name());
  }

  // Whether a finished run keeps the plugin's files, such as its weights. In a search, only the
  // runs that compare the finalists do.
  bool KeepsWeights() const { return !is_heat && !(is_of_search && IsCandidateDir(name)); }

  // Whether it is a user's script, whose settings the protocol declares. See UELU_TAKES_COMMAND.
  bool RunsCommand() const {
    return settings.Find("command") != nullptr && settings.Find("directory") != nullptr;
  }
};

// One contestant within one experiment: its formulas, and any settings that it has of its own.
struct ArmSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;

  Formula formula{};  // with this experiment's parameter values
  std::string formula_hash{};
  // For a point of a sweep: the name that its arms share, and the setting on the figure's axis.
  std::string sweep{};
  std::string sweep_parameter{};
  Settings tuned{};  // they replace the experiment's settings; empty until tuning has chosen
  std::vector<std::int64_t> seeds{};  // those asked for; a sequential test may add more
  std::vector<RoleFormula> roles{};   // its formulas besides the MLP's
  Settings settings{};                // they replace the experiment's, and none of them is tuned

  std::vector<RoleFormula> Formulas() const { return AllFormulas(formula, roles); }

  // Copies the arm's description into its results, but for its name. The runs are left as they are.
  void Describe(Arm& results) const {
    results.label = label;
    results.formula = formula;
    results.sweep = sweep;
    results.sweep_parameter = sweep_parameter;
    results.tuned = tuned;
    results.roles = roles;
    results.settings = settings;
  }
};

struct ReporterChoice {
  std::string name;     // of the plugin
  Settings settings{};  // only those that the user set
};

// What study.json records of the last `run`, so that `report` needs no protocol.
struct ReportPreferences {
  std::vector<ReporterChoice> reporters{};  // empty for every reporter that is not live
  std::vector<std::filesystem::path> plugin_dirs{};
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SPECS_HPP_
