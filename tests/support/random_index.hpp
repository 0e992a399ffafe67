// For RapidCheck's properties.
#ifndef UELU_TESTS_SUPPORT_RANDOM_INDEX_HPP_
#define UELU_TESTS_SUPPORT_RANDOM_INDEX_HPP_

#include <rapidcheck.h>

#include <cstddef>
#include <cstdint>

namespace uelu::testing {

// Any number below `end`, even in the first cases, whose size is small.
inline std::uint32_t Below(std::size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, end));
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_RANDOM_INDEX_HPP_
