// A script and all that it starts, none of which outlives the run.
//
// A killed process can clean up nothing, so the script is the child of a keeper: a fork of this
// process, which adopts the script's orphans and kills them all once this process lets go of it or
// dies. In case the keeper is killed too, they carry a mark of their run in their environment, by
// which the next attempt finds them.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_

#include <filesystem>
#include <optional>
#include <string>

#include "sdk/base/process.hpp"

namespace uelu::script {

class ProcessTree {
 public:
  // This process must have no other thread.
  ProcessTree(Invocation script, const Streams& streams, const std::filesystem::path& run_folder);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { Kill(); }

  // Of the script itself. Empty while it runs.
  std::optional<Exit> ScriptExit();
  // Sends it to every process. Returns whether any is alive; signal 0 only asks that.
  bool Signal(int signal) const;
  // Returns once all have gone.
  void Kill();

 private:
  std::string mark_;  // NAME=VALUE
  int keeper_ = 0;
  int socket_ = -1;  // to the keeper, which sends the script's Exit
  std::optional<Exit> exit_;
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_PROCESS_TREE_HPP_
