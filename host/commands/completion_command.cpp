// `uelu-host completion bash|zsh`. The script that it prints asks this command again, with --line.
#include <absl/strings/str_replace.h>

#include "host/commands/choices.hpp"
#include "host/commands/command.hpp"
#include "host/commands/parser.hpp"
#include "host/commands/study_options.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

constexpr std::string_view kBashScript = R"sh(_uelu() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word != *[.=] ]] || compopt -o nospace 2>/dev/null
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(HOST completion bash --line "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _uelu uelu-host uelu
)sh";

constexpr std::string_view kZshScript = R"sh(_uelu() {
  local -a found
  found=(${(f)"$(HOST completion zsh --line "${(j: :)${(@)words[1,CURRENT-1]}} $PREFIX" 2>/dev/null)"})
  (($#found)) || { _files; return }
  compadd -S '' -- ${(M)found:#*[.=]}
  compadd -- ${found:#*[.=]}
}
(($+functions[compdef])) || { autoload -Uz compinit && compinit }
compdef _uelu uelu-host uelu
)sh";

class CompletionCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("SHELL", "", shell_,
                 "bash or zsh; use it as: source <(uelu-host completion bash)");
    options.Require();
    options.Text("--line", "TEXT", line_, "Print the completions of this command line instead");
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const std::string shell, OneOf("the shell", shell_, Shells()));
    if (line_.empty())
      Print(absl::StrReplaceAll(shell == "bash" ? kBashScript : kZshScript,
                                {{"HOST", ShellLine({HostExecutable()})}}));
    for (const std::string& word : Completions(line_)) Print(word + "\n");
    return absl::OkStatus();
  }

 private:
  std::string shell_;
  std::string line_;
};

}  // namespace

std::unique_ptr<Command> MakeCompletionCommand() { return std::make_unique<CompletionCommand>(); }

}  // namespace uelu::host
