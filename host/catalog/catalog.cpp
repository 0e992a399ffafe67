#include "host/catalog/catalog.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "host/catalog/index.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Library files in the order found. One file that two paths lead to is kept once.
class LibraryFinder {
 public:
  absl::Status Add(const fs::path& place) {
    std::error_code error;
    std::set<fs::path> found;
    if (fs::is_regular_file(place, error)) {
      found.insert(place);
    } else {
      for (const fs::directory_entry& entry : fs::directory_iterator(place, error)) {
        const std::string name = entry.path().filename();
        if (name.ends_with(".so") && !name.starts_with('.')) found.insert(entry.path());
      }
    }
    if (error)
      return Invalid("cannot read the plugin folder ", place.string(), ": ", error.message());
    for (const fs::path& file : found) {
      struct stat status{};
      if (stat(file.c_str(), &status) != 0 || seen_.emplace(status.st_dev, status.st_ino).second) {
        files_.push_back(fs::absolute(file));
      }
    }
    return absl::OkStatus();
  }

  const std::vector<fs::path>& files() const { return files_; }

 private:
  std::vector<fs::path> files_;
  std::set<std::pair<dev_t, ino_t>> seen_;
};

template <typename Plugin>
void Enter(std::vector<Plugin> plugins, const DefiningFile& origin, std::string_view kind,
           std::vector<Listed<Plugin>>& list) {
  for (Plugin& plugin : plugins) {
    const auto same = std::ranges::find_if(
        list, [&](const Listed<Plugin>& old) { return SameName(old.plugin.name, plugin.name); });
    if (same == list.end()) {
      list.push_back({std::move(plugin), origin});
    } else if (const auto shadows = Shadows(origin, same->origin, kind, plugin.name);
               !shadows.ok()) {
      same->clash = shadows.status();
      Warn(same->clash.message());
    } else if (*shadows) {
      auto shadowed = std::make_shared<const Listed<Plugin>>(std::move(*same));
      *same = {.plugin = std::move(plugin), .origin = origin, .shadowed = std::move(shadowed)};
    }
  }
}

std::vector<std::string> AliasesOf(const Activation& activation) { return activation.aliases; }
std::vector<std::string> AliasesOf(const auto&) { return {}; }

template <typename Plugin>
absl::StatusOr<const Listed<Plugin>*> Find(const std::vector<Listed<Plugin>>& list,
                                           std::string_view name, std::string_view kind,
                                           const std::string& hint) {
  const auto names_of = [](const auto& listed) {
    return std::pair(listed.plugin.name, AliasesOf(listed.plugin));
  };
  const auto found =
      FindNamed(list, name, names_of, absl::StrCat("there is no ", kind, " \"", name, "\""));
  if (!found.ok()) return NotFound(found.status().message(), hint);
  return (*found)->clash.ok() ? found : (*found)->clash;
}

}  // namespace

absl::StatusOr<Catalog> Catalog::Load(const std::vector<fs::path>& plugin_dirs) {
  LibraryFinder finder;
  if (const absl::Status status = finder.Add(ShippedPluginDir()); !status.ok()) {
    Warn(status.message());
  }
  const std::size_t shipped_count = finder.files().size();
  const char* variable = std::getenv("UELU_PLUGIN_PATH");
  for (const std::string_view folder :
       absl::StrSplit(variable == nullptr ? "" : variable, ':', absl::SkipEmpty())) {
    if (const absl::Status status = finder.Add(folder); !status.ok()) {
      Warn(absl::StrCat("UELU_PLUGIN_PATH: ", status.message()));
    }
  }
  for (const fs::path& folder : plugin_dirs) UELU_RETURN_IF_ERROR(finder.Add(folder));

  Catalog catalog;
  catalog.plugin_dirs = plugin_dirs;
  std::vector<absl::StatusOr<Library>> libraries = DescribeLibraries(finder.files());
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    const fs::path& file = finder.files()[i];
    if (!libraries[i].ok()) {
      catalog.broken.push_back({file, std::string(libraries[i].status().message())});
      Warn(absl::StrCat("skipping ", catalog.broken.back().problem));
      continue;
    }
    const DefiningFile origin{.file = file, .shipped = i < shipped_count};
    Enter(std::move(libraries[i]->activations), origin, "activation", catalog.activations);
    Enter(std::move(libraries[i]->experiments), origin, "experiment", catalog.experiments);
    Enter(std::move(libraries[i]->reporters), origin, "reporter", catalog.reporters);
  }
  return catalog;
}

absl::StatusOr<const Listed<Activation>*> Catalog::FindActivation(std::string_view name) const {
  return Find(activations, name, "activation plugin", BrokenHint());
}

absl::StatusOr<const Listed<ExperimentPlugin>*> Catalog::FindExperiment(
    std::string_view name, const std::string& entry) const {
  if (by_entry.contains(entry)) return &by_entry.at(entry);
  return Find(experiments, name, "experiment plugin", BrokenHint());
}

absl::StatusOr<const Listed<ReporterPlugin>*> Catalog::FindReporter(std::string_view name) const {
  return Find(reporters, name, "reporter", BrokenHint());
}

std::vector<Activation> Catalog::CallableActivations() const {
  std::vector<Activation> callable;
  for (const Listed<Activation>& listed : activations) {
    if (listed.clash.ok()) callable.push_back(listed.plugin);
  }
  return callable;
}

std::string Catalog::BrokenHint() const {
  std::string hint;
  for (const Broken& library : broken) {
    absl::StrAppend(&hint, "\n  It may be in ", library.file.string(), ", which did not load.");
  }
  return hint;
}

}  // namespace uelu::host
