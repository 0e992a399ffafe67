// Listing a folder of images. Files are recognised by their names, and none is opened.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_FOLDER_TREE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_FOLDER_TREE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::data {

// Whether the extension is that of a camera's raw format. Such a file must not be decoded, since it
// is often a TIFF whose first image is only a thumbnail.
bool IsRawPhotograph(std::string_view name);

// Hidden files and folders are left out. The lists are in the order of the names.
struct FolderTree {
  std::filesystem::path path;
  std::string name;
  std::vector<std::string> images{};       // the names of the image files that are directly in it
  std::vector<FolderTree> subfolders{};    // those with an image at any depth
  std::vector<std::string> imageless{};    // the names of its other subfolders, and broken links
  std::vector<std::string> other_files{};  // the paths of the files at any depth that are no images

  static absl::StatusOr<FolderTree> Read(const std::filesystem::path& path);

  bool HasImages() const { return !images.empty() || !subfolders.empty(); }
  std::vector<std::string> SubfolderNames() const;
  // Appends the paths of the images at any depth, in the order in which paths compare.
  void AppendImagesTo(std::vector<std::filesystem::path>& files) const;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_FOLDER_TREE_HPP_
