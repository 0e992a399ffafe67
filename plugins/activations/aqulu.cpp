#include <uelu/activation.hpp>

// UELU with a learned slope and centre. It starts as UELU does, at beta = 1.25.
UELU_ACTIVATION(aqulu, "AQuLU", [](uelu::Definition& definition, const uelu::Expr& z) {
  definition.Cite("Rossi 2026, arXiv:2607.03664");
  const auto a = definition.Trainable("a", 0.4);
  const auto b = definition.Trainable("b", 0.5);
  definition.Regions(-b / a, (1 - b) / a);
  return z * clamp(a * z + b, 0, 1);
})
