// The plugins that a command can use.
#ifndef UELU_HOST_CATALOG_CATALOG_HPP_
#define UELU_HOST_CATALOG_CATALOG_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/catalog/shadowing.hpp"
#include "host/study/library.hpp"

namespace uelu::host {

template <typename Plugin>
struct Listed {
  Plugin plugin;
  DefiningFile origin;
  absl::Status clash{};  // not ok if another of the user's libraries has the name too
  std::shared_ptr<const Listed> shadowed{};  // the shipped one of the same name, if any

  bool HasShippedName() const { return origin.shipped || shadowed != nullptr; }
};

struct Catalog {
  // Lists the shipped libraries, and those in UELU_PLUGIN_PATH and `plugin_dirs`. It warns of a
  // broken one and carries on, and gives notice where a user's plugin replaces a shipped one.
  static absl::StatusOr<Catalog> Load(const std::vector<std::filesystem::path>& plugin_dirs);

  // These find a plugin by name or alias, in any letter case. NotFound suggests the nearest name,
  // and a name that two of the user's libraries define is an error too. `entry` is the name of a
  // protocol's experiment; if that is a script, its own declaration in `by_entry` is returned.
  absl::StatusOr<const Listed<Activation>*> FindActivation(std::string_view name) const;
  absl::StatusOr<const Listed<ExperimentPlugin>*> FindExperiment(
      std::string_view name, const std::string& entry = "") const;
  absl::StatusOr<const Listed<ReporterPlugin>*> FindReporter(std::string_view name) const;

  // The activations that a formula may call: all whose names do not clash.
  std::vector<Activation> CallableActivations() const;

  // The end of a message about a missing plugin, naming the libraries that did not load.
  std::string BrokenHint() const;

  std::vector<std::filesystem::path> plugin_dirs;  // those that Load was given

  // Each in the order found: shipped ones first, and by file name within a folder.
  std::vector<Listed<Activation>> activations;
  std::vector<Listed<ExperimentPlugin>> experiments;
  std::vector<Listed<ReporterPlugin>> reporters;
  // For each script in the protocol, by the name of its entry: a copy of its plugin, with the
  // settings and metrics that the entry declares. DeclareScripts fills it in.
  std::map<std::string, Listed<ExperimentPlugin>> by_entry;

  struct Broken {
    std::filesystem::path file;
    std::string problem;
  };
  std::vector<Broken> broken;
};

}  // namespace uelu::host

#endif  // UELU_HOST_CATALOG_CATALOG_HPP_
