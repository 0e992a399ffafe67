#include "sdk/formula/text/latex_source.hpp"

#include <gmock/gmock.h>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

TEST(LatexSource, WritesPowersAsPowers) {
  for (const auto& [text, latex] : std::vector<std::pair<const char*, std::string>>{
           {"z * z", "z^{2}"},
           {"z^3", "z^{3}"},
           {"z * (z^2 * z)", "z^{4}"},
           {"t = z * z; t * t * z", "z^{5}"},
           {"2 * z * sigmoid(z) * z * 2", R"(2 \, z^{2} \, \sigma\left(z\right) \cdot 2)"},
           {"max(z, 0)^2", R"(\operatorname{max}\left(z, 0\right)^{2})"},
           {"abs(z) * abs(z)", R"(\left|z\right|^{2})"},
           {"(z + 1) * (z + 1)", R"(\left(z + 1\right)^{2})"},
           {"-z * -z", R"(\left(-z\right)^{2})"},
           {"-(z * z)", "-z^{2}"},
           {"(2 * z)^2", R"(\left(2 \, z\right)^{2})"},
           {"(z * z)^3", R"(\left(z^{2}\right)^{3})"},
           {"(z * z)^0.5", R"(\left(z^{2}\right)^{0.5})"},
           {"(z / 2) * (z / 2)", R"(\left(\frac{z}{2}\right)^{2})"},
           {"log(z)^2", R"(\left(\operatorname{log}\left(z\right)\right)^{2})"},
           {"(z > 0)^2 * z", R"(\left[0 < z\right]^{2} \, z)"},
           {"z^-1 * z", R"(z^{-1} \, z)"},
           {"(-2)^(z * z)", R"(\left(-2\right)^{z^{2}})"}}) {
    EXPECT_EQ(OrThrow(LatexSource(Parsed(text))), "f(z) = " + latex) << text;
  }
}

}  // namespace
}  // namespace uelu::formula
