#include "sdk/formula/emit/kernel.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/formula/emit/interpreter.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/text/parse.hpp"
#include "tests/sdk/formula/edges.hpp"
#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

class KernelTest : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(EachTarget, KernelTest,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

std::vector<float> Wave(std::size_t count, double height, double rate = 0.7) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = height * std::sin(rate * (i + 1));
  return values;
}

void ExpectOperation(const Operation& operation, const std::vector<float>& z,
                     const std::vector<float>& p, const std::vector<float>& q) {
  if (IsReduction(operation.op)) return;  // layers_test.cpp and catalogue_test.cpp have those
  const Binding bindings[] = {{p.data(), Varies::kByColumn}, {q.data(), Varies::kByColumn}};
  std::vector<float> y(z.size());
  Kernel(Single(operation)).Forward({1, std::ssize(z)}, bindings, {z.data()}, y.data());
  ExpectResults(operation, {z, p, q}, y);
}

TEST_P(KernelTest, EveryOperationIsRightAtTheEdges) {
  const auto [z, p, q] = EdgeOperands();
  for (const Operation& operation : Operations()) {
    if (operation.arity > 0) ExpectOperation(operation, z, p, q);
  }
}

TEST_P(KernelTest, OnBf16ItGivesTheFloat32ResultRoundedOnce) {
  const auto rounded = [](const std::vector<float>& values) {
    std::vector<Bf16> result(values.size());
    CopyValues(values.data(), values.size(), result.data());
    return result;
  };
  const auto widened = [](const std::vector<Bf16>& values) {
    std::vector<float> result(values.size());
    CopyValues(values.data(), values.size(), result.data());
    return result;
  };
  const Parameter k{.name = "k", .kind = UELU_PARAMETER_TRAINABLE, .value = 0.75};
  for (const char* expression : {"z * sigmoid(k * z) * u", "k * z * rsqrt(mean(z^2) + 0.1) * u"}) {
    const Kernel kernel(OrThrow(Parse({expression, {k}})));
    for (const Tile tile : {Tile{1, 1}, {3, 64}, {17, 131}}) {
      const std::size_t count = tile.rows * tile.columns;
      const auto passes = [&](const auto& z, const auto& u, const auto& dy) {
        const float value = 0.75;
        double by_k = 0;
        const Binding bindings[] = {{&value, Varies::kNever, &by_k}};
        auto y = z, dz = z, du = z;
        kernel.Forward(tile, bindings, {z.data(), u.data()}, y.data());
        kernel.Backward(tile, bindings, {z.data(), u.data()}, dy.data(), {dz.data(), du.data()});
        return std::tuple{y, dz, du, by_k};
      };
      const auto z = rounded(Wave(count, 3)), u = rounded(Wave(count, 2, 1.3));
      const auto dy = rounded(Wave(count, 1, 2.1));
      const auto [y, dz, du, by_k] = passes(widened(z), widened(u), widened(dy));
      EXPECT_EQ(passes(z, u, dy), std::tuple(rounded(y), rounded(dz), rounded(du), by_k));
    }
  }
}

TEST_P(KernelTest, EveryOperationIsWithinAFewUlps) {
  constexpr std::size_t kCount = 4001;
  for (const double height : {1e-3, 1.0, 6.0, 90.0, 2000.0}) {
    for (const Operation& operation : Operations()) {
      if (operation.arity == 0) continue;
      ExpectOperation(operation, Wave(kCount, height), Wave(kCount, 3, 1.3), Wave(kCount, 3, 2.1));
    }
  }
}

TEST_P(KernelTest, FusedInstructionsMatchTheOracle) {
  for (const char* text :
       {"z", "2", "k", "z * k + 1", "1 - z * z", "z * z - k", "k * z * z", "z / k",
        "k / (z * z + 1)", "z^2 + z^3 + z^8", "where(z != 0, z, k)", "where(z, k, z)",
        "(z < k) + (z >= 0) * z", "clamp(z, -k, k) + clamp(z, 0, 1)", "min(k, z) * max(k, z)",
        "exp(k) * abs(z) + sin(z)", "(z + k) * (z + k) + tanh(z + k) * (z - k)"}) {
    const Sampler sampler(Parsed(text, {Trainable("k", 0.75)}));
    for (const float z : {-2.5F, -0.5F, 0.0F, 0.25F, 0.75F, 1.75F}) {
      const Sample actual = sampler.InKernel(z), expected = sampler.InDouble(z);
      EXPECT_TRUE(Matches(actual.value, expected.value, 8, 1)) << text << " at " << z;
      EXPECT_TRUE(Matches(actual.by_input, expected.by_input, 8, 1)) << text << " at " << z;
      EXPECT_TRUE(Matches(actual.by_parameter[0], expected.by_parameter[0], 8, 1)) << text;
    }
  }
}

