#include "plugins/experiments/data/synthetic.hpp"

#include <absl/strings/str_cat.h>

#include <array>
#include <random>
#include <string_view>

#include "sdk/base/digest.hpp"

namespace uelu::data {
namespace {

// The C++ standard fixes this engine's output but not its distributions', so none of those is used.
using Random = std::mt19937;

constexpr int kTrainImages = 2000;
constexpr int kTestImages = 500;
constexpr std::size_t kTextBytes = 200'000;

// Each plane is dark, medium or bright.
constexpr std::array<std::array<int, 3>, 10> kColours = {{{0, 0, 2},
                                                          {0, 2, 0},
                                                          {2, 0, 0},
                                                          {0, 2, 2},
                                                          {2, 0, 2},
                                                          {2, 2, 0},
                                                          {0, 0, 0},
                                                          {2, 2, 2},
                                                          {2, 1, 0},
                                                          {0, 1, 2}}};

Images Draw(int count, Random& random, Sha256& digest) {
  Images images;
  images.pixels.reserve(count * kImageBytes);
  for (int image = 0; image < count; ++image) {
    const std::size_t colour = image % kColours.size();
    images.labels.push_back(colour * 11);
    const std::int64_t stripe_height = 2 + random() % 6;
    for (const int level : kColours[colour]) {
      const int base = 10 + 50 * level + static_cast<int>(random() % 40);
      for (std::int64_t pixel = 0; pixel < kImageSide * kImageSide; ++pixel) {
        const std::int64_t stripe = pixel / kImageSide / stripe_height % 2;
        images.pixels.push_back(base + 40 * stripe + random() % 64);
      }
    }
  }
  digest.Add({reinterpret_cast<const char*>(images.pixels.data()), images.pixels.size()});
  digest.Add(std::string(images.labels.begin(), images.labels.end()));
  return images;
}

}  // namespace

ImageData SyntheticImages() {
  Random random(1);
  Sha256 digest;
  ImageData data;
  data.train = Draw(kTrainImages, random, digest);
  data.test = Draw(kTestImages, random, digest);
  data.dataset = {digest.Finish(),
                  absl::StrCat("synthetic images, ", kTrainImages, " for training and ",
                               kTestImages, " for testing"),
                  UELU_DATASET_SYNTHETIC};
  return data;
}

std::string SyntheticText() {
  Random random(2);
  std::string text;
  const auto add = [&](std::initializer_list<std::string_view> choices) {
    text += std::data(choices)[random() % choices.size()];
  };
  while (text.size() < kTextBytes) {
    add({"The", "A", "One", "That"});
    add({"", " small", " quiet", " hungry", " clever", " old"});
    add({" fox", " heron", " otter", " badger", " wren", " hare", " toad", " moth"});
    add({" finds", " carries", " watches", " hides", " drops", " follows"});
    add({" the", " a", " every"});
    add({" pebble", " leaf", " berry", " feather", " shell", " twig"});
    add({"", " by the river", " in the meadow", " under the bridge", " at dawn"});
    add({". ", ". ", ". ", ".\n"});
  }
  return text;
}

}  // namespace uelu::data
