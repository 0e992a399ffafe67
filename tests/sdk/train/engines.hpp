// What tests of the training toolkit run on.
#ifndef UELU_TESTS_SDK_TRAIN_ENGINES_HPP_
#define UELU_TESTS_SDK_TRAIN_ENGINES_HPP_

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>
#include <string>
#include <uelu/formula.hpp>

#include "tests/support/recording_host.hpp"

namespace uelu::testing {

// Forces each of AVX-512, AVX2 and the baseline that this CPU has.
inline void ForEachInstructionSet(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline Formula ShippedFormula(const std::string& name) {
  return Formula::Copy(LoadShippedPlugin(name).activations[0]->formula);
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_TRAIN_ENGINES_HPP_
