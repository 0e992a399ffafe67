// An experiment that reports GPUs, step times and checks as ours would on a machine with several
// cards, and records which card its process was given.
#include <cstdlib>
#include <uelu/experiment.hpp>

namespace uelu {
namespace {

Dataset ReportCards(const Request& request, const Host& host) {
  if (request.device == "cpu") {
    host.RecordFact("device", "cpu");
    return {"cards", "no data"};
  }
  if (request.settings.Text("precision") == "bf16" && !request.settings.Bool("cards_have_bf16"))
    throw BadInput("bf16 needs a newer card");
  host.RecordFact("device", "cuda:1");
  host.RecordFact("usable_gpus", "1,2");
  if (request.settings.Text("precision") == "auto")
    host.ReplaceSetting(Value::Text("precision", request.settings.Text("best_precision")));
  return {"cards", "no data"};
}

void PretendToTrain(const Request& request, const Host& host) {
  const Settings& settings = request.settings;
  const bool bf16 = settings.Text("precision") == "bf16";
  const bool own = !bf16 && settings.Number("own_seconds") > 0 && settings.Bool("own_products");
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string card = std::string("card ") + (visible == nullptr ? "any" : visible);
  host.RecordFact("device", request.device == "cpu" ? "cpu" : card);
  host.RecordFact("self_check", bf16 ? settings.Text("bf16_check") : "passed");
  host.RecordFact(UELU_FACT_STEP_SECONDS, std::to_string(own    ? settings.Number("own_seconds")
                                                         : bf16 ? 0.001
                                                                : 0.002));
  if (own) host.RecordFact("own_products", "used");
  host.RecordRow(UELU_TABLE_CURVE, {{"step", 1}, {"val_loss", 1}});
  host.RecordRow(UELU_TABLE_FINAL, {{"test_loss", 1}});
}

constexpr std::uint32_t kDecides = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY;

}  // namespace

UELU_EXPERIMENT(
    cards,
    {.help = "Pretends that the first of three cards is too old",
     .settings = {Setting::Text("precision", "float32", "As our experiments have it"),
                  Setting::Bool("own_products", true, "As our experiments have it"),
                  Setting::Bool("cards_have_bf16", true, "False refuses bf16 on a card"),
                  Setting::Text("best_precision", "bf16", "What auto comes to"),
                  Setting::Text("bf16_check", "passed", "The self-check's result in bf16"),
                  Setting::Number("own_seconds", 0, "Of a step with its own products; 0 for none")},
     .schema = {"step",
                "Step",
                "curve.csv",
                {{"val_loss", "Validation loss", kDecides}},
                {{"test_loss", "Test loss", kDecides}}},
     .prepare = ReportCards,
     .run = PretendToTrain})

}  // namespace uelu
