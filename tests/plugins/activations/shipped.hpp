// The shipped activations, as their libraries declare them.
#ifndef UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_
#define UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_

#include <string>
#include <uelu/formula.hpp>

#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

inline Activation ShippedActivation(const std::string& name) {
  return ShippedActivations().at(name);
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_ACTIVATIONS_SHIPPED_HPP_
