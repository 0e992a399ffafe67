// Converting between numbers and their bytes in memory, which is how the data files store them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_RAW_VALUES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_RAW_VALUES_HPP_

#include <string_view>
#include <vector>

namespace uelu::data {

// A view, which `values` must outlive.
template <typename T>
std::string_view RawBytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Bytes at the end that do not make a whole value are left out.
template <typename T>
std::vector<T> RawValuesIn(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_RAW_VALUES_HPP_
