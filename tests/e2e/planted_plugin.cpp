// An experiment with a known best activation, silu(z) + sin(z) / 2. Its loss is the distance from
// that, whatever the output's scale, with a bowl in the learning rate and fresh noise for each run.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <random>
#include <stdexcept>
#include <thread>
#include <uelu/experiment.hpp>
#include <uelu/scalar.hpp>

namespace uelu {
namespace {

constexpr double kBestGain = 2.5;

bool Uses(const Formula& formula, std::uint32_t op) {
  return std::ranges::count(formula.nodes, op, &UeluNode::op) > 0;
}

void BreakOnSomeFormulas(const Request& request) {
  if (Uses(request.formula, UELU_OP_ATAN)) throw std::runtime_error("atan crashes it");
  const bool is_confirming = request.seed < 100;
  if (Uses(request.formula, UELU_OP_COS) || (Uses(request.formula, UELU_OP_ERF) && is_confirming))
    throw Diverged("it has blown up");
}

struct Match {
  double distance = 0;  // from 0 to 1
  double checksum = 0;  // differs between any two functions
};

Match MatchWithPlanted(const Formula& formula) {
  double product = 0;
  double own = 0;
  double planted = 0;
  double checksum = 0;
  for (int i = -12; i <= 12; ++i) {
    const double z = i / 4.0;
    const double f =
        formula::EvaluateNodes(formula.nodes, z, formula::InitialValues(formula))[formula.output];
    const double x = kBestGain * z;
    const double g = x / (1 + std::exp(-x)) + std::sin(x) / 2;
    product += f * g;
    own += f * f;
    planted += g * g;
    checksum += std::atan(f) * (i + 13);
  }
  return {1 - product * product / (own * planted), checksum};
}

void RunPlanted(const Request& request, const Host& host) {
  host.AllowProcessReuse();
  const Settings& settings = request.settings;
  std::this_thread::sleep_for(std::chrono::milliseconds(settings.Integer("sleep_ms")));
  std::ofstream(request.path + "/weights") << "of every run";
  if (settings.Bool("is_broken")) throw std::runtime_error("the machine is broken");
  if (settings.Bool("is_fragile")) BreakOnSomeFormulas(request);

  // A norm's formula is judged in the same way, in place of the MLP's.
  const Match match =
      MatchWithPlanted(request.roles.empty() ? request.formula : request.roles[0].formula);
  const auto key = [](double number) { return std::llround(std::ldexp(number, 20)); };
  std::seed_seq keys{key(match.checksum), key(settings.Number("lr")),
                     static_cast<long long>(request.seed),
                     static_cast<long long>(settings.Integer("steps")),
                     static_cast<long long>(settings.Integer("world"))};
  std::mt19937_64 random(keys);
  std::normal_distribution<double> noise(0, settings.Number("noise"));
  const double loss =
      2 + settings.Number("signal") * match.distance +
      0.1 * std::pow(std::log2(settings.Number("lr")), 2) +
      1.0 / static_cast<double>(settings.Integer("steps") * settings.Integer("width"));
  const double validation = loss + noise(random);
  const double test = loss + 1 + noise(random);
  host.RecordRow(UELU_TABLE_CURVE, {{"step", settings.Integer("steps")}, {"val_loss", validation}});
  host.RecordRow(UELU_TABLE_FINAL, {{"val_loss", validation}, {"test_loss", test}});
}

}  // namespace

UELU_EXPERIMENT(
    planted,
    {.help = "Has a best activation",
     .settings = {Setting::Number("lr", 1, "").Above(0),
                  Setting::Integer("steps", 100, "").AtLeast(1),
                  Setting::Integer("width", 1, "").AtLeast(1),
                  Setting::Number("signal", 1, "With 0, all formulas are equally good"),
                  Setting::Number("noise", 0.001, "").Above(0),
                  Setting::Integer("world", 0, "Another number gives other noise"),
                  Setting::Text("corpus", "planted",
                                "It does not declare that this changes its data"),
                  Setting::Bool("is_fragile", false, "Some operations then break it"),
                  Setting::Integer("sleep_ms", 0, "").NotIdentity(),
                  Setting::Bool("is_broken", false, "").NotIdentity()},
     .schema = {"step",
                "Step",
                "curve.csv",
                {{"val_loss", "Validation loss",
                  UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY}},
                {{"test_loss", "Test loss", UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY},
                 {"val_loss", "Validation loss", UELU_METRIC_LOWER_IS_BETTER}}},
     .prepare = [](const Request& request,
                   const Host&) { return Dataset{request.settings.Text("corpus"), "no data"}; },
     .run = RunPlanted,
     .takes = UELU_TAKES_NORM})

}  // namespace uelu
