// Commands that no user types. The build runs `index`, which writes the index of a folder of
// plugins, and the host starts `worker`, the child process in which it calls a plugin.
#include "host/catalog/index.hpp"
#include "host/commands/command.hpp"
#include "host/report/report.hpp"
#include "host/worker/serve.hpp"

namespace uelu::host {
namespace {

class IndexCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("DIR", "", folder_, "");
    options.Require();
    options.Repeated("--library", "FILE", libraries_, "A library in that folder");
  }

  absl::Status Run() override {
    return WriteIndex(folder_, {libraries_.begin(), libraries_.end()});
  }

 private:
  std::string folder_;
  std::vector<std::string> libraries_;
};

class WorkerCommand : public Command {
 public:
  void Declare(Options&) override {}
  absl::Status Run() override { return ServeCalls(LoadResults); }
};

}  // namespace

std::unique_ptr<Command> MakeIndexCommand() { return std::make_unique<IndexCommand>(); }

std::unique_ptr<Command> MakeWorkerCommand() { return std::make_unique<WorkerCommand>(); }

}  // namespace uelu::host
