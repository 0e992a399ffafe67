#include <numbers>
#include <uelu/activation.hpp>

// GELU plus gamma * (pdf(z) - pdf(0)), a term of the normal distribution's first-order loss
// function. gamma is scheduled from 1 to 0 over training, so it ends as GELU.
UELU_ACTIVATION(dgelu, "DGELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Rossi 2026, arXiv:2607.03664");
  constexpr double kPdfAtZero = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const auto gamma = a.Scheduled("gamma", 1, 0);
  return z * normal_cdf(z) + gamma * kPdfAtZero * (exp(-0.5 * z * z) - 1);
})
