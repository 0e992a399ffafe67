#include "plugins/experiments/data/images.hpp"

#include "plugins/experiments/data/cifar.hpp"
#include "plugins/experiments/data/synthetic.hpp"

namespace uelu::data {

std::vector<Setting> ImageDataSettings() {
  return {Setting::Text("dataset", "cifar100", "The images; synthetic ones need no files")
              .OneOf({"cifar100", "synthetic"})};
}

absl::StatusOr<ImageData> LoadImages(const Request& request, const Host& host) {
  if (request.settings.Text("dataset") == "synthetic") return SyntheticImages();
  return LoadCifar(CifarArchive(), request, host);
}

}  // namespace uelu::data
