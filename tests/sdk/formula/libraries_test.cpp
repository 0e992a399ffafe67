#include <gmock/gmock.h>

#include <tuple>

#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/recording_host.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::formula {
namespace {

absl::StatusOr<Formula> ParseWithShipped(const std::string& text) {
  std::vector<Activation> plugins;
  for (const auto& entry : testing::ShippedActivations()) plugins.push_back(entry.second);
  return Parse({.expression = text, .plugins = plugins});
}

// The numbers are what JAX 0.10.2 and TensorFlow 2.22.1 give in float64 for x = [-1.5, 0.75].
TEST(Libraries, KeepTheirOwnMeanings) {
  for (const auto& [text, first, second] : std::vector<std::tuple<const char*, double, double>>{
           {"jax.nn.gelu(x)", -0.100428423, 0.579960555},
           {"jax.nn.gelu(x, approximate=False)", -0.100210802, 0.580029486},
           {"jax.nn.gelu(x, False)", -0.100210802, 0.580029486},
           {"tf.nn.gelu(x)", -0.100210807, 0.580029483},
           {"tf.nn.gelu(x, True)", -0.100428424, 0.579960555},
           {"jax.nn.leaky_relu(x)", -0.015, 0.75},
           {"jax.nn.leaky_relu(x, negative_slope=0.3)", -0.45, 0.75},
           {"tf.nn.leaky_relu(x)", -0.300000004, 0.75},
           {"tf.nn.leaky_relu(x, alpha=0.3, name='act')", -0.450000018, 0.75},
           {"tf.nn.silu(x)", -0.273638286, 0.509384024},
           {"tf.nn.swish(x, beta=2.0)", -0.0711388098, 0.613180857},
           {"jax.nn.hard_silu(x) + jax.nn.celu(x, 2) + jax.nn.squareplus(x)", -0.930266895,
            2.66175047},
           {"lax.clamp(-1.0, x, 0.5)", -1, 0.5},
           {"jnp.clip(x, max=0.5) * jnp.clip(x, -1)", 1.5, 0.375},
           {"tf.clip_by_value(x, -1, clip_value_max=0.5)", -1, 0.5},
           {"lax.max(x, 0.0) + jax.numpy.minimum(x, jnp.pi)", -1.5, 1.5},
           {"jnp.where((x > -1) & (x < 1), x, jnp.expm1(x))", -0.77686984, 0.75},
           {"x * (x < 0).astype(x.dtype)", -1.5, 0},
           {"x * tf.cast(tf.greater(x, 0), tf.float64)", -0, 0.75},
           {"x * jax.lax.rsqrt(jnp.mean(x**2, axis=-1, keepdims=True))", -1.26491106, 0.632455532},
           {"x - tf.math.reduce_max(x, -1, True)", -2.25, 0},
           {"tf.nn.softmax(x) + jax.nn.softmax(2 * x)", 0.106336408, 1.89366359}}) {
    const Formula formula = OrThrow(ParseWithShipped(text));
    const std::vector<double> values = EvaluateChannels(formula.nodes, {{-1.5, 0.75}, {1, 1}}, {});
    EXPECT_NEAR(values[2 * formula.output], first, 1e-7) << text;
    EXPECT_NEAR(values[2 * formula.output + 1], second, 1e-7) << text;
  }
}

TEST(Libraries, GiveTheGraphOfOurOwnSpelling) {
  for (const auto& [theirs, ours] : std::vector<std::pair<const char*, const char*>>{
           {"jax.nn.gelu(x) * u", "gelu_tanh(z) * u"},
           {"tensorflow.nn.swish(x)", "silu(z)"},
           {"jnp.maximum(x, 0)", "relu(z)"},
           {"x - tf.stop_gradient(x) * lax.stop_gradient(u)",
            "z - stop_gradient(z) * stop_gradient(u)"}})
    EXPECT_EQ(Hash(OrThrow(ParseWithShipped(theirs))), Hash(OrThrow(ParseWithShipped(ours))))
        << theirs;
}

TEST(Libraries, AreRefusedWhereAFormulaWouldDiffer) {
  for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
           {"x - jnp.mean(x)", "column 5: jnp.mean can only be over the channels; write axis=-1"},
           {"tf.reduce_sum(x, axis=0)", "only be over the channels"},
           {"jnp.max(x, 0)", "only be over the channels"},
           {"jnp.sum(x, -1, where=x > 0)", "jnp.sum has no argument \"where\""},
           {"jax.nn.glu(x, -1)", "cannot call jax.nn.glu. Of that module, it can call celu, elu,"},
           {"F.glu(x, -1)", "write sigmoid(z) * u"},
           {"tf.keras.activations.hard_sigmoid(x)", "it can use jax.lax, jax.nn,"},
           {"jax.nn.gelu(x, approximate='tanh')", "approximate must be True or False"},
           {"tf.nn.elu(x, 2)", "takes at most 1 argument, not 2"},
           {"tf.nn.leaky_relu(x, 0.1, alpha=0.2)", "alpha is given twice"},
           {"tf.clip_by_value(x, 0)", "needs its argument \"clip_value_max\""},
           {"tf.cast(x, tf.int32)", "cannot round to a type"},
           {"x.astype(jnp.bfloat16)", "cannot round to a type"},
           {"jnp.minimum(x, jnp.inf)", "jnp.inf is neither a call, pi nor e"}})
    EXPECT_THAT(ParseWithShipped(text),
                testing::StatusIs(testing::kInvalid, ::testing::HasSubstr(cause)));
}

}  // namespace
}  // namespace uelu::formula
