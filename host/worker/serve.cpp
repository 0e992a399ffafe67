#include "host/worker/serve.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <fstream>

#include "host/terminal/signals.hpp"
#include "host/worker/plugin_host.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

using detail::CopyList;
using detail::ReadStruct;
using detail::Text;

// Bounds any leak that the process's size does not show, such as one of GPU memory.
constexpr int kMostRunsOfAProcess = 1000;

// A process only ever has one library, and never unloads it: LibTorch does not survive that.
UeluPlugin Load(const Call& call, PluginHost& host) {
  // The caller of a probe puts the library's name before the message.
  const std::string subject = call.kind == CallKind::kProbe ? "it" : call.library;
  boost::dll::fs::error_code error;
  static boost::dll::shared_library library;
  if (!library.is_loaded())
    library.load(std::filesystem::canonical(call.library).string(), boost::dll::load_mode::rtld_now,
                 error);
  if (error) {
    const char* cause = dlerror();
    host.Fail(
        absl::StrCat(subject, " cannot be loaded: ", cause == nullptr ? error.message() : cause));
  }
  if (!library.has(UELU_ENTRY_NAME)) {
    host.Fail("it does not export the symbol " UELU_ENTRY_NAME ", so it is not a uelu plugin");
  }
  const UeluPlugin* plugin =
      library.get<std::remove_pointer_t<UeluEntry>>(UELU_ENTRY_NAME)(host.abi());
  if (plugin == nullptr) host.Fail(absl::StrCat("it refused to load: ", host.reply().error));
  if (plugin->abi_version > UELU_ABI_VERSION || plugin->abi_version == 0) {
    host.Fail(absl::StrFormat(
        "it was built for ABI version %d, but this host knows versions 1 to %d; rebuild it against "
        "this SDK, or use a later release of uelu",
        plugin->abi_version, UELU_ABI_VERSION));
  }
  const UeluPlugin descriptor = ReadStruct(plugin, "its descriptor");
  detail::RequireItems(descriptor.experiments, descriptor.experiment_count);
  detail::RequireItems(descriptor.reporters, descriptor.reporter_count);
  return descriptor;
}

Library Describe(const UeluPlugin& plugin, const std::map<std::string, std::string>& roles) {
  Library library{plugin.abi_version,
                  CopyList<Activation>(plugin.activations, plugin.activation_count),
                  {},
                  {}};
  for (const auto& [name, role] : roles) {
    const auto activation = std::ranges::find(library.activations, name, &Activation::name);
    if (activation == library.activations.end())
      throw std::invalid_argument("it assigns a role to \"" + name +
                                  "\", which it does not declare");
    activation->role = role;
  }
  for (std::uint64_t i = 0; i < plugin.experiment_count; ++i) {
    const UeluExperiment e = ReadStruct(plugin.experiments[i], "an experiment");
    if (e.prepare == nullptr || e.run == nullptr) {
      throw std::invalid_argument("the experiment \"" + Text(e.name) + "\" lacks prepare or run");
    }
    library.experiments.push_back({Text(e.name), Text(e.help), e.version,
                                   CopyList<Setting>(e.settings, e.setting_count),
                                   Schema::Copy(e.schema), e.evaluate != nullptr, e.takes});
  }
  for (std::uint64_t i = 0; i < plugin.reporter_count; ++i) {
    const UeluReporter r = ReadStruct(plugin.reporters[i], "a reporter");
    if (r.report == nullptr) {
      throw std::invalid_argument("the reporter \"" + Text(r.name) + "\" lacks report");
    }
    library.reporters.push_back({Text(r.name), Text(r.help),
                                 CopyList<Setting>(r.settings, r.setting_count),
                                 (r.flags & UELU_REPORTER_LIVE) != 0});
  }
  return library;
}

template <typename Struct>
Struct Named(const Struct* const* items, std::uint64_t count, const std::string& name) {
  for (std::uint64_t i = 0; i < count; ++i) {
    if (const Struct item = ReadStruct(items[i], "a plugin"); Text(item.name) == name) return item;
  }
  throw std::runtime_error("the library no longer has \"" + name + "\"");
}

std::int32_t CallExperiment(const UeluPlugin& plugin, const Call& call, PluginHost& host) {
  const UeluExperiment experiment = Named(plugin.experiments, plugin.experiment_count, call.plugin);
  if (call.kind == CallKind::kRun && experiment.version != call.version) {
    host.Fail(absl::StrFormat("%s now has version %d of \"%s\", but the study was planned with %d",
                              call.library, experiment.version, call.plugin, call.version));
  }
  const auto function = call.kind == CallKind::kPrepare ? experiment.prepare
                        : call.kind == CallKind::kRun   ? experiment.run
                                                        : experiment.evaluate;
  Loan loan;
  return function(experiment.self, call.request.Lend(loan), host.abi());
}

std::int32_t CallReporter(const UeluPlugin& plugin, const Call& call,
                          const ResultsLoader& load_results, PluginHost& host) {
  const UeluReporter reporter = Named(plugin.reporters, plugin.reporter_count, call.plugin);
  ReportRequest request = OrThrow(load_results(call.study_dir, call.selection));
  request.settings = call.request.settings;
  request.output_dir = call.request.path;
  host.OfferExtensionsOf(request);
  Loan loan;
  return reporter.report(reporter.self, request.Lend(loan), host.abi());
}

// Whether the process has kept so much memory that the next run might not fit in its share.
bool HoldsTooMuchMemory(std::int64_t share) {
  std::int64_t total = 0;
  std::int64_t resident = 0;
  std::int64_t of_files = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> of_files;
  return share > 0 && (resident - of_files) * sysconf(_SC_PAGESIZE) > share / 2;
}

std::int32_t Serve(const Call& call, const ResultsLoader& load_results, PluginHost& host) try {
  const UeluPlugin plugin = Load(call, host);
  if (call.kind == CallKind::kReport) return CallReporter(plugin, call, load_results, host);
  if (call.kind != CallKind::kProbe) return CallExperiment(plugin, call, host);
  host.reply().library = Describe(plugin, host.assigned_roles());
  return UELU_DONE;
} catch (const BadInput& error) {
  host.Fail(error.what(), UELU_BAD_INPUT);
} catch (const std::exception& error) {
  host.Fail(error.what());
}

}  // namespace

absl::Status ServeCalls(const ResultsLoader& load_results) {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode))
    return Invalid("only uelu-host itself starts a worker");
  DeferStopSignals();
  Channel channel(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  // When memory runs out, the kernel should kill a worker and spare the host that reports it.
  std::ofstream("/proc/self/oom_score_adj") << 500;

  for (int calls = 1; const std::optional<Call> call = channel.ReceiveCall(); ++calls) {
    // A signal that came before this run must not stop it. The host starts a new process instead.
    if (calls > 1 && StopSignal() != 0) break;
    PluginHost host(channel, *call);
    const std::int32_t outcome = Serve(*call, load_results, host);
    if (calls == kMostRunsOfAProcess || HoldsTooMuchMemory(call->request.memory_bytes))
      host.reply().reusable = false;
    host.Finish(outcome);
  }
  _exit(0);
}

}  // namespace uelu::host
