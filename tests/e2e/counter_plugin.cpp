// An experiment that records how many runs its process has had, to show which runs share one.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>
#include <uelu/experiment.hpp>

namespace uelu {
namespace {

void Count(const Request& request, const Host& host) {
  static int runs = 0;
  static std::vector<std::string> leaked;
  const Settings& settings = request.settings;
  if (settings.Bool("reuse")) host.AllowProcessReuse();
  std::cout << "seed " << request.seed << '\n' << std::flush;
  host.RecordFact("runs", std::to_string(++runs));
  host.RecordFact("pid", std::to_string(getpid()));
  leaked.emplace_back(request.memory_bytes * settings.Number("leak"), 'x');

  const std::string event = request.seed == 2 ? settings.Text("event") : "none";
  if (event == "crash") std::raise(SIGKILL);
  if (event == "throw") throw std::runtime_error("the counter broke");
  if (event == "diverge") throw Diverged("the count is not finite");
  while (event == "wait" && !std::filesystem::exists("go") && !host.ShouldStop())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  if (host.ShouldStop()) throw Interrupted();
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 1}, {"val_loss", settings.Number("lr")}});
  host.RecordRow(UELU_TABLE_FINAL, {{"test_loss", settings.Number("lr")}});
}

constexpr std::uint32_t kDecides = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY;

}  // namespace

UELU_EXPERIMENT(
    counter,
    {.help = "Counts the runs of its process",
     .settings = {Setting::Bool("reuse", true, "Allows further runs in the process"),
                  Setting::Number("lr", 1, "The loss, for tuning to choose by"),
                  Setting::Number("leak", 0, "The share of a run's memory that each run leaks"),
                  Setting::Text("event", "none", "Happens in the run of seed 2")
                      .OneOf({"none", "crash", "throw", "diverge", "wait"})},
     .schema = {"step",
                "Step",
                "curve.csv",
                {{"val_loss", "Validation loss", kDecides}},
                {{"test_loss", "Test loss", kDecides}}},
     .prepare = [](const Request&, const Host&) { return Dataset{"counter", "no data"}; },
     .run = Count})

}  // namespace uelu
