// The words that an option accepts. Its command checks against them, and completion offers them.
#ifndef UELU_HOST_COMMANDS_CHOICES_HPP_
#define UELU_HOST_COMMANDS_CHOICES_HPP_

#include <string>
#include <vector>

namespace uelu::host {

inline std::vector<std::string> Executors() { return {"local", "slurm"}; }
inline std::vector<std::string> ExportForms() {
  return {"pytorch", "cuda", "latex", "huggingface"};
}
inline std::vector<std::string> Shells() { return {"bash", "zsh"}; }

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_CHOICES_HPP_
