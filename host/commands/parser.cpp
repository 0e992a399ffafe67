#include "host/commands/parser.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "host/study/installation.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

// Every option takes text: CLI11's own conversions read "010" as 8, and are slow to compile.
class Parser : public Options {
 public:
  explicit Parser(const CommandEntry& command)
      : app_(command.help, absl::StrCat("uelu-host ", command.name)) {
    app_.allow_extras();
  }

  void Flag(const std::string& name, bool& target, const std::string& help) override {
    names_.push_back(name);
    app_.add_flag_callback(name, [&target] { target = true; }, help)->disable_flag_override();
  }

  void Text(const std::string& name, const std::string& value, std::string& target,
            const std::string& help) override {
    Add(name, value, help, [&target](const Words& words) { target = words.back(); })->take_last();
  }

  void Integer(const std::string& name, std::int64_t minimum, std::int64_t maximum,
               std::int64_t& target, const std::string& help) override {
    Add(name, "N", help, [=, &target](const Words& words) {
      if (absl::SimpleAtoi(words.back(), &target) && target >= minimum && target <= maximum) return;
      throw CLI::ValidationError(
          absl::StrFormat("%s takes a whole number from %d to %d, not \"%s\"", name, minimum,
                          maximum, words.back()));
    })->take_last();
  }

  void List(const std::string& name, const std::string& value, Words& target,
            const std::string& help) override {
    Add(name, value, help, [&target](const Words& words) { target = words; })
        ->expected(1, CLI::detail::expected_max_vector_size)
        ->allow_extra_args()
        ->take_all()
        ->delimiter(name.starts_with('-') ? ',' : '\0');
  }

  void Repeated(const std::string& name, const std::string& value, Words& target,
                const std::string& help) override {
    Add(name, value, help, [&target](const Words& words) { target = words; })->take_all();
  }

  void Require(const std::string& name) override { app_.get_option(name)->required(); }

  // False if the user asked for the help instead.
  absl::StatusOr<bool> Parse(Words reversed) {
    std::string problem;
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      Print(app_.help());
      return false;
    } catch (const CLI::ParseError& error) {
      problem = error.what();
    }
    // A misspelt option comes first, since it often causes the other problem.
    for (const std::string& extra : app_.remaining()) {
      if (extra == "--") continue;
      if (extra.starts_with('-')) {
        const std::string name = extra.substr(0, extra.find('='));
        return absl::InvalidArgumentError(absl::StrCat(
            name, " is not an option of `", app_.get_name(), "`", Suggestion(name, names_)));
      }
      if (problem.empty()) problem = absl::StrCat("the argument \"", extra, "\" is one too many");
    }
    if (problem.empty()) return true;
    return absl::InvalidArgumentError(
        absl::StrCat(problem, "; see `", app_.get_name(), " --help`"));
  }

 private:
  CLI::Option* Add(const std::string& name, const std::string& value, const std::string& help,
                   const std::function<void(const Words&)>& store) {
    if (name.starts_with('-')) names_.push_back(name);
    const CLI::callback_t callback = [name, store](const Words& words) {
      // An empty value usually comes from an unset shell variable, so it is an error and not the
      // default.
      if (std::ranges::count(words, "") > 0) throw CLI::ValidationError(name + " is empty");
      store(words);
      return true;
    };
    return app_.add_option(name, callback, help)->type_name(value);
  }

  CLI::App app_;
  Words names_{"--help"};
};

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

absl::StatusOr<std::unique_ptr<Command>> ParseCommandLine(const Words& arguments) {
  if (arguments.empty()) return absl::InvalidArgumentError("a command is needed\n\n" + Usage());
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
    Parser parser(entry);
    command->Declare(parser);
    const absl::StatusOr<bool> wanted = parser.Parse({arguments.rbegin(), arguments.rend() - 1});
    if (!wanted.ok()) return wanted.status();
    if (!*wanted) command.reset();
    return command;
  }
  if (name.starts_with('-') || name.ends_with(".toml")) {
    return absl::InvalidArgumentError(
        absl::StrCat("a command comes first, as in `uelu-host run ", name, "`; see --help"));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", name, "\" is not a command", Suggestion(name, names)));
}

}  // namespace uelu::host
