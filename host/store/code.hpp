// Telling one build of an experiment's library, or one version of a script's files, from another.
#ifndef UELU_HOST_STORE_CODE_HPP_
#define UELU_HOST_STORE_CODE_HPP_

#include <filesystem>
#include <set>
#include <string>
#include <vector>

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

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CODE_HPP_
