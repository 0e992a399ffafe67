#include "host/catalog/probe.hpp"

#include <absl/strings/str_cat.h>
#include <elf.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <fstream>
#include <set>

#include "host/study/names.hpp"
#include "host/worker/worker.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kProbesAtOnce = 8;
constexpr std::chrono::seconds kPatience(60);  // LibTorch loads slowly from a cold network disk

Elf64_Half OwnProcessor() {
  Elf64_Ehdr header{};
  std::ifstream("/proc/self/exe", std::ios::binary)
      .read(reinterpret_cast<char*>(&header), sizeof(header));
  return header.e_machine;
}

// Checks the file before it is loaded. The loader would die of SIGBUS on a truncated file, and
// would say that a library for another processor does not exist.
absl::Status CheckElf(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return Invalid("cannot read it: ", error.message());
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return Invalid("cannot read it: ", strerror(errno));
  Elf64_Ehdr header{};
  stream.read(reinterpret_cast<char*>(&header), sizeof(header));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return Invalid(
        "it is not a Linux shared library; build it with `c++ -std=c++20 -shared -fPIC`");
  }
  if (size < sizeof(header) || (header.e_ident[EI_CLASS] == ELFCLASS64 &&
                                size < header.e_shoff + header.e_shnum * header.e_shentsize)) {
    return Invalid("it is truncated, at ", size, " bytes; copy or build it again");
  }
  if (static const Elf64_Half kOwn = OwnProcessor(); kOwn != EM_NONE && header.e_machine != kOwn) {
    return Invalid("it was built for another kind of processor; build it again on this machine");
  }
  return absl::OkStatus();
}

absl::Status Check(const std::vector<Setting>& settings) {
  std::set<std::string> seen;
  for (const Setting& setting : settings) {
    UELU_RETURN_IF_ERROR(CheckName(setting.name()));
    if (setting.name().find('.') != std::string::npos || !seen.insert(setting.name()).second) {
      return Invalid("the setting \"", setting.name(),
                     "\" is declared twice, or has a dot in its name");
    }
    const auto is_leader = [&](const Setting& other) {
      return other.default_value.type == UELU_TYPE_NUMBER &&
             setting.choices == std::vector{other.name()};
    };
    if ((setting.flags & UELU_SETTING_FOLLOWS) != 0 &&
        (setting.default_value.type != UELU_TYPE_NUMBER ||
         std::ranges::none_of(settings, is_leader))) {
      return Invalid("the setting \"", setting.name(),
                     "\" follows another, so both must be declared as numbers");
    }
  }
  return absl::OkStatus();
}

absl::Status Check(const Activation& activation) {
  for (const std::string& alias : activation.aliases) UELU_RETURN_IF_ERROR(CheckName(alias));
  return formula::Check(RoleFormula{activation.role, activation.formula});
}

absl::Status Check(const ExperimentPlugin& experiment) {
  const Schema& schema = experiment.schema;
  UELU_RETURN_IF_ERROR(At("its curve file", CheckName(schema.curve_file)));
  if (!schema.curve_file.ends_with(".csv") || schema.curve_file == "final_metrics.csv") {
    return Invalid("its curve file's name must end in .csv, and differ from final_metrics.csv");
  }
  for (const Metric& metric : schema.curve_metrics) {
    if (!metric.figure.empty()) UELU_RETURN_IF_ERROR(At("a figure", CheckName(metric.figure)));
  }
  return Check(experiment.settings);
}

absl::Status Check(const ReporterPlugin& reporter) { return Check(reporter.settings); }

template <typename Plugin>
absl::Status CheckEach(const std::vector<Plugin>& plugins, std::string_view kind) {
  std::vector<std::string> seen;
  for (const Plugin& plugin : plugins) {
    UELU_RETURN_IF_ERROR(CheckName(plugin.name));
    const std::string place = absl::StrCat(kind, " \"", plugin.name, "\"");
    if (AmongNames(plugin.name, seen)) return Invalid(place, " is declared twice");
    seen.push_back(plugin.name);
    UELU_RETURN_IF_ERROR(At(place, Check(plugin)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Worker>> StartProbe(const fs::path& file) {
  UELU_RETURN_IF_ERROR(CheckElf(file));
  return Worker::Start({.kind = CallKind::kProbe, .library = fs::absolute(file)});
}

absl::StatusOr<Library> FinishProbe(const fs::path& file,
                                    absl::StatusOr<std::unique_ptr<Worker>> started) {
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Worker> worker, std::move(started));
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  SlowWait wait(file.string() + " to load");
  while (!worker->Ended()) {
    wait.Tick();
    if (std::chrono::steady_clock::now() > deadline)
      return Invalid("it did not finish loading within ", kPatience.count(), " s");
    Worker::WaitForNews({worker.get()});
  }
  Reply reply = worker->TakeReply();
  UELU_RETURN_IF_ERROR(StatusOf(reply));
  UELU_RETURN_IF_ERROR(CheckEach(reply.library.activations, "the activation"));
  UELU_RETURN_IF_ERROR(CheckEach(reply.library.experiments, "the experiment"));
  UELU_RETURN_IF_ERROR(CheckEach(reply.library.reporters, "the reporter"));
  return std::move(reply.library);
}

}  // namespace

std::vector<absl::StatusOr<Library>> ProbeLibraries(const std::vector<fs::path>& files) {
  std::vector<absl::StatusOr<Library>> libraries;
  std::deque<absl::StatusOr<std::unique_ptr<Worker>>> probes;
  for (std::size_t started = 0; libraries.size() < files.size(); probes.pop_front()) {
    while (started < files.size() && probes.size() < kProbesAtOnce) {
      probes.push_back(StartProbe(files[started++]));
    }
    absl::StatusOr<Library> library =
        FinishProbe(files[libraries.size()], std::move(probes.front()));
    if (!library.ok()) {
      library = Invalid(files[libraries.size()].string(), ": ", library.status().message());
    }
    libraries.push_back(std::move(library));
  }
  return libraries;
}

}  // namespace uelu::host
