#include "sdk/huggingface/activations.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/formula/text/parse.hpp"

namespace uelu::huggingface {
namespace {

struct NamedText {
  std::string_view name;
  std::string_view text;
};

constexpr std::string_view kGelu = "z * normal_cdf(z)";
constexpr std::string_view kTanhGelu =
    "0.5 * z * (1 + tanh(0.7978845608028654 * (z + 0.044715 * pow(z, 3))))";

// Of several names for one function, an export gets the first.
constexpr auto kNamedTexts = std::to_array<NamedText>({
    {"gelu", kGelu},
    {"gelu_python", kGelu},
    {"gelu_new", kTanhGelu},
    {"gelu_pytorch_tanh", kTanhGelu},
    {"gelu_python_tanh", kTanhGelu},
    {"gelu_fast", kTanhGelu},
    {"gelu_accurate", kTanhGelu},
    {"gelu_10", "clamp(z * normal_cdf(z), -10, 10)"},
    {"quick_gelu", "z * sigmoid(1.702 * z)"},
    {"silu", "z * sigmoid(z)"},
    {"swish", "z * sigmoid(z)"},
    {"relu", "max(z, 0)"},
    {"relu2", "max(z, 0) * max(z, 0)"},
    {"relu6", "min(max(z, 0), 6)"},
    {"leaky_relu", "where(z > 0, z, 0.01 * z)"},
    {"hardswish", "z * min(max(z + 3, 0), 6) / 6"},
    {"mish", "z * tanh(softplus(z))"},
    {"laplace", "normal_cdf((z - 0.707107) / 0.282095)"},
    {"sqrtsoftplus", "sqrt(softplus(z))"},
    {"sigmoid", "sigmoid(z)"},
    {"tanh", "tanh(z)"},
    {"linear", "z"},
});

}  // namespace

std::string_view TextOfActivation(std::string_view name) {
  const auto* const found = std::ranges::find(kNamedTexts, name, &NamedText::name);
  return found == kNamedTexts.end() ? "" : found->text;
}

Formula FormulaOfActivation(std::string_view name, bool gated) {
  const Formula plain = formula::Parse({std::string(TextOfActivation(name))}).value();
  return gated ? formula::TimesU(plain) : plain;
}

std::string NameOfActivation(const Formula& formula) {
  for (const auto& [name, text] : kNamedTexts) {
    if (formula::IsSameFunction(formula, FormulaOfActivation(name, formula::IsGated(formula))))
      return std::string(name);
  }
  return "";
}

}  // namespace uelu::huggingface
