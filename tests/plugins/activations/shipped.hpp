// The shipped activations, as their libraries declare them.
#ifndef UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_
#define UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_

#include <filesystem>
#include <set>
#include <string>
#include <uelu/formula.hpp>

#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

inline std::set<std::string> ShippedActivationNames() {
  std::set<std::string> names;
  for (const auto& file :
       std::filesystem::directory_iterator(SourceDir() / "plugins/activations")) {
    if (file.path().extension() == ".cpp") names.insert(file.path().stem());
  }
  return names;
}

inline Activation ShippedActivation(const std::string& name) {
  return Activation::Copy(LoadShippedPlugin(name).activations[0]);
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_
