// Pairing a model with the image task and its data.
#include <absl/strings/str_format.h>

#include <array>
#include <sstream>
#include <utility>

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

constexpr std::array kStatisticsMetadata = {
    std::pair{"uelu.image_mean", &data::ColourStatistics::mean},
    std::pair{"uelu.image_std", &data::ColourStatistics::deviation}};

// A checkpoint is scored on images that are normalised as its training images were.
data::ColourStatistics StatisticsFor(const Request& request, const data::ImageData& images) {
  data::ColourStatistics statistics = images.statistics;
  const auto metadata = MetadataOfScored(request);
  for (const auto& [key, member] : kStatisticsMetadata) {
    if (!metadata.contains(key)) continue;
    std::istringstream numbers(metadata.at(key));
    for (float& number : statistics.*member) numbers >> number;
  }
  return statistics;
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
    const data::ColourStatistics statistics = StatisticsFor(request, *images);
    if (!images->folder_name.empty()) {
      for (const auto& [key, member] : kStatisticsMetadata)
        components.metadata[key] =
            absl::StrFormat("%.9g %.9g %.9g", (statistics.*member)[0], (statistics.*member)[1],
                            (statistics.*member)[2]);
    }
    components.task = MakeImageTask(request.settings, images, request.seed, statistics);
    return components;
  };
  return Assemble(
      architecture,
      {architecture.settings, ImageTaskSettings(), AllChangingTheData(data::ImageDataSettings())},
      ImageTaskSchema(), ImageCaps, make_components);
}

}  // namespace uelu::experiments
