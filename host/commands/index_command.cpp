// `uelu-host index`: writes a folder's index of plugins. The build calls it for the shipped ones.
#include "host/catalog/index.hpp"
#include "host/commands/command.hpp"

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

}  // namespace

std::unique_ptr<Command> MakeIndexCommand() { return std::make_unique<IndexCommand>(); }

}  // namespace uelu::host
