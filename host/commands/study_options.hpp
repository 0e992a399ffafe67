// The options that the commands which read a protocol share.
#ifndef UELU_HOST_COMMANDS_STUDY_OPTIONS_HPP_
#define UELU_HOST_COMMANDS_STUDY_OPTIONS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <uelu/request.hpp>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/commands/command.hpp"
#include "host/plan/plan.hpp"
#include "host/protocol/protocol.hpp"

namespace uelu::host {

struct LoadedProtocol {
  Protocol protocol;
  Catalog catalog;
};

// The names of the shipped protocols.
std::vector<std::string> Profiles();

// Which protocol, and which plugins.
struct ProtocolOptions {
  std::string file;
  std::string profile;
  std::vector<std::string> plugin_dirs;
  std::vector<std::string> formulas;

  // `usual` is the profile that stands in if the user names no protocol.
  void Declare(Options& options, const std::string& usual = "exploratory");
  absl::StatusOr<std::filesystem::path> ProtocolFile() const;
  absl::StatusOr<LoadedProtocol> Load() const;
};

// Where the data is, and how to get it.
struct DataOptions {
  std::string data_dir;
  std::string mirror;
  bool offline = false;

  void Declare(Options& options);
  // Fills in those three, with the environment's values where the user gave none.
  absl::Status ApplyTo(Request& request) const;
};

// What a run computes on.
struct ComputeOptions {
  std::string device = "auto";
  std::int64_t threads = 0;
  std::int64_t batch_threads = 0;

  void Declare(Options& options);
  // Fills in the device and the batch threads.
  absl::Status ApplyTo(Request& request) const;
};

// --set, --tune, --max-seeds, --margin, --rungs and --dry-run-modules.
void DeclareDesign(Options& options, PlanOptions& plan);
// InvalidArgument if a list of names ends in a .toml file, since the user meant that as the
// protocol.
absl::Status CheckSelection(const Selection& selection);

void DeclareOverrides(Options& options, std::vector<std::string>& overrides);

// `text` in lower case if it is one of the choices, and else an error about `option`.
absl::StatusOr<std::string> OneOf(const std::string& option, const std::string& text,
                                  const std::vector<std::string>& choices);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_STUDY_OPTIONS_HPP_
