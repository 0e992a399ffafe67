// `uelu-host export`: an activation for use elsewhere.
#include <absl/strings/ascii.h>

#include "host/commands/command.hpp"
#include "host/commands/study_options.hpp"
#include "host/plan/arms.hpp"
#include "host/plan/overrides.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/store/results.hpp"
#include "host/study/gains.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/emit/cuda_source.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/text/latex_source.hpp"

namespace uelu::host {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--activations", "NAME", activations_,
                 "The one to export; else that of --formula or --checkpoint");
    options.Repeated("--set", "KEY=VALUE", changes_,
                     "Changes a setting or a gain: tuelu.scope=channel, input_gain=2");
    options.Text("--to", "FORM", form_, "pytorch (the default), cuda or latex");
    options.Text("--checkpoint", "FILE", checkpoint_, "A best.safetensors, for the learned values");
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const std::string form,
                          OneOf("--to", form_, {"pytorch", "cuda", "latex"}));
    UELU_ASSIGN_OR_RETURN(const formula::Learned activation, Find());
    if (form == "pytorch") {
      Print(formula::PyTorchSource(activation));
    } else if (form == "cuda") {
      Print(formula::CudaKernelsOf(activation.formula).source);
    } else {
      UELU_ASSIGN_OR_RETURN(const std::string latex, formula::LatexSource(activation.formula));
      Print("\\[ " + latex + " \\]\n");
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<formula::Learned> Find() {
    if (!changes_.empty() && !checkpoint_.empty() && activations_.empty() &&
        protocol_.formulas.empty())
      return Invalid("--set cannot change the activation that a checkpoint has learned");
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    if (activations_.empty() && !protocol_.formulas.empty()) {
      const std::string& last = protocol_.formulas.back();
      activations_.emplace_back(absl::StripAsciiWhitespace(last.substr(0, last.find('='))));
    }
    UELU_ASSIGN_OR_RETURN(const Settings gains, TakeGains());
    std::optional<Formula> named;
    if (!activations_.empty()) {
      UELU_ASSIGN_OR_RETURN(const std::vector<ArmSpec> arms,
                            ArmsAlone(loaded.protocol, loaded.catalog, activations_, changes_));
      if (arms.size() > 1) return Invalid("export takes one activation, and no sweep");
      named = arms.front().formula;
    }
    if (checkpoint_.empty()) {
      if (named) return WithGains(*named, gains, loaded.protocol);
      return Invalid("say what to export, with --activations, --formula or --checkpoint");
    }
    absl::StatusOr<formula::Learned> learned = ReadLearned(AbsolutePath(checkpoint_), named);
    UELU_RETURN_IF_ERROR(At(checkpoint_, learned.status()));
    return learned;
  }

  // Takes the values of --set that are gains out of `changes_`.
  absl::StatusOr<Settings> TakeGains() {
    Settings gains;
    for (const std::string& change : std::exchange(changes_, {})) {
      UELU_ASSIGN_OR_RETURN(const Assignment assignment, ParseAssignment("--set", change));
      const auto& [owner, node] = assignment;
      if (!owner.empty() || !IsGainSetting(node.key)) {
        changes_.push_back(change);
        continue;
      }
      if (!checkpoint_.empty()) return node.Error("cannot change the gains that a checkpoint has");
      UELU_ASSIGN_OR_RETURN(const Value gain, ReadSetting(GainSettings(), "export", node));
      gains.Set(gain);
    }
    return gains;
  }

  // The protocol's gains belong to its experiments, and may be tuned, so they cannot be assumed.
  static absl::StatusOr<formula::Learned> WithGains(const Formula& formula,
                                                    const Settings& settings,
                                                    const Protocol& protocol) {
    const auto has_gains = [](const ExperimentEntry& entry) {
      return std::ranges::any_of(entry.settings, IsGainSetting, &Node::key) ||
             std::ranges::any_of(entry.tune, IsGainSetting, &Node::key);
    };
    if (settings.values.empty() && std::ranges::any_of(protocol.experiments, has_gains)) {
      Notice(
          "this is the formula without the gains that the protocol trains it with; for those, give "
          "--checkpoint, or --set input_gain=GAIN --set match_output=true");
    }
    UELU_ASSIGN_OR_RETURN(const formula::Gains gains, formula::GainsOf(formula, settings));
    return formula::Learned{formula::WithGains(formula, gains)};
  }

  ProtocolOptions protocol_;
  std::vector<std::string> activations_;
  std::vector<std::string> changes_;
  std::string form_ = "pytorch";
  std::string checkpoint_;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace uelu::host
