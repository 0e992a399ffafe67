// `uelu-host bench`: what each activation's forward and backward passes cost.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/commands/study_options.hpp"
#include "host/plan/arms.hpp"
#include "host/store/json.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/inspect/timing.hpp"

namespace uelu::host {
namespace {

using formula::Cost;
using formula::InstructionSet;
using formula::kTimingColumns;
using formula::Quartiles;
using formula::TimingOptions;

constexpr std::int64_t kMostElements = std::int64_t{1} << 26;  // four arrays of these are 1 GiB

std::string AsTable(const std::vector<std::string>& names, const std::vector<Cost>& costs,
                    const TimingOptions& workload) {
  const auto cell = [](const Quartiles& q) {
    return absl::StrFormat("%.3f (%.3f-%.3f)", q.median, q.lower, q.upper);
  };
  std::vector<std::vector<std::string>> rows{
      {"activation", "forward", "backward", "both", "against " + names[0]}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& [forward, backward, total] = costs[i];
    rows.push_back({names[i], cell(forward), cell(backward), cell(total),
                    absl::StrFormat("%.2f", total.median / costs[0].total.median)});
  }
  return absl::StrCat(Columns(rows), "\nNanoseconds per element: the median (and quartiles) of ",
                      workload.repeats, " repeats,\non ", workload.elements, " floats with ",
                      InstructionSet(), " and ", workload.threads,
                      workload.threads == 1 ? " thread.\n" : " threads.\n");
}

std::string AsJson(const std::vector<std::string>& names, const std::vector<Cost>& costs,
                   const TimingOptions& workload) {
  const auto spread = [](const Quartiles& q) {
    return Json{{"median", q.median}, {"lower_quartile", q.lower}, {"upper_quartile", q.upper}};
  };
  Json json{{"elements", workload.elements},
            {"threads", workload.threads},
            {"repeats", workload.repeats},
            {"instruction_set", InstructionSet()}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    json["activations"].push_back({{"name", names[i]},
                                   {"forward_ns", spread(costs[i].forward)},
                                   {"backward_ns", spread(costs[i].backward)},
                                   {"total_ns", spread(costs[i].total)}});
  }
  return PrettyJson(json);
}

class BenchCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--activations", "NAME", activations_,
                 "Which to time, against the first; by default all");
    options.Repeated("--set", "KEY=VALUE", changes_, "Changes a setting: tuelu.scope=channel");
    options.Integer("--elements", 1, kMostElements, workload_.elements,
                    "Floats in each pass; by default 32768, which stay in cache as in training");
    options.Integer("--threads", 1, 1024, workload_.threads,
                    "Threads for each pass; by default 1. More pay only with many elements");
    options.Integer("--repeats", 1, 100'000, workload_.repeats, "Samples to take; by default 51");
    options.Flag("--json", json_, "Print one JSON object");
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    UELU_ASSIGN_OR_RETURN(const auto arms,
                          ArmsAlone(loaded.protocol, loaded.catalog, activations_, changes_));
    std::vector<std::string> names;
    std::vector<Formula> formulas;
    for (const ArmSpec& arm : arms) {
      for (auto& [role, formula] : arm.Formulas()) {
        names.push_back(role == UELU_ROLE_MLP ? arm.name : absl::StrCat(arm.name, ".", role));
        formulas.push_back(std::move(formula));
      }
    }
    if (formulas.empty()) return Invalid("none of those activations has a formula of its own");
    workload_.elements =
        (workload_.elements + kTimingColumns - 1) / kTimingColumns * kTimingColumns;
    const std::vector<Cost> costs = formula::TimeKernels(formulas, workload_);
    Print(json_ ? AsJson(names, costs, workload_) : AsTable(names, costs, workload_));
    return absl::OkStatus();
  }

 private:
  ProtocolOptions protocol_;
  std::vector<std::string> activations_;
  std::vector<std::string> changes_;
  TimingOptions workload_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace uelu::host