TEST_P(KernelTest, UeluSlopesAreExactAtTheKinksForAnyWidth) {
  for (int i = 1; i <= 200; ++i) {
    const float beta = 0.0173F * i;
    const Sampler uelu(Parsed("z * clamp(0.5 + z / (2 * b), 0, 1)", {Trainable("b", beta)}));
    ASSERT_EQ(uelu.InKernel(-beta).by_input, -0.5) << beta;
    ASSERT_EQ(uelu.InKernel(beta).by_input, 1.5) << beta;
    ASSERT_EQ(uelu.InKernel(std::nextafter(-beta, -9.0F)).by_input, 0) << beta;
  }
}

// Both passes of a formula with one varying and one shared parameter, in place, in an array that
// starts off a vector's boundary and has a guard at either end.
struct Trial {
  static constexpr float kGuard = 77;

  Trial(Tile shape, Varies how, int threads) : tile(shape), varies(how) {
    z = y = Wave(tile.rows * tile.columns + 2, 3);
    dy = dz = Wave(z.size(), 1, 1.9);
    y.front() = y.back() = dz.front() = dz.back() = kGuard;
    const Binding bindings[] = {{a.data(), varies, by_a.data()}, {&b, Varies::kNever, &by_b}};
    const Kernel kernel(formula);
    Forward(kernel, threads, tile, bindings, {y.data() + 1}, y.data() + 1);
    Backward(kernel, threads, tile, bindings, {z.data() + 1}, dz.data() + 1, {dz.data() + 1});
  }

  std::size_t IndexOfA(std::size_t element) const {
    return varies == Varies::kNever ? 0 : element % tile.columns;
  }

  Formula formula = Parsed("z * sigmoid(z / (2 + a) + b)", {Trainable("a", 0), Trainable("b", 0)});
  Tile tile;
  Varies varies;
  std::vector<float> a = Wave(tile.columns, 1, 0.4);
  float b = 0.25;
  std::vector<double> by_a = std::vector<double>(a.size(), 1);
  double by_b = 1;
  std::vector<float> z, y, dy, dz;
};

void ExpectTheOraclesResults(const Trial& t) {
  const Derivatives d = Differentiate(t.formula);
  std::vector<double> by_a(t.a.size(), 1);
  double by_b = 1;
  for (std::size_t i = 1; i + 1 < t.z.size(); ++i) {
    const double parameters[] = {t.a[t.IndexOfA(i - 1)], t.b};
    const std::vector<double> nodes = EvaluateNodes(d.nodes, t.z[i], parameters);
    ASSERT_NEAR(t.y[i], nodes[d.value], 1e-6) << i;
    ASSERT_NEAR(t.dz[i], t.dy[i] * nodes[d.by_input], 1e-6) << i;
    by_a[t.IndexOfA(i - 1)] += t.dy[i] * nodes[*d.by_parameter[0]];
    by_b += t.dy[i] * nodes[*d.by_parameter[1]];
  }
  for (std::size_t i = 0; i < by_a.size(); ++i) ASSERT_NEAR(t.by_a[i], by_a[i], 5e-5) << i;
  EXPECT_NEAR(t.by_b, by_b, 5e-5);
  for (const float guard : {t.y.front(), t.y.back(), t.dz.front(), t.dz.back()}) {
    EXPECT_EQ(guard, Trial::kGuard);
  }
}

TEST_P(KernelTest, TakesAnyShapeScopeAndThreadCount) {
  for (const Tile tile : {Tile{0, 5}, {1, 1}, {1, 63}, {2, 32}, {65, 1}, {7, 97}, {3, 1091}}) {
    for (const Varies varies : {Varies::kNever, Varies::kByColumn}) {
      for (const int threads : {1, 3}) {
        SCOPED_TRACE(::testing::Message() << tile.rows << " by " << tile.columns << ", scope "
                                          << static_cast<int>(varies) << ", threads " << threads);
        ExpectTheOraclesResults(Trial(tile, varies, threads));
      }
    }
  }
}

TEST_P(KernelTest, ThreadsGiveTheSameBitsEachTime) {
  const Trial first({41, 131}, Varies::kByColumn, 4);
  const Trial second({41, 131}, Varies::kByColumn, 4);
  EXPECT_EQ(first.by_a, second.by_a);
  EXPECT_EQ(first.by_b, second.by_b);
  EXPECT_EQ(first.dz, Trial({41, 131}, Varies::kByColumn, 1).dz);
}

TEST_P(KernelTest, ATileLargerThanTheCacheGivesTheBitsOfSmallerOnes) {
  EXPECT_EQ(Trial({131, 1031}, Varies::kByColumn, 1).dz,
            Trial({131, 1031}, Varies::kByColumn, 4).dz);
}

}  // namespace
}  // namespace uelu::formula
