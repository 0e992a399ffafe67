#include "plugins/experiments/script/user_files.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <uelu/host.hpp>
#include <utility>
#include <vector>

#include "plugins/experiments/script/command.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/formula/text/json.hpp"

namespace uelu::script {
namespace {

namespace fs = std::filesystem;
using Names = std::initializer_list<std::string_view>;

constexpr std::size_t kMostFiles = 10'000;
constexpr std::size_t kLargestText = 1 << 20;

bool IsOneOf(const fs::path& name, Names names) {
  return std::ranges::count(names, absl::AsciiStrToLower(name.string())) > 0;
}

bool Holds(const fs::path& folder, Names names) {
  return std::ranges::any_of(names, [&](auto name) { return Exists(folder / name); });
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool IsCode(const fs::path& file) {
  if (!file.has_extension()) return access(file.c_str(), X_OK) == 0;
  return IsOneOf(file.extension(), {".py",  ".pyx", ".ipynb", ".sh", ".bash", ".zsh", ".jl", ".r",
                                    ".lua", ".m",   ".pl",    ".rb", ".js",   ".ts",  ".c",  ".cc",
                                    ".cpp", ".cu",  ".cuh",   ".h",  ".hpp",  ".rs",  ".so"});
}

// The words of the text that could be paths.
std::vector<std::string> PathsIn(std::string_view text) {
  std::string spaced(text);
  const auto is_other = [](char c) {
    return !absl::ascii_isalnum(c) && absl::ascii_isascii(c) && !absl::StrContains("_-./", c);
  };
  std::ranges::replace_if(spaced, is_other, ' ');
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

// A protocol does not count among a script's files, though scripts often mention one. A trainer's
// own configuration may have `extends` too, so that counts only if it leads to a protocol.
bool IsProtocol(fs::path file) {
  constexpr int kLongestChain = 16;
  for (int link = 0; link < kLongestChain; ++link) {
    const std::string text = ReadFile(file, kLargestText).value_or("");
    if (absl::StrContains(text, "[experiments")) return true;
    const std::vector<std::string> words = PathsIn(text);
    const auto extends = std::ranges::adjacent_find(words, [](const auto& key, const auto& value) {
      return key == "extends" && value.ends_with(".toml");
    });
    if (extends == words.end()) return false;
    const std::string& base = *std::next(extends);
    file = file.parent_path() / base;
    if (!Exists(file)) return Exists(ShippedProtocolDir() / base);
  }
  return false;
}

bool IsConfiguration(const fs::path& file) {
  return IsOneOf(file.extension(), {".yaml", ".yml", ".json", ".gin", ".ini", ".cfg"}) ||
         (file.extension() == ".toml" && !IsProtocol(file));
}

bool IsShell(const fs::path& program) {
  return IsOneOf(program.filename(), {"sh", "bash", "dash", "zsh", "ksh"});
}

// Whether the line sets a shell variable, as `PROJECT=../code` does.
bool IsAssignment(std::string_view line) {
  const std::string_view name = absl::StripPrefix(
      absl::StripLeadingAsciiWhitespace(line.substr(0, line.find('='))), "export ");
  return absl::StrContains(line, '=') &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// What a shell may mean by a path whose first part is a variable or a command's output.
std::vector<std::string> ShellReadingsOf(const std::string& path) {
  const std::size_t slash = std::min(path.find('/'), path.size());
  std::vector<std::string> readings = {path};
  if (slash + 1 < path.size()) readings.push_back(path.substr(slash + 1));
  if (const char* value = std::getenv(path.substr(0, slash).c_str()); value != nullptr && slash > 0)
    readings.push_back(value + path.substr(slash));
  return readings;
}

// The projects that pip has installed with -e beside the program, which record it as PEP 610 says.
std::vector<fs::path> EditableProjects(const fs::path& program) {
  std::vector<fs::path> projects;
  std::error_code ignored;
  for (const auto& python : fs::directory_iterator(program.parent_path() / "../lib", ignored)) {
    if (!python.path().filename().string().starts_with("python")) continue;
    for (const auto& package : fs::directory_iterator(python.path() / "site-packages", ignored)) {
      const Json origin = Json::parse(ReadFile(package.path() / "direct_url.json").value_or(""),
                                      nullptr, /*allow_exceptions=*/false);
      if (!origin.contains("/dir_info/editable"_json_pointer) || !origin["url"].is_string())
        continue;
      const std::string url = absl::StrReplaceAll(origin["url"].get<std::string>(), {{"%20", " "}});
      if (origin["dir_info"]["editable"] == true)
        projects.emplace_back(absl::StripPrefix(url, "file://"));
    }
  }
  return projects;
}

class Search {
 public:
  explicit Search(const Request& request)
      : directory_(fs::weakly_canonical(request.settings.Path("directory"))) {
    for (const char* usual : {"src", "lib", "__init__", "__main__"}) words_.insert(usual);
    AddImportFolder(directory_);
    const char* modules = std::getenv("PYTHONPATH");
    for (const auto folder : absl::StrSplit(modules == nullptr ? "" : modules, ':'))
      ScanFolder(directory_ / folder);
    for (const fs::path& program : {ProgramOf(request), FindProgram("python3")}) {
      for (const fs::path& project : EditableProjects(program)) ScanFolder(project);
    }

    std::vector<std::string> words = CommandOf(request);
    files_.has_wrapper = std::ranges::any_of(words, IsShell);
    if (!absl::StrContains(words.front(), '/')) words.erase(words.begin());  // it is in PATH
    for (const Value& value : OwnSettings(request)) words.push_back(value.text);
    for (const std::string& word : words) {
      AddNamedFile(directory_ / word);
      AddNamedFile(directory_ / word.substr(word.find('=') + 1));
      ScanLine(word, directory_, /*starts_programs=*/true);
    }
  }

  UserFiles Finish() {
    for (; !unread_.empty(); unread_.pop_front()) ScanFile(unread_.front());
    return files_;
  }

 private:
  // False within the system's folders, a Python environment or a study's output folder. The project
  // itself may lie within one of those, so the folders above the command's own are not examined.
  bool IsTheUsers(const fs::path& folder) const {
    for (fs::path above = folder; !IsWithin(directory_, above); above = above.parent_path()) {
      if (IsOneOf(above, {"/usr", "/etc", "/proc", "/sys", "/dev"}) ||
          IsOneOf(above.filename(), {"site-packages", "dist-packages"}) ||
          Holds(above, {"conda-meta", "pyvenv.cfg", "study.json"}) ||
          (Holds(above, {"experiment.json"}) && Holds(above, {"history.json"})))
        return false;
    }
    return true;
  }

  // The file's path from the command's folder, which survives a move of the project. A file that
  // lies far outside the project keeps its absolute path.
  std::string NameOf(const fs::path& file) const {
    const std::string relative = file.lexically_relative(directory_);
    return relative.starts_with("../../../") ? file.string() : relative;
  }

  void AddFile(const fs::path& path) {
    std::error_code error;
    if (!fs::is_regular_file(path, error) || absl::StrContains(path.string(), '\n')) return;
    const fs::path file = fs::canonical(path.parent_path(), error) / path.filename();
    const bool is_installed_program =
        !file.has_extension() && !IsWithin(file, directory_) &&
        IsOneOf(file.parent_path().filename(), {"bin", "sbin", "shims", "libexec"});
    if (error || is_installed_program || !IsTheUsers(file.parent_path()) ||
        file.filename() == "uelu_activation.py")
      return;
    if (!(IsCode(file) ? files_.code : files_.inputs).insert(NameOf(file)).second) return;
    if (files_.code.size() + files_.inputs.size() > kMostFiles) {
      throw BadInput(absl::StrCat("the command leads to more files of code than the limit of ",
                                  kMostFiles, ", among them ", file.string()));
    }
    if (IsCode(file) || IsConfiguration(file)) unread_.push_back(file);
  }

  // Adds a file that a command line names. If it is code, Python may import from its folder.
  void AddNamedFile(const fs::path& path) {
    AddFile(path);
    std::error_code error;
    if (fs::is_regular_file(path, error) && IsCode(path) && path.has_extension())
      AddImportFolder(fs::canonical(path, error).parent_path());
    if (fs::is_directory(path, error) && Holds(path, {"__main__.py"})) AddImportFolder(path);
  }

  void AddImportFolder(const fs::path& path) {
    std::error_code error;
    if (fs::is_directory(path, error))
      files_.first_import_folders.insert(fs::canonical(path, error));
    ScanFolder(path);
  }

  // Adds the folder's entries, each once its name is mentioned. All of a Python package is added,
  // since it may import its modules by names that it builds at run time.
  void ScanFolder(const fs::path& path) {
    std::error_code error;
    const fs::path folder = fs::canonical(path, error);
    if (error || !listed_.insert(folder).second || !IsTheUsers(folder)) return;
    const bool is_package = Holds(folder, {"__init__.py"});
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const fs::path& item = entry.path();
      if (entry.is_directory(error)) {
        if (is_package && Holds(item, {"__init__.py"})) ScanFolder(item);
        AddIfMentioned(item.filename(), item);
      } else if (is_package && item.extension() == ".py") {
        AddFile(item);
      } else if (IsOneOf(item.extension(), {".yaml", ".yml"}) || IsCode(item)) {
        AddIfMentioned(item.stem(), item);  // as `import model` and Hydra name them
      } else if (IsConfiguration(item)) {
        AddIfMentioned(item.filename(), item);
      }
    }
  }

  void AddIfMentioned(const std::string& word, const fs::path& path) {
    if (!words_.contains(word)) return awaited_[word].push_back(path);
    std::error_code ignored;
    fs::is_directory(path, ignored) ? ScanFolder(path) : AddFile(path);
  }

  void Mention(const std::string& word) {
    if (std::ranges::all_of(word, absl::ascii_isdigit)) return;
    if (!words_.insert(word).second) return;
    if (const auto paths = awaited_.extract(word)) {
      for (const fs::path& path : paths.mapped()) AddIfMentioned(word, path);
    }
  }

  void ScanFile(const fs::path& file) {
    const std::string text = ReadFile(file, kLargestText).value_or("");
    if (absl::StrContains(text, '\0')) return;
    const std::string_view first_line = std::string_view(text).substr(0, text.find('\n'));
    const bool is_shell =
        IsOneOf(file.extension(), {".sh", ".bash", ".zsh"}) ||
        (first_line.starts_with("#!") && std::ranges::any_of(PathsIn(first_line), IsShell));
    if (std::error_code ignored; IsCode(file)) {
      ScanFolder(file.parent_path());
      ScanFolder(fs::canonical(file, ignored).parent_path());  // if it is a link
    }
    files_.has_wrapper = files_.has_wrapper || is_shell;
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      if (!absl::StripLeadingAsciiWhitespace(line).starts_with("# "))
        ScanLine(line.substr(0, line.find("  # ")), file.parent_path(), is_shell);
    }
  }

  void ScanLine(std::string_view line, const fs::path& folder, bool starts_programs) {
    const bool extends_imports = absl::StrContains(line, "sys.path");
    const bool names_folders =
        extends_imports || absl::StrContains(line, "PYTHONPATH") ||
        (starts_programs && (absl::StrContains(line, "cd ") || IsAssignment(line)));
    if (extends_imports) ScanFolder(folder.parent_path());  // as it does by way of __file__
    std::string before;
    for (const std::string& path : PathsIn(line)) {
      for (const char* separators : {"/", "/.", "/.-"}) {
        for (const auto word : absl::StrSplit(path, absl::ByAnyChar(separators)))
          Mention(std::string(word));
      }
      const bool is_sourced =
          starts_programs && IsOneOf(std::exchange(before, path), {".", "source"});
      for (const std::string& reading :
           starts_programs ? ShellReadingsOf(path) : std::vector{path}) {
        for (const fs::path& named : {folder / reading, directory_ / reading}) {
          if (names_folders && reading != "/") AddImportFolder(named);
          const bool is_file_name = reading.find_first_of("./") != std::string::npos &&
                                    (IsConfiguration(named) || IsCode(named));
          if (starts_programs && (is_file_name || is_sourced)) {
            AddNamedFile(named);
          } else if (is_file_name) {
            AddFile(named);
          }
        }
      }
    }
  }

  fs::path directory_;
  UserFiles files_;
  std::set<std::string> words_;                           // every word that has been seen
  std::map<std::string, std::vector<fs::path>> awaited_;  // to add once that word is seen
  std::set<fs::path> listed_;
  std::deque<fs::path> unread_;
};

}  // namespace

UserFiles FindUserFiles(const Request& request) { return Search(request).Finish(); }

}  // namespace uelu::script
