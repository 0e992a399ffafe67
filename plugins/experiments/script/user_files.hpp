// Finding which of the user's files a command may read, without running it.
//
// The search starts from the command's words. It adds each file of code or configuration whose name
// is mentioned in a file that it has already added. That needs no knowledge of any language's
// imports, and errs towards adding too much.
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
  // Whether a shell runs the trainer, and so may hide the trainer's exit status.
  bool has_wrapper = false;
};

// Throws BadInput if the search finds too many files.
UserFiles FindUserFiles(const Request& request);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_USER_FILES_HPP_
