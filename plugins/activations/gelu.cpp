#include <uelu/activation.hpp>

// z * P(T <= z), for a standard normal threshold T.
UELU_ACTIVATION(gelu, "GELU", [](const uelu::Expr& z) { return z * normal_cdf(z); })
