// An experiment whose loss is a bowl in the learning rate. A formula `floor + best_lr * z` sets the
// bowl's lowest loss and where it lies.
#include <chrono>
#include <cmath>
#include <random>
#include <string>
#include <thread>
#include <uelu/experiment.hpp>
#include <uelu/scalar.hpp>

namespace uelu {
namespace {

void RunInBowl(const Request& request, const Host& host) {
  const Settings& settings = request.settings;
  const auto f = [&](double z) {
    const Formula& formula = request.formula;
    return formula::EvaluateNodes(formula.nodes, z,
                                  formula::InitialValues(formula))[formula.output];
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(settings.Integer("sleep_ms")));
  if (request.seed == settings.Integer("failing_seed")) throw std::runtime_error("the bowl broke");
  const double octaves = std::log2(settings.Number("lr") / (f(1) - f(0)));
  if (octaves > 2.5) throw Diverged("the rate is too high");

  std::mt19937_64 random(request.seed * 1'000'003 + std::llround(1e5 * f(2)));
  const double noise = settings.Number("noise") * (std::ldexp(random(), -63) - 1);
  const double loss = f(0) + 0.1 * octaves * octaves + 1.0 / settings.Integer("width") + noise;
  const bool spikes = octaves > 1.5;
  host.RecordFact("parameters", std::to_string(1000 * settings.Integer("width")));
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 1}, {"val_loss", 9}});
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 50}, {"val_loss", spikes ? loss - 1 : loss + 1}});
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 100}, {"val_loss", spikes ? 60 : loss}});
  host.RecordRow(UELU_TABLE_FINAL, {{"best_step", spikes ? 50 : 100},
                                    {"test_loss", spikes ? loss - 1 : loss},
                                    {"used_lr", settings.Number("lr")},
                                    {"used_min_lr", settings.Number("min_lr")}});
}

constexpr std::uint32_t kDecides = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY;

}  // namespace

UELU_EXPERIMENT(bowl,
                {.help = "Has a best learning rate for each formula",
                 .settings = {Setting::Number("lr", 1, "").Above(0),
                              Setting::Number("min_lr", 0.1, "").Follows("lr"),
                              Setting::Integer("width", 8, "").AtLeast(1),
                              Setting::Number("noise", 0.02, ""),
                              Setting::Integer("sleep_ms", 0, "").NotIdentity(),
                              Setting::Integer("failing_seed", -1, "").NotIdentity()},
                 .schema = {"step",
                            "Step",
                            "curve.csv",
                            {{"val_loss", "Validation loss", kDecides}},
                            {{"test_loss", "Test loss", kDecides}}},
                 .prepare = [](const Request&, const Host&) { return Dataset{"bowl", "no data"}; },
                 .run = RunInBowl})

}  // namespace uelu
