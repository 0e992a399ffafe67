// One plugin of each kind, written with the C++ wrappers, for two compilers to build.
#include <string>
#include <uelu/activation.hpp>
#include <uelu/experiment.hpp>
#include <uelu/reporter.hpp>
#include <uelu/scalar.hpp>

namespace {

uelu::Dataset Prepare(const uelu::Request&, const uelu::Host&) { return {"point-1", "one point"}; }

void Run(const uelu::Request& request, const uelu::Host& host) {
  const uelu::Formula& formula = request.formula;
  const double z = request.settings.Number("z") * static_cast<double>(request.seed);
  const double value = uelu::formula::EvaluateNodes(
      formula.nodes, z, uelu::formula::InitialValues(formula))[formula.output];
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 1}, {"value", value}});
  host.RecordRow(UELU_TABLE_FINAL, {{"value", value}});
}

void Report(const uelu::ReportRequest& request, const uelu::Host& host) {
  for (const uelu::Arm& arm : request.experiments.at(0).arms) {
    for (const uelu::RunResult& run : arm.runs) {
      host.Print(arm.label + " " + std::to_string(run.Final("value").value()) + "\n");
    }
  }
}

}  // namespace

UELU_ACTIVATION(ramp, "Ramp", [](uelu::Definition& a, const uelu::Expr& z) {
  const auto width = a.Trainable("width", 4, uelu::Above(0));
  a.Regions(-width, width);
  return a.Fixed("gain", 2) * clamp(z / width, -1, 1) + a.Scheduled("lift", 0.25, 0);
})

UELU_EXPERIMENT(point, {.help = "The activation's value at seed * z",
                        .settings = {uelu::Setting::Number("z", 1, "The input").Above(0)},
                        .schema = {.step_name = "step",
                                   .step_label = "Step",
                                   .curve_file = "steps.csv",
                                   .curve_metrics = {{"value", "Value", UELU_METRIC_PRIMARY}},
                                   .final_metrics = {{"value", "Value", UELU_METRIC_PRIMARY}}},
                        .prepare = Prepare,
                        .run = Run})

UELU_REPORTER(values, {.help = "Prints each value", .report = Report})
