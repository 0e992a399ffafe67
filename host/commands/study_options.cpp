#include "host/commands/study_options.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <system_error>

#include "host/plan/experiments.hpp"
#include "host/study/names.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostThreads = 4096;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> ProtocolsIn(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".toml") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

absl::Status NoSuchProtocol(const fs::path& file) {
  std::vector<std::string> names = ProtocolsIn(AbsolutePath(file).parent_path());
  for (std::string& name : names) name = file.parent_path() / absl::StrCat(name, ".toml");
  const std::string stem = file.stem();
  const bool shipped = AmongNames(stem, ProtocolsIn(ShippedProtocolDir())) && names.empty();
  return NotFound(
      "the protocol ", file.string(), " does not exist",
      shipped ? "; the shipped one is --profile " + stem : Suggestion(file.string(), names));
}

}  // namespace

absl::StatusOr<std::string> OneOf(const std::string& option, const std::string& text,
                                  const std::vector<std::string>& choices) {
  if (AmongNames(text, choices)) return absl::AsciiStrToLower(text);
  return Invalid(option, " cannot be \"", text, "\"", Suggestion(text, choices));
}

std::vector<std::string> Profiles() {
  std::vector<std::string> names;
  for (const char* folder : kShippedProtocolFolders) {
    for (const std::string& name : ProtocolsIn(ShippedProtocolDir() / folder))
      names.push_back(folder + name);
  }
  return names;
}

void ProtocolOptions::Declare(Options& options, const std::string& usual) {
  options.Text("PROTOCOL", "", file, "A TOML file that describes the study");
  options.Text("--profile", "NAME", profile,
               "A shipped protocol in place of PROTOCOL: " + usual + " (the default), final, ...");
  options.Repeated("--plugin-dir", "DIR", plugin_dirs, "A folder with plugins of your own");
  options.Repeated(
      "--formula", "NAME=TEXT", formulas,
      "An activation of your own: 'mine=silu(z) * u', or for a role 'mine.norm=tanh(z)'");
}

absl::StatusOr<fs::path> ProtocolOptions::ProtocolFile() const {
  if (!file.empty() && !profile.empty())
    return Invalid("--profile stands in place of a protocol; give only one");
  if (!file.empty()) {
    if (!Exists(file)) return NoSuchProtocol(file);
    return fs::path(file);
  }
  if (profile.empty()) return ShippedProtocolDir() / "exploratory.toml";
  UELU_ASSIGN_OR_RETURN(const std::string name, OneOf("--profile", profile, Profiles()));
  return ShippedProtocolDir() / (name + ".toml");
}

absl::StatusOr<LoadedProtocol> ProtocolOptions::Load() const {
  LoadedProtocol loaded;
  UELU_ASSIGN_OR_RETURN(const fs::path protocol_file, ProtocolFile());
  const auto load_plugins =
      [&](std::vector<fs::path> folders) -> absl::StatusOr<std::vector<Activation>> {
    for (const std::string& folder : plugin_dirs) folders.push_back(AbsolutePath(folder));
    UELU_ASSIGN_OR_RETURN(loaded.catalog, Catalog::Load(folders));
    return loaded.catalog.CallableActivations();
  };
  UELU_ASSIGN_OR_RETURN(loaded.protocol, ReadProtocol(protocol_file, formulas, load_plugins));
  UELU_RETURN_IF_ERROR(DeclareScripts(loaded.protocol, loaded.catalog));
  return loaded;
}

void DataOptions::Declare(Options& options) {
  options.Text("--data-dir", "DIR", data_dir,
               "Holds the datasets (UELU_DATA_DIR; else $XDG_CACHE_HOME/uelu)");
  options.Flag("--offline", offline, "Download nothing; name any file that is missing");
  options.Text("--mirror", "URL", mirror, "Download from here instead (UELU_MIRROR)");
}

absl::Status DataOptions::ApplyTo(Request& request) const {
  std::string folder = data_dir.empty() ? Variable("UELU_DATA_DIR") : data_dir;
  if (folder.empty()) {
    const std::string cache = Variable("XDG_CACHE_HOME");
    if (!cache.starts_with('/') && Variable("HOME").empty())
      return Invalid("HOME is not set, so give --data-dir");
    folder = cache.starts_with('/') ? cache + "/uelu" : "~/.cache/uelu";
  }
  request.data_dir = AbsolutePath(folder);
  if (std::error_code ignored; fs::is_regular_file(request.data_dir, ignored)) {
    return Invalid("--data-dir must be a folder, but ", request.data_dir, " is a file");
  }
  request.mirror = mirror.empty() ? Variable("UELU_MIRROR") : mirror;
  request.offline = offline;
  return absl::OkStatus();
}

void ComputeOptions::Declare(Options& options) {
  options.Text("--device", "DEVICE", device, "auto (the default), cpu, cuda or cuda:N");
  options.Integer("--threads", 1, kMostThreads, threads,
                  "Threads for each run; by default its share of the cores");
  options.Integer(
      "--num-workers", 0, kMostThreads, batch_threads,
      "Threads that prepare batches ahead; by default none, or 4 for data that a GPU cannot hold");
}

absl::Status ComputeOptions::ApplyTo(Request& request) const {
  request.batch_threads = batch_threads;
  request.device = absl::AsciiStrToLower(device);
  const std::string index = request.device.starts_with("cuda:") ? request.device.substr(5) : "";
  if (!index.empty() && index.size() <= 2 && std::ranges::all_of(index, absl::ascii_isdigit)) {
    return absl::OkStatus();
  }
  return OneOf("--device", device, {"auto", "cpu", "cuda", "cuda:0"}).status();
}

void DeclareOverrides(Options& options, std::vector<std::string>& overrides) {
  options.Repeated("--set", "KEY=VALUE", overrides,
                   "Changes a setting: epochs=1, gpt.max_iters=200, tuelu.beta=1, "
                   "gpt.tuelu.beta=0.5, or a sweep such as uelu.beta=0.5,1,2 or gpt.n_embd=64,128");
}

void DeclareDesign(Options& options, PlanOptions& plan) {
  DeclareOverrides(options, plan.overrides);
  options.Repeated("--tune", "KEY=A,B,C", plan.tune,
                   "Gives each activation its best of these values");
  options.Text("--max-seeds", "N", plan.max_seeds,
               "Adds seeds, up to N, until each comparison is decided");
  options.Text("--margin", "X", plan.margin, "A smaller difference is equivalence");
  options.Text("--rungs", "N", plan.rungs,
               "Runs the first N rungs of a ladder; compare.toml has three sizes");
  options.Flag("--dry-run-modules", plan.dry_run, "Shrink each experiment to seconds");
}

absl::Status CheckSelection(const Selection& selection) {
  for (const auto* names : {&selection.experiments, &selection.activations, &selection.seeds}) {
    if (names->empty() || !names->back().ends_with(".toml")) continue;
    return Invalid(names->back(),
                   " was read as part of the list before it; give the protocol first");
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
