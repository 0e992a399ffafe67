// Pairing a model with the image task and its data.
#include <absl/strings/str_join.h>

#include "plugins/experiments/data_cache.hpp"
#include "plugins/experiments/pairing.hpp"
#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

train::Caps ImageCaps(const Settings& /*settings*/) {
  return {{"epochs", 1},
          {"batch_size", 64},
          {"train_size", 512},
          {"val_size", 256},
          {"test_size", 256}};
}

}  // namespace

Experiment WithImages(const Architecture& architecture) {
  const auto make_components = [architecture](const Request& request, const Host& host) {
    const auto images = LoadCached(data::LoadImages, data::ImageDataSettings(), request, host);
    train::Components components;
    architecture.make(request, images->classes, components);
    if ((images->dataset.flags & UELU_DATASET_SYNTHETIC) == 0)
      components.title = architecture.name + " on " +
                         (images->folder_name.empty() ? "CIFAR-100" : images->folder_name);
    if (!images->folder_name.empty()) {
      components.metadata["uelu.image_mean"] = absl::StrJoin(images->statistics.mean, " ");
      components.metadata["uelu.image_std"] = absl::StrJoin(images->statistics.deviation, " ");
    }
    components.task = MakeImageTask(request.settings, images, request.seed);
    return components;
  };
  return Assemble(
      architecture,
      {architecture.settings, ImageTaskSettings(), AllChangingTheData(data::ImageDataSettings())},
      ImageTaskSchema(), ImageCaps, make_components);
}

}  // namespace uelu::experiments
