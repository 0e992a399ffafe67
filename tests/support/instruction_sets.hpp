// Running a test with each of Highway's instruction sets.
#ifndef UELU_TESTS_SUPPORT_INSTRUCTION_SETS_HPP_
#define UELU_TESTS_SUPPORT_INSTRUCTION_SETS_HPP_

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>

namespace uelu::testing {

// Forces each of the kernels' instruction sets that this CPU has.
inline void ForEachInstructionSet(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_INSTRUCTION_SETS_HPP_
