#include "plugins/experiments/data/images/folder_tree.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

#include "plugins/experiments/data/text/contents.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// The formats from .avif on, and raw photographs, cannot be decoded. They count as images so that
// each gives an error, since skipping them would silently shrink a class.
constexpr std::string_view kImageExtensions[] = {
    ".png", ".jpg", ".jpeg", ".jpe",  ".jfif", ".gif",  ".bmp", ".webp", ".tif", ".tiff",
    ".pgm", ".ppm", ".pnm",  ".avif", ".heic", ".heif", ".jxl", ".jp2",  ".dcm"};
constexpr std::string_view kRawExtensions[] = {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw",
                                               ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2",
                                               ".pef", ".srw", ".x3f", ".3fr", ".iiq", ".rwl"};

bool HasExtensionAmong(std::string_view name, std::span<const std::string_view> extensions) {
  return std::ranges::any_of(extensions, [name](std::string_view extension) {
    return absl::EndsWithIgnoreCase(name, extension);
  });
}

// A camera may save each photograph twice, and then the raw file is not needed.
void SetAsideDevelopedRaws(FolderTree& tree) {
  if (std::ranges::none_of(tree.images, IsRawPhotograph)) return;
  std::set<fs::path> developed;
  for (const std::string& name : tree.images) {
    if (!IsRawPhotograph(name)) developed.insert(fs::path(name).stem());
  }
  const auto raws = std::ranges::partition(tree.images, [&developed](const std::string& name) {
    return !IsRawPhotograph(name) || !developed.contains(fs::path(name).stem());
  });
  for (const std::string& name : raws) tree.other_files.push_back(tree.path / name);
  tree.images.erase(raws.begin(), raws.end());
}

// `above` has the canonical paths of this folder's ancestors, to detect a loop of links.
absl::StatusOr<FolderTree> ReadTreeBelow(std::vector<fs::path> above, const fs::path& path) {
  const fs::path real = fs::canonical(path);
  if (std::ranges::count(above, real) > 0)
    return Invalid(path.string(), " is a link to a folder that holds it; remove the link");
  above.push_back(real);

  FolderTree tree{path, path.filename()};
  std::vector<std::string> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const fs::path name = entry.path().filename();
    if (IsHidden(name)) continue;
    if (std::error_code reading_names_it; entry.is_directory(reading_names_it)) {
      folders.push_back(name);
    } else if (HasExtensionAmong(name.native(), kImageExtensions) ||
               IsRawPhotograph(name.native())) {
      tree.images.push_back(name);
    } else {
      tree.other_files.push_back(entry.path());
      // A broken link may be a class's folder on a disk that is not mounted.
      if (std::error_code ignored; !entry.exists(ignored))
        tree.imageless.push_back(name.string() + " (a broken link)");
    }
  }
  SetAsideDevelopedRaws(tree);
  std::ranges::sort(tree.images);
  std::ranges::sort(tree.other_files);
  std::ranges::sort(folders);
  for (const std::string& name : folders) {
    UELU_ASSIGN_OR_RETURN(FolderTree subfolder, ReadTreeBelow(above, path / name));
    std::ranges::copy(subfolder.other_files, std::back_inserter(tree.other_files));
    if (subfolder.HasImages()) {
      tree.subfolders.push_back(std::move(subfolder));
    } else {
      tree.imageless.push_back(name);
    }
  }
  std::ranges::sort(tree.imageless);
  return tree;
}

}  // namespace

bool IsRawPhotograph(std::string_view name) { return HasExtensionAmong(name, kRawExtensions); }

absl::StatusOr<FolderTree> FolderTree::Read(const fs::path& path) try {
  return ReadTreeBelow({}, path);
} catch (const fs::filesystem_error& error) {
  return Invalid("cannot list image_dir: ", error.path1().string(), ": ", error.code().message());
}

std::vector<std::string> FolderTree::SubfolderNames() const {
  std::vector<std::string> names;
  for (const FolderTree& subfolder : subfolders) names.push_back(subfolder.name);
  return names;
}

void FolderTree::AppendImagesTo(std::vector<fs::path>& files) const {
  auto image = images.begin();
  for (const FolderTree& subfolder : subfolders) {
    for (; image != images.end() && *image < subfolder.name; ++image)
      files.push_back(path / *image);
    subfolder.AppendImagesTo(files);
  }
  for (; image != images.end(); ++image) files.push_back(path / *image);
}

}  // namespace uelu::data
