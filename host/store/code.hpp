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

// Those of the builds that have worked on a run. Release 1 recorded none.
std::set<std::string> LibraryHashesOf(const RunResult& run);

bool HasLibrary(const std::vector<PluginBuild>& builds, const std::string& hash);

// Adds `others` to `builds`, each of which is a list of builds with the same results. Returns
// whether the two lists are known to agree: they share a build, or the plugin is shipped and they
// came with different builds of uelu-host, whose authors then answer for it by its `version`.
bool JoinBuilds(const std::vector<PluginBuild>& others, bool is_shipped,
                std::vector<PluginBuild>& builds);

// Where a script's file is, and its ContentDigest, which is remembered as LibraryHash is.
std::filesystem::path ScriptFilePath(const ExperimentSpec& spec, const std::string& name);
std::string ScriptFileDigest(const ExperimentSpec& spec, const std::string& name);

// Whether nothing that both recorded of their builds and script files tells them apart.
bool HaveSameCode(const ExperimentSpec& a, const ExperimentSpec& b);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CODE_HPP_
