// An experiment's code: the build of its library or a script's files, and whether that has changed.
#ifndef UELU_HOST_STORE_CODE_HPP_
#define UELU_HOST_STORE_CODE_HPP_

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "host/store/scan.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// The start of the file's SHA-256, which is computed again only once the file changes. Empty if it
// cannot be read.
std::string LibraryHash(const std::filesystem::path& library);

// The hashes of the libraries that have worked on a run. Some old records have none.
std::set<std::string> LibraryHashesOf(const RunResult& run);

bool HasLibrary(const std::vector<PluginBuild>& builds, const std::string& hash);

// Adds `others` to `builds`. The builds within each list give the same results, and this returns
// whether the two lists are known to as well. They are if either is empty, or if they share a
// library. They also are if the plugin is shipped and they came with different builds of uelu-host,
// since a release raises a shipped plugin's `version` whenever its results change.
bool JoinBuilds(const std::vector<PluginBuild>& others, bool is_shipped,
                std::vector<PluginBuild>& builds);

// Where a script's file is, and its ContentDigest, which is computed again only once the file
// changes.
std::filesystem::path ScriptFilePath(const ExperimentSpec& spec, const std::string& name);
std::string ScriptFileDigest(const ExperimentSpec& spec, const std::string& name);

// Whether the builds and script files that both have recorded are the same.
bool HaveSameCode(const ExperimentSpec& a, const ExperimentSpec& b);

// Gathers what the runs of an experiment and of its candidates show about their code, to decide
// whether new runs can be pooled with them.
class CodeCheck {
 public:
  void Add(const FoundRun& run);

  // Returns what has changed in the code since the earlier runs, or an empty text if they can be
  // pooled with new ones. `spec` is the prepared experiment, and is updated with the builds and
  // script files that its new runs must match. `recorded` is the folder's spec, and may be null.
  std::string Join(const ExperimentSpec* recorded, bool results_unchanged,
                   ExperimentSpec& spec) const;

  bool any_begun() const { return any_begun_; }

 private:
  bool JoinAllBuilds(const ExperimentSpec* recorded, ExperimentSpec& spec) const;
  std::string EditedFiles(const ExperimentSpec& recorded, const ExperimentSpec& prepared) const;
  bool IsEdit(const std::string& name, const ScriptFile& file) const;

  bool any_begun_ = false;
  bool any_unfinished_ = false;
  bool any_killed_ = false;
  bool any_work_kept_ = false;       // a result, or files that a later attempt may go on from
  std::set<std::string> libraries_;  // the hashes of the builds that did that work
  std::filesystem::file_time_type first_result_ = std::filesystem::file_time_type::max();
  // What the runs show of a script's files.
  std::set<std::string> inputs_;     // not written by a run that is done
  std::set<std::string> outputs_;    // rewritten during a finished run
  std::set<std::string> rewritten_;  // during any run
  std::set<std::string> created_;    // during any run
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CODE_HPP_
