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

// Each list holds builds that give the same results. This adds `others` to `builds`, and returns
// whether the two lists are known to agree. They do if they share a build. They also do if the
// plugin is shipped and they came with different builds of uelu-host, since a release raises a
// shipped plugin's `version` whenever its results change.
bool JoinBuilds(const std::vector<PluginBuild>& others, bool is_shipped,
                std::vector<PluginBuild>& builds);

// Where a script's file is, and its ContentDigest, which is computed again only once the file
// changes.
std::filesystem::path ScriptFilePath(const ExperimentSpec& spec, const std::string& name);
std::string ScriptFileDigest(const ExperimentSpec& spec, const std::string& name);

// Whether the builds and script files that both have recorded are the same.
bool HaveSameCode(const ExperimentSpec& a, const ExperimentSpec& b);

// It gathers what the runs of an experiment and of all its candidates show about their code.
class CodeCheck {
 public:
  void Add(const FoundRun& run);

  // `spec` comes as it was prepared, and leaves with the builds and script files that its new runs
  // are to be held to. `recorded` may be null. Returns what has changed since the earlier runs, or
  // nothing if they can be pooled with new ones.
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
  std::set<std::string> inputs_;     // left alone by a run that is done
  std::set<std::string> outputs_;    // rewritten during a finished run
  std::set<std::string> rewritten_;  // during any run
  std::set<std::string> created_;    // during any run
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CODE_HPP_
