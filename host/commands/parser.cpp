#include "host/commands/parser.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "host/terminal/console.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

// Every option takes text: CLI11's own conversions read "010" as 8, and are slow to compile.
void AddOption(const Option& option, CLI::App& app) {
  if (option.arity == Arity::kNone) {
    app.add_flag_callback(
           option.name, [&] { option.store({}); }, option.help)
        ->disable_flag_override();
    return;
  }
  const CLI::callback_t callback = [&](const Words& words) {
    // An empty value usually comes from an unset shell variable, so it does not mean the default.
    if (std::ranges::count(words, "") > 0) throw CLI::ValidationError(option.name + " is empty");
    option.store(words);
    return true;
  };
  CLI::Option* added = app.add_option(option.name, callback, option.help);
  added->type_name(option.value_name)->required(option.is_required);
  if (option.arity == Arity::kList) {
    added->expected(1, CLI::detail::expected_max_vector_size)
        ->allow_extra_args()
        ->delimiter(option.name.starts_with('-') ? ',' : '\0');
  }
  option.arity == Arity::kOne ? added->take_last() : added->take_all();
}

// Returns false if the user asked for the help instead.
absl::StatusOr<bool> ParseOptions(const CommandEntry& command, const Options& options,
                                  Words reversed) {
  CLI::App app(command.help, absl::StrCat("uelu-host ", command.name));
  app.allow_extras();
  Words names = {"--help"};
  for (const Option& option : options.list) {
    AddOption(option, app);
    if (option.name.starts_with('-')) names.push_back(option.name);
  }
  std::string problem;
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    Print(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  // A misspelt option comes first, since it often causes the other problem.
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    if (extra.starts_with('-')) {
      const std::string name = extra.substr(0, extra.find('='));
      return Invalid(name, " is not an option of `", app.get_name(), "`", Suggestion(name, names));
    }
    if (problem.empty()) problem = absl::StrCat("the argument \"", extra, "\" is one too many");
  }
  if (problem.empty()) return true;
  return Invalid(problem, "; see `", app.get_name(), " --help`");
}

std::string Usage() {
  std::string text =
      "Compares activation functions by training models with them.\n\n"
      "uelu-host COMMAND [OPTIONS]\n\n";
  for (const CommandEntry& command : Commands()) {
    if (*command.help != '\0')
      absl::StrAppendFormat(&text, "  %-12s%s\n", command.name, command.help);
  }
  return text + "\n`uelu-host COMMAND --help` lists a command's options.";
}

}  // namespace

void Options::Integer(const std::string& name, std::int64_t minimum, std::int64_t maximum,
                      std::int64_t& target, const std::string& help) {
  const auto store = [=, &target](const Words& words) {
    if (absl::SimpleAtoi(words.back(), &target) && target >= minimum && target <= maximum) return;
    throw CLI::ValidationError(absl::StrFormat("%s takes a whole number from %d to %d, not \"%s\"",
                                               name, minimum, maximum, words.back()));
  };
  list.push_back({name, "N", help, Arity::kOne, store});
}

absl::StatusOr<std::unique_ptr<Command>> ParseCommandLine(const Words& arguments) {
  if (arguments.empty()) return Invalid("a command is needed\n\n" + Usage());
  const std::string& name = arguments.front();
  if (name == "help" && arguments.size() > 1) return ParseCommandLine({arguments[1], "--help"});
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    Print(name == "--version" ? absl::StrCat("uelu ", Version(), "\n") : Usage() + "\n");
    return nullptr;
  }
  Words names;
  for (const CommandEntry& entry : Commands()) {
    if (*entry.help != '\0') names.emplace_back(entry.name);
    if (name != entry.name) continue;
    std::unique_ptr<Command> command = entry.make();
    command->arguments = arguments;
    Options options;
    command->Declare(options);
    const absl::StatusOr<bool> wanted =
        ParseOptions(entry, options, {arguments.rbegin(), arguments.rend() - 1});
    if (!wanted.ok()) return wanted.status();
    if (!*wanted) command.reset();
    return command;
  }
  if (name.starts_with('-') || name.ends_with(".toml"))
    return Invalid("a command comes first, as in `uelu-host run ", name, "`; see --help");
  return Invalid("\"", name, "\" is not a command", Suggestion(name, names));
}

}  // namespace uelu::host
