// Finding the files of the user's that a command may read, without running it.
//
// It begins with the command's words, and takes each file of code or configuration whose name is
// mentioned in one that it already has. That needs no knowledge of a language's imports, and errs
// towards taking too much.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_USER_FILES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_USER_FILES_HPP_

#include <filesystem>
#include <set>
#include <string>
#include <uelu/request.hpp>

namespace uelu::script {

struct UserFiles {
  // By their paths from the folder that the command runs in.
  std::set<std::string> code;
  std::set<std::string> inputs;  // configurations, and any other file that the command names

  // The folders in which Python may look for a module before it looks in PYTHONPATH.
  std::set<std::filesystem::path> first_import_folders;
  // Whether a shell runs the trainer, and so may give another program's exit status for its own.
  bool has_wrapper = false;
};

// Throws BadInput if there are too many.
UserFiles FindUserFiles(const Request& request);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_USER_FILES_HPP_
