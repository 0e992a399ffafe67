#include "host/store/code.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <utility>

#include "host/study/layout.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

template <std::string (*kDigestOf)(const fs::path&)>
std::string RememberedDigest(const fs::path& file) {
  static std::map<fs::path, std::pair<std::string, std::string>> known;
  auto& [stamp, digest] = known[file];
  if (const std::string now = StampOf(file); std::exchange(stamp, now) != now)
    digest = kDigestOf(file);
  return digest;
}

std::string StartOfSha256(const fs::path& file) {
  constexpr std::size_t kDigits = 16;
  const absl::StatusOr<std::string> bytes = ReadFile(file);
  return bytes.ok() ? Sha256Of(*bytes).substr(0, kDigits) : "";
}

bool ShareALibrary(const std::vector<PluginBuild>& a, const std::vector<PluginBuild>& b) {
  return std::ranges::any_of(
      a, [&](const PluginBuild& build) { return HasLibrary(b, build.library); });
}

}  // namespace

std::string LibraryHash(const fs::path& library) {
  return RememberedDigest<StartOfSha256>(library);
}

std::set<std::string> LibraryHashesOf(const RunResult& run) {
  const auto fact = std::ranges::find(run.facts, UELU_FACT_LIBRARY, &Value::name);
  if (fact == run.facts.end()) return {};
  return absl::StrSplit(fact->text, ' ', absl::SkipEmpty());
}

bool HasLibrary(const std::vector<PluginBuild>& builds, const std::string& hash) {
  return std::ranges::count(builds, hash, &PluginBuild::library) > 0;
}

bool JoinBuilds(const std::vector<PluginBuild>& others, bool is_shipped,
                std::vector<PluginBuild>& builds) {
  const auto has_our_host = [&](const PluginBuild& other) {
    return !other.host.empty() && std::ranges::count(builds, other.host, &PluginBuild::host) > 0;
  };
  const bool agree = builds.empty() || others.empty() || ShareALibrary(builds, others) ||
                     (is_shipped && std::ranges::none_of(others, has_our_host));
  for (const PluginBuild& other : others) {
    if (std::ranges::count(builds, other) == 0) builds.push_back(other);
  }
  return agree;
}

fs::path ScriptFilePath(const ExperimentSpec& spec, const std::string& name) {
  return spec.settings.Path("directory") / fs::path(name);
}

std::string ScriptFileDigest(const ExperimentSpec& spec, const std::string& name) {
  return RememberedDigest<ContentDigest>(ScriptFilePath(spec, name));
}

bool HaveSameCode(const ExperimentSpec& a, const ExperimentSpec& b) {
  const auto is_alike = [&](const auto& entry) {
    const auto other = b.script_files.find(entry.first);
    return other == b.script_files.end() || other->second.digest == entry.second.digest;
  };
  return (a.builds.empty() || b.builds.empty() || ShareALibrary(a.builds, b.builds)) &&
         std::ranges::all_of(a.script_files, is_alike);
}

}  // namespace uelu::host
