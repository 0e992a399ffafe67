#include "plugins/reporters/output/publish.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

fs::path ListOf(const fs::path& folder, std::string_view reporter) {
  return folder / absl::StrCat(".", reporter, "-files");
}

// A file's draft always has the same name, so the next report replaces one that a kill left.
fs::path DraftOf(const fs::path& path) {
  return path.parent_path() / absl::StrCat(".", path.filename().string(), ".draft");
}

absl::Status Replace(const fs::path& path, const std::string& content) {
  const fs::path draft = DraftOf(path);
  std::error_code ignored;
  fs::remove(draft, ignored);
  if (const auto old = ReadFile(path, content.size()); old.ok() && *old == content) {
    return absl::OkStatus();
  }
  UELU_RETURN_IF_ERROR(MakeFolder(path.parent_path()));
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (file) return CommitFile(draft, path);
  const std::string cause = std::generic_category().message(errno);
  fs::remove(draft, ignored);
  return Unavailable("cannot write ", path.string(), ": ", cause);
}

void Remove(const fs::path& folder, const fs::path& name) {
  std::error_code ignored;
  fs::remove(folder / name, ignored);
  fs::remove(DraftOf(folder / name), ignored);
  const fs::path parent = folder / name.parent_path();
  if (name.has_parent_path() && !fs::is_symlink(parent, ignored)) {
    fs::remove(parent, ignored);  // only if it is now empty
  }
}

bool StaysInside(const fs::path& name) {
  return name.is_relative() && std::find(name.begin(), name.end(), "..") == name.end();
}

}  // namespace

std::set<std::string> Published(const fs::path& folder, std::string_view reporter) {
  const std::string list = ReadFile(ListOf(folder, reporter)).value_or("");
  std::set<std::string> names = absl::StrSplit(list, '\n', absl::SkipEmpty());
  std::erase_if(names, [](const std::string& name) { return !StaysInside(name); });
  return names;
}

absl::Status Publish(const fs::path& folder, std::string_view reporter, const Files& files,
                     const std::set<std::string>& keep) {
  std::set<std::string> names;
  for (const auto& file : files) names.insert(file.first);
  for (const std::string& old : Published(folder, reporter)) {
    if (!names.contains(old) && !keep.contains(old)) Remove(folder, old);
  }
  UELU_RETURN_IF_ERROR(Replace(ListOf(folder, reporter), absl::StrJoin(names, "\n") + "\n"));
  for (const auto& [name, content] : files) UELU_RETURN_IF_ERROR(Replace(folder / name, content));
  return absl::OkStatus();
}

}  // namespace uelu::reporters
