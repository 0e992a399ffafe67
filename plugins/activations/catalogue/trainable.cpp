// Activations with trainable parameters. Their authors' code has one module in each block, so a
// scalar parameter there has the scope of a layer here.
#include <string>
#include <uelu/activation.hpp>

namespace uelu {
namespace {

// Declares a trainable weight for each initial value in `starts`, with degrees that count up from
// `degree`, and sums term(weight, degree) over them. A weight is named by `name` and its degree,
// such as a0.
Expr SumOfTerms(Definition& a, const std::string& name, int degree,
                std::initializer_list<double> starts, const auto& term) {
  std::optional<Expr> total;
  for (const double start : starts) {
    const Expr next = term(a.Trainable(name + std::to_string(degree), start), degree);
    total = total ? *total + next : next;
    ++degree;
  }
  return *total;
}

// a0 + a1 f(x) + a2 f(x^2) + a3 f(x^3)
Expr Cubic(Definition& a, const Expr& x, Expr (*f)(const Expr&)) {
  a.Scope(UELU_SCOPE_LAYER);
  return SumOfTerms(a, "a", 0, {0, 1.0 / 3, 1.0 / 3, 1.0 / 3}, [&](const Expr& weight, int degree) {
    return degree == 0 ? weight : weight * f(degree == 1 ? x : pow(x, degree));
  });
}

// SiLU with a learned slope: z * P(T <= z), for a logistic threshold T of scale 1 / slope.
UELU_ACTIVATION(tswish, "Trainable Swish", [](Definition& a, const Expr& z) {
  a.Cite("Ramachandran et al. 2017, arXiv:1710.05941");
  a.Scope(UELU_SCOPE_CHANNEL);
  return z * sigmoid(a.Trainable("slope", 1) * z);
})

UELU_ACTIVATION(xielu, "xIELU", [](Definition& a, const Expr& z) {
  a.Cite("Huang and Schlag 2024, arXiv:2411.13010");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr p = a.Trainable("alpha_p", 0.8, Above(0));
  const Expr n = a.Trainable("alpha_n", 0.8, Above(0.5));
  return 0.5 * z + where(z > 0, p * z * z, n * (expm1(min(z, -1e-6)) - z));
})

UELU_ACTIVATION(xiprelu, "xIPReLU", [](Definition& a, const Expr& z) {
  a.Cite("Huang and Schlag 2024, arXiv:2411.13010");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr p = a.Trainable("alpha_p", 0.8, Above(0));
  return 0.5 * z + where(z > 0, p, a.Trainable("alpha_n", 0.8, Above(0))) * z * z;
})

UELU_ACTIVATION(star_relu, "StarReLU", [](Definition& a, const Expr& z) {
  a.Cite("Yu et al. 2022, arXiv:2210.13452");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr scale = a.Trainable("scale", 1);
  return scale * square(max(z, 0)) + a.Trainable("bias", 0);
})

UELU_ACTIVATION(poly_relu, "PolyReLU", [](Definition& a, const Expr& z) {
  a.Cite("Zhuo et al. 2024, arXiv:2411.03884");
  return Cubic(a, max(z, 0), [](const Expr& power) { return power; });
})

UELU_ACTIVATION(polynorm, "PolyNorm", [](Definition& a, const Expr& z) {
  a.Cite("Zhuo et al. 2024, arXiv:2411.03884");
  return Cubic(a, z, [](const Expr& power) { return power * rsqrt(mean(square(power)) + 1e-6); });
})

// SoLU, together with the LayerNorm that its authors put after it.
UELU_ACTIVATION(solu, "SoLU", [](Definition& a, const Expr& z) {
  a.Cite("Elhage et al. 2022, Softmax Linear Units");
  a.Scope(UELU_SCOPE_CHANNEL);
  const Expr scale = a.Trainable("scale", 1);
  const Expr weighted = z * softmax(z);
  const Expr centred = weighted - mean(weighted);
  return scale * centred * rsqrt(mean(square(centred)) + 1e-5) + a.Trainable("bias", 0);
})

UELU_ACTIVATION(smu, "SMU", [](Definition& a, const Expr& z) {
  a.Cite("Biswas et al. 2021, arXiv:2111.04682");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr alpha = a.Fixed("alpha", 0.01);
  const Expr gap = (1 - alpha) * z;
  return ((1 + alpha) * z + gap * erf(a.Trainable("mu", 2.5) * gap)) / 2;
})

UELU_ACTIVATION(smu1, "SMU-1", [](Definition& a, const Expr& z) {
  a.Cite("Biswas et al. 2021, arXiv:2111.04682");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr alpha = a.Fixed("alpha", 0.01);
  return ((1 + alpha) * z + sqrt(square((1 - alpha) * z) + square(a.Trainable("mu", 4.332e-9)))) /
         2;
})

UELU_ACTIVATION(snake, "Snake", [](Definition& a, const Expr& z) {
  a.Cite("Ziyin et al. 2020, arXiv:2006.08195");
  a.Scope(UELU_SCOPE_CHANNEL);
  const Expr alpha = a.Trainable("alpha", 1);
  return z + square(sin(alpha * z)) / (alpha + 1e-9);
})

UELU_ACTIVATION(snake_beta, "SnakeBeta", [](Definition& a, const Expr& z) {
  a.Cite("Lee et al. 2022, arXiv:2206.04658");
  a.Scope(UELU_SCOPE_CHANNEL);
  const Expr alpha = a.Trainable("alpha", 1);
  return z + square(sin(alpha * z)) / (a.Trainable("beta", 1) + 1e-9);
})

// The initial coefficients are the published fit to Leaky ReLU.
UELU_ACTIVATION(pau, "PAU", [](Definition& a, const Expr& z) {
  a.Cite("Molina et al. 2019, arXiv:1907.06732");
  a.Scope(UELU_SCOPE_LAYER);
  const Expr numerator =
      SumOfTerms(a, "a", 0, {0.0297928, 0.618374, 2.32331, 3.05194, 1.48542, 0.251024},
                 [&](const Expr& weight, int degree) { return weight * pow(z, degree); });
  return numerator / (1 + SumOfTerms(a, "b", 1, {-1.14195, 4.39316, 0.871471, 0.347197},
                                     [&](const Expr& weight, int degree) {
                                       return abs(weight * pow(z, degree));
                                     }));
})

// The second term is 0, and gives the threshold its straight-through gradient.
UELU_ACTIVATION(jump_relu, "JumpReLU", [](Definition& a, const Expr& z) {
  a.Cite("Rajamanoharan et al. 2024, arXiv:2407.14435");
  a.Scope(UELU_SCOPE_CHANNEL);
  const Expr t = a.Trainable("threshold", 0.001, Above(0));
  const Expr width = a.Fixed("bandwidth", 0.001, Above(0));
  return z * (z > t) - (t - stop_gradient(t)) * stop_gradient(t) / width * (abs(z - t) < width / 2);
})

UELU_ACTIVATION(acon_c, "ACON-C", [](Definition& a, const Expr& z) {
  a.Cite("Ma et al. 2020, arXiv:2009.04759");
  a.Scope(UELU_SCOPE_CHANNEL);
  const Expr p = a.Trainable("p1", RandomStart::Normal(0, 1));
  const Expr q = a.Trainable("p2", RandomStart::Normal(0, 1));
  const Expr gap = (p - q) * z;
  return gap * sigmoid(a.Trainable("beta", 1) * gap) + q * z;
})

// Each unit learns its own hinges.
UELU_ACTIVATION(apl, "APL", [](Definition& a, const Expr& z) {
  a.Cite("Agostinelli et al. 2014, arXiv:1412.6830");
  a.Scope(UELU_SCOPE_CHANNEL);
  Expr total = max(z, 0);
  for (int hinge = 1; hinge <= 5; ++hinge) {
    const Expr slope = a.Trainable("a" + std::to_string(hinge), RandomStart::Uniform(-0.2, 0.2));
    const Expr place = a.Trainable("b" + std::to_string(hinge), RandomStart::Normal(0, 0.5));
    total += slope * max(place - z, 0);
  }
  return total;
})

}  // namespace
}  // namespace uelu
