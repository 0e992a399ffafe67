// `uelu-host worker`: the child process in which the host calls a plugin.
#include "host/commands/command.hpp"
#include "host/report/report.hpp"
#include "host/worker/serve.hpp"

namespace uelu::host {
namespace {

class WorkerCommand : public Command {
 public:
  void Declare(Options&) override {}
  absl::Status Run() override { return ServeCalls(LoadResults); }
};

}  // namespace

std::unique_ptr<Command> MakeWorkerCommand() { return std::make_unique<WorkerCommand>(); }

}  // namespace uelu::host
