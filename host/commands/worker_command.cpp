// `uelu-host worker`: the child process in which the host makes one call into a plugin.
#include "host/commands/command.hpp"
#include "host/report/report.hpp"
#include "host/worker/serve.hpp"

namespace uelu::host {
namespace {

class WorkerCommand : public Command {
 public:
  void Declare(Options&) override {}
  absl::Status Run() override { return ServeCall(LoadResults); }
};

}  // namespace

std::unique_ptr<Command> MakeWorkerCommand() { return std::make_unique<WorkerCommand>(); }

}  // namespace uelu::host
