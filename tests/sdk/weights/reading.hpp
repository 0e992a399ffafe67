// What the tests of both formats share.
#ifndef UELU_TESTS_SDK_WEIGHTS_READING_HPP_
#define UELU_TESTS_SDK_WEIGHTS_READING_HPP_

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "sdk/base/files.hpp"
#include "sdk/weights/weights.hpp"
#include "tests/support/places.hpp"

namespace uelu::weights {

inline std::filesystem::path Fixture(const std::string& name) {
  return testing::SourceDir() / "tests/sdk/weights/fixtures" / name;
}

inline std::vector<float> Floats(const Array& array) {
  std::vector<float> values(array.bytes.size() / sizeof(float));
  std::ranges::copy(array.bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

inline bool SameArrays(const File& a, const File& b) {
  return std::ranges::equal(a.arrays, b.arrays, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.type == y.second.type &&
           x.second.shape == y.second.shape && x.second.bytes == y.second.bytes;
  });
}

// Changes, drops or inserts one byte.
inline std::string Mutated(std::string bytes, std::mt19937& random) {
  const std::size_t place = random() % bytes.size();
  const auto byte = static_cast<char>(bytes[place] ^ (1 + random() % 255));
  const auto kind = random() % 4;
  return bytes.replace(place, kind == 0 ? 0 : 1, kind == 1 ? 0 : 1, byte);
}

}  // namespace uelu::weights

#endif  // UELU_TESTS_SDK_WEIGHTS_READING_HPP_
