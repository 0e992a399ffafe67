// An experiment with no LibTorch: one hidden layer learns a sine wave by gradient descent.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <uelu/experiment.hpp>
#include <uelu/scalar.hpp>
#include <vector>

namespace {

constexpr int kPoints = 32;

double Target(double x) { return std::sin(3 * x); }

class Network {
 public:
  explicit Network(const uelu::Request& request)
      : formula_(request.formula),
        parameters_(uelu::formula::InitialValues(formula_)),
        units_(request.settings.Integer("width")) {
    // Only the seed decides the weights, so that all activations start from the same ones.
    std::mt19937_64 random(request.seed);
    const auto draw = [&] { return std::ldexp(random(), -62) - 2; };
    for (Unit& unit : units_) unit = {draw(), draw(), 0};
  }

  double Error(double x) const {
    double y = 0;
    for (const Unit& unit : units_) y += unit.out * Activate(unit.in * x + unit.bias);
    return y - Target(x);
  }

  void Learn(double x, double rate) {
    const double step = rate * Error(x);
    for (Unit& unit : units_) {
      const double z = unit.in * x + unit.bias;
      const double slope = unit.out * (Activate(z + 1e-6) - Activate(z - 1e-6)) / 2e-6;
      unit = {unit.in - step * slope * x, unit.bias - step * slope, unit.out - step * Activate(z)};
    }
  }

  // The mean squared error on points that lie between the training points.
  double TestError() const {
    double sum = 0;
    for (int i = 0; i < kPoints; ++i) sum += std::pow(Error((2.0 * i + 1) / kPoints - 1), 2);
    return sum / kPoints;
  }

 private:
  struct Unit {
    double in, bias, out;
  };

  double Activate(double z) const {
    return uelu::formula::EvaluateNodes(formula_.nodes, z, parameters_)[formula_.output];
  }

  uelu::Formula formula_;
  std::vector<double> parameters_;
  std::vector<Unit> units_;
};

uelu::Dataset Prepare(const uelu::Request& request, const uelu::Host& host) {
  if (request.dry_run) host.ReplaceSetting(uelu::Value::Integer("epochs", 1));
  return {"sine-1", "a sine wave", UELU_DATASET_SYNTHETIC};
}

void Run(const uelu::Request& request, const uelu::Host& host) {
  using Clock = std::chrono::steady_clock;
  const auto seconds = [start = Clock::now()] {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  Network network(request);
  const std::int64_t epochs = request.settings.Integer("epochs");
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    // A run this short keeps no checkpoint: after an interruption it starts again.
    if (host.ShouldStop()) throw uelu::Interrupted();
    for (int i = 0; i < kPoints; ++i) {
      const int scattered = i * 13 % kPoints;
      network.Learn(2.0 * scattered / kPoints - 1, request.settings.Number("lr"));
    }
    const double error = network.TestError();
    if (!std::isfinite(error)) throw uelu::Diverged("in epoch " + std::to_string(epoch));
    host.Progress("training", "epoch", epoch, epochs, error);
    host.RecordRow(UELU_TABLE_CURVE, {{"epoch", epoch}, {"error", error}, {"seconds", seconds()}});
  }
  host.RecordRow(UELU_TABLE_FINAL,
                 {{"test_error", network.TestError()}, {"total_seconds", seconds()}});
}

constexpr std::uint32_t kDecides = UELU_METRIC_PRIMARY | UELU_METRIC_LOWER_IS_BETTER;

}  // namespace

UELU_EXPERIMENT(
    curve_fit,
    {.help = "Fits a sine wave; an activation's parameters keep their initial values",
     .settings = {uelu::Setting::Integer("width", 16, "Hidden units").AtLeast(1).AtMost(1e6),
                  uelu::Setting::Integer("epochs", 40, "Passes over the points").AtLeast(1),
                  uelu::Setting::Number("lr", 0.02, "Learning rate").Above(0)},
     .schema = {.step_name = "epoch",
                .step_label = "Epoch",
                .curve_file = "epoch_metrics.csv",
                .curve_metrics = {{"error", "Squared error", kDecides, 4, "error"},
                                  {"seconds", "Seconds", UELU_METRIC_CUMULATIVE}},
                .final_metrics = {{"test_error", "Test error",
                                   kDecides | UELU_METRIC_TABULATED | UELU_METRIC_AGGREGATED}}},
     .prepare = Prepare,
     .run = Run})
