// An experiment without LibTorch that fits one weight, and has every accident on request; and a
// reporter that lists the runs. TOY_LATER builds it as a later release, with one more setting.
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>
#include <uelu/experiment.hpp>
#include <uelu/reporter.hpp>
#include <uelu/scalar.hpp>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace fs = std::filesystem;

std::vector<Setting> ToySettings() {
  return {
      Setting::Integer("steps", 10, "Of gradient descent").AtLeast(1),
      Setting::Number("lr", 0.1, "The learning rate").Above(0),
      Setting::Path("data", "", "A file that stands for the data"),
      Setting::Integer("megabytes", 0, "The memory that a run claims to need").NotIdentity(),
      Setting::Integer("step_ms", 0, "Sleep in each step").NotIdentity(),
      Setting::Path("gate", "", "Halfway, wait until this file exists").NotIdentity(),
      Setting::Path("journal", "", "Gets a line for each attempt").NotIdentity(),
      Setting::Text("accident", "none", "Happens halfway")
          .OneOf({"none", "crash", "throw", "exit", "kill", "full", "diverge", "nan", "hang",
                  "chatter", "timeout"})
          .NotIdentity(),
      Setting::Integer("unlucky_seed", 1, "Has the accident").NotIdentity(),
#ifdef TOY_LATER
      Setting::Number("momentum", 0, "Added in a later release"),
#endif
  };
}

std::string Fingerprint(const Request& request) {
  const std::string file = request.settings.Path("data");
  return Sha256Of(file.empty() ? "" : OrThrow(ReadFile(file)));
}

Dataset Prepare(const Request& request, const Host& host) {
  if (request.dry_run) host.ReplaceSetting(Value::Integer("steps", 2));
  if (request.memory_bytes > 0 &&
      request.settings.Integer("megabytes") > request.memory_bytes >> 20) {
    throw BadInput("the model does not fit");
  }
  return {Fingerprint(request),
          "toy data, device '" + request.device + "', mirror '" + request.mirror + "', " +
              (request.offline ? "offline" : "online"),
          UELU_DATASET_SYNTHETIC};
}

double Loss(const Formula& formula, double weight) {
  const double output = formula::EvaluateNodes(formula.nodes, weight,
                                               formula::InitialValues(formula))[formula.output];
  return (output - 3) * (output - 3);
}

void Sleep(std::int64_t milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void HaveAccident(const std::string& accident, const fs::path& folder, const Host& host) {
  std::cout << "the toy's last words" << std::endl;  // NOLINT(performance-avoid-endl)
  if (accident == "crash") {
    std::signal(SIGSEGV, SIG_DFL);  // in place of AddressSanitizer's handler
    std::raise(SIGSEGV);
  }
  if (accident == "throw") throw std::runtime_error("the toy broke");
  if (accident == "exit") std::_Exit(0);
  if (accident == "kill") std::raise(SIGKILL);
  if (accident == "diverge") throw Diverged("the loss is nan at step 5");
  if (accident == "full") {
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    OrThrow(WriteFile(folder / "resume-large", std::string(1 << 20, 'x')));
  }
  for (int i = 0; accident == "chatter" && i < 400; ++i) {
    std::cout << std::string(100'000, 'x') << '\n';
    host.Notice("chatter " + std::to_string(i));
  }
  if (accident == "timeout") {  // Slurm's warning comes, and the work so far is lost.
    kill(getppid(), SIGUSR1);
    while (!host.ShouldStop()) Sleep(5);
    fs::remove(folder / "resume-toy");
    throw Interrupted();
  }
  while (accident == "hang") Sleep(10);
}

// The state is the weight after each step so far. As in a real run, the threads change it.
void Run(const Request& request, const Host& host) {
  const Settings& settings = request.settings;
  host.RecordFact("dataset_fingerprint", Fingerprint(request));
  const fs::path folder = request.path;
  std::vector<double> weights;
  std::ifstream saved(folder / "resume-toy");
  for (double weight = 0; saved >> weight;) weights.push_back(weight);
  std::ofstream(settings.Path("journal"), std::ios::app)
      << folder.parent_path().filename().string() + " " + std::to_string(request.seed) + " from " +
             std::to_string(weights.size()) + "\n";
  const auto save = [&] {
    std::string text;
    for (const double weight : weights) text += FormatNumber(weight) + "\n";
    OrThrow(WriteFile(folder / "resume-toy", text));
  };

  std::size_t recorded = 0;
  const auto record = [&] {
    for (; recorded < weights.size(); ++recorded)
      host.RecordRow(UELU_TABLE_CURVE,
                     {{"step", recorded + 1}, {"loss", Loss(request.formula, weights[recorded])}});
  };
  record();

  const std::int64_t steps = settings.Integer("steps");
  const std::string accident =
      request.seed == settings.Integer("unlucky_seed") ? settings.Text("accident") : "none";
  while (std::ssize(weights) < steps) {
    const double weight = weights.empty() ? 1 + 0.01 * request.seed : weights.back();
    const double loss = Loss(request.formula, weight);
    const double slope = (Loss(request.formula, weight + 1e-6) - loss) / 1e-6;
    weights.push_back(weight - settings.Number("lr") * slope + 1e-9 * request.threads);
    record();
    host.Progress("training", "step", std::ssize(weights), steps, loss);
    Sleep(settings.Integer("step_ms"));
    const bool halfway = std::ssize(weights) == steps / 2;
    if (halfway || request.checkpoint_seconds == 0) save();
    if (halfway && accident != "none") HaveAccident(accident, folder, host);
    const std::string gate = halfway ? settings.Path("gate") : "";
    while (!gate.empty() && !fs::exists(gate) && !host.ShouldStop()) Sleep(5);
    if (host.ShouldStop()) {
      save();
      throw Interrupted();
    }
  }
  OrThrow(WriteFile(folder / "best.txt", FormatNumber(weights.back())));
  host.RecordRow(UELU_TABLE_FINAL,
                 {{"final_loss", accident == "nan" ? NAN : Loss(request.formula, weights.back())}});
}

void Evaluate(const Request& request, const Host& host) {
  const double weight = std::stod(OrThrow(ReadFile(request.path)));
  host.RecordRow(UELU_TABLE_FINAL, {{"final_loss", Loss(request.formula, weight)}});
}

void Tally(const ReportRequest& request, const Host&) {
  if (request.settings.Bool("fail")) throw std::runtime_error("the tally broke");
  std::string text;
  for (const ExperimentResults& experiment : request.experiments) {
    for (const Arm& arm : experiment.arms) {
      for (const RunResult& run : arm.runs) {
        text += experiment.name + "," + arm.name + "," + std::to_string(run.seed) + "," +
                (run.Final("final_loss") ? FormatNumber(*run.Final("final_loss")) : "none") + "\n";
      }
    }
  }
  OrThrow(WriteFile(fs::path(request.output_dir) / "tally.csv", text));
}

constexpr std::uint32_t kLossFlags = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY |
                                     UELU_METRIC_TABULATED | UELU_METRIC_AGGREGATED;

}  // namespace

UELU_EXPERIMENT(toy, {.help = "Fits one weight",
                      .settings = ToySettings(),
                      .schema = {"step",
                                 "Step",
                                 "curve.csv",
                                 {{"loss", "Loss", kLossFlags}},
                                 {{"final_loss", "Final loss", kLossFlags}}},
                      .prepare = Prepare,
                      .run = Run,
                      .evaluate = Evaluate})

UELU_REPORTER(tally, {.help = "Lists the runs",
                      .settings = {Setting::Bool("fail", false, "Throws instead")},
                      .report = Tally})

}  // namespace uelu
