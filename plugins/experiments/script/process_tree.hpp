// A script and all that it starts, none of which outlives the run.
//
// A killed process cannot clean up, so the script is the child of a keeper: a fork of this process
// that adopts the script's orphans, and kills them all when this process calls Kill or dies. If the
// keeper is killed too, the next attempt finds them by a variable in their environment, the mark.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_

#include <filesystem>
#include <optional>
#include <string>

#include "sdk/base/process.hpp"

namespace uelu::script {

class ProcessTree {
 public:
  // Starts the script. This forks, so the calling process must have no other thread.
  ProcessTree(Invocation script, const Streams& streams, const std::filesystem::path& run_folder);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { Kill(); }

  // How the script itself ended, whatever its children did. Empty while it runs.
  std::optional<Exit> ScriptExit();
  // Sends the signal to every process. Returns whether any is alive; signal 0 only asks that.
  bool Signal(int signal) const;
  // Kills every process, and returns once all have gone.
  void Kill();

 private:
  std::string mark_;  // NAME=VALUE
  int keeper_ = 0;
  int socket_ = -1;  // to the keeper, which sends the script's Exit
  std::optional<Exit> exit_;
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_
