#include "plugins/experiments/data/images.hpp"

#include "plugins/experiments/data/cifar.hpp"
#include "plugins/experiments/data/synthetic.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {

std::vector<Setting> ImageDataSettings() {
  return {
      Setting::Text("dataset", "cifar100", "The images; synthetic ones need no files")
          .OneOf({"cifar100", "folder", "synthetic"}),
      Setting::Path("image_dir", "",
                    "With dataset = \"folder\": a subfolder for each class, or Parquet files"),
      Setting::Number("image_test_fraction", 0.2,
                      "Of each class, if image_dir has no train and test folders")
          .Above(0)
          .Below(1),
      Setting::Integer("image_size", kImageSide, "Pixels along each side of your own images")
          .AtLeast(8)
          .AtMost(1024),
      Setting::Text("image_statistics", "own", "Whose mean and deviation normalise your own images")
          .OneOf({"own", "cifar100"}),
      // These four are not part of a run's identity, since the data's fingerprint covers their
      // effect.
      Setting::Text(
          "image_layout", "auto",
          "Find the splits and classes; or take image_dir's subfolders as one or the other")
          .OneOf({"auto", "classes", "splits"})
          .NotIdentity(),
      Setting::Text("image_background", "auto",
                    "Behind what is transparent; auto is white, and refuses an image that it hides")
          .OneOf({"auto", "white", "black"})
          .NotIdentity(),
      Setting::Text("image_column", "", "Of Parquet files, if it is not plain which").NotIdentity(),
      Setting::Text("label_column", "", "Of Parquet files, if it is not plain which")
          .NotIdentity()};
}

absl::StatusOr<ImageData> LoadImages(const Request& request, const Host& host) {
  const bool own = request.settings.Text("dataset") == "folder";
  if (own == request.settings.Path("image_dir").empty())
    return Invalid("dataset = \"folder\" and image_dir go together; give both");
  if (own) return LoadOwnImages(request, host);
  if (request.settings.Integer("image_size") != kImageSide) {
    return Invalid("image_size is for dataset = \"folder\"; the images of ",
                   request.settings.Text("dataset"), " are ", kImageSide, " pixels wide");
  }
  if (request.settings.Text("dataset") == "synthetic") return SyntheticImages();
  return LoadCifar(CifarArchive(), request, host);
}

}  // namespace uelu::data
