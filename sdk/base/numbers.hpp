// Numbers as text, whatever the locale.
#ifndef UELU_SDK_BASE_NUMBERS_HPP_
#define UELU_SDK_BASE_NUMBERS_HPP_

#include <string>

namespace uelu {

// The shortest text that reads back as the same number: "19", "0.0003", "3e-06", "nan", "-inf".
std::string FormatNumber(double value);

}  // namespace uelu

#endif  // UELU_SDK_BASE_NUMBERS_HPP_
