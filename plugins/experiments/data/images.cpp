#include "plugins/experiments/data/images.hpp"

#include "plugins/experiments/data/cifar.hpp"
#include "plugins/experiments/data/synthetic.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {

std::vector<Setting> ImageDataSettings() {
  return {Setting::Text("dataset", "cifar100", "The images; synthetic ones need no files")
              .OneOf({"cifar100", "folder", "synthetic"}),
          Setting::Path("image_dir", "",
                        "With dataset = \"folder\": it has a subfolder for each class"),
          Setting::Number("image_test_fraction", 0.2,
                          "Of each class, if image_dir has no train and test folders")
              .Above(0)
              .Below(1)};
}

absl::StatusOr<ImageData> LoadImages(const Request& request, const Host& host) {
  const bool own = request.settings.Text("dataset") == "folder";
  if (own == request.settings.Path("image_dir").empty())
    return Invalid("dataset = \"folder\" and image_dir go together; give both");
  if (own) return LoadImageFolder(request, host);
  if (request.settings.Text("dataset") == "synthetic") return SyntheticImages();
  return LoadCifar(CifarArchive(), request, host);
}

}  // namespace uelu::data
