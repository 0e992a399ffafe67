// Gated units.
#include <uelu/activation.hpp>

#include "tanh_gelu.hpp"

namespace uelu {
namespace {

UELU_ACTIVATION(glu, "GLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Dauphin et al. 2016, arXiv:1612.08083");
  return sigmoid(z) * u;
})

UELU_ACTIVATION(bilinear, "Bilinear", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Shazeer 2020, arXiv:2002.05202");
  return z * u;
})

UELU_ACTIVATION(reglu, "ReGLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Shazeer 2020, arXiv:2002.05202");
  return max(z, 0) * u;
})

UELU_ACTIVATION(geglu, "GEGLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Shazeer 2020, arXiv:2002.05202");
  return z * normal_cdf(z) * u;
})

UELU_ACTIVATION(swiglu, "SwiGLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Shazeer 2020, arXiv:2002.05202");
  return z * sigmoid(z) * u;
})

UELU_ACTIVATION(swiglu_oss, "gpt-oss SwiGLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("OpenAI 2025, arXiv:2508.10925");
  const Expr alpha = a.Fixed("alpha", 1.702);
  const Expr limit = a.Fixed("limit", 7, Above(0));
  const Expr gate = min(limit, z);
  return gate * sigmoid(alpha * gate) * (clamp(u, -limit, limit) + 1);
})

UELU_ACTIVATION(drelu, "dReLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Song et al. 2024, arXiv:2406.05955");
  return max(z, 0) * max(u, 0);
})

UELU_ACTIVATION(situ_glu, "SiTU-GLU", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Kimi K3, as TensorRT-LLM gives it");
  const Expr b = a.Fixed("beta", 4, Above(0));
  const Expr c = a.Fixed("linear_beta", 25, Above(0));
  return b * tanh(z / b) * sigmoid(z) * c * tanh(u / c);
})

// Keeps only the channels that are more than `deviations` standard deviations above the mean. The
// default keeps 5% of normally distributed values.
UELU_ACTIVATION(statistical_top_k, "Statistical top-k",
                [](Definition& a, const Expr& z, const Expr& u) {
                  a.Cite("You et al. 2025, arXiv:2506.06644, as Gemma 3n has it");
                  const Expr deviations = a.Fixed("deviations", 1.6448536269514722);
                  const Expr centred = z - mean(z);
                  const Expr variance = mean(centred * centred);
                  const Expr excess =
                      max(centred - deviations * where(variance > 0, sqrt(variance), 0), 0);
                  return TanhGelu(excess) * u;
                })

// Maxout with two linear pieces, z and u.
UELU_ACTIVATION(maxout, "Maxout", [](Definition& a, const Expr& z, const Expr& u) {
  a.Cite("Goodfellow et al. 2013, arXiv:1302.4389");
  return max(z, u);
})

}  // namespace
}  // namespace uelu
