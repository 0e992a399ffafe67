// A formula as LaTeX.
#ifndef UELU_SDK_FORMULA_TEXT_LATEX_SOURCE_HPP_
#define UELU_SDK_FORMULA_TEXT_LATEX_SOURCE_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <uelu/formula.hpp>

namespace uelu::formula {

// Mathematics that needs amsmath, such as "f(z) = z \, \sigma\left(z\right)". InvalidArgument if it
// would fill pages.
absl::StatusOr<std::string> LatexSource(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_LATEX_SOURCE_HPP_
