// Settings for tests of the models and tasks.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_SIZES_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_SIZES_HPP_

#include <cstdint>
#include <map>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::experiments {

using Sizes = std::map<std::string, std::int64_t>;

inline Settings With(const std::vector<Setting>& declared, const Sizes& sizes, double dropout = 0) {
  Settings settings = Settings::Defaults(declared);
  for (const auto& [name, value] : sizes) settings.Set(Value::Integer(name, value));
  settings.Set(Value::Number("dropout", dropout));
  return settings;
}

}  // namespace uelu::experiments

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_SIZES_HPP_
