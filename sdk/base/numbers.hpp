// Numbers as text, whatever the locale.
#ifndef UELU_SDK_BASE_NUMBERS_HPP_
#define UELU_SDK_BASE_NUMBERS_HPP_

#include <string>

namespace uelu {

// The shortest text that reads back as the same number: "19", "0.0003", "3e-06", "nan", "-inf".
std::string FormatNumber(double value);

// The nearest decimal with that many significant digits, from 1 to 17.
double RoundToDigits(double value, int digits);

}  // namespace uelu

#endif  // UELU_SDK_BASE_NUMBERS_HPP_
