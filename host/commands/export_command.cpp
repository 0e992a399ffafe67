// `uelu-host export`: an activation for use elsewhere.
#include <absl/strings/ascii.h>

#include "host/commands/command.hpp"
#include "host/commands/study_options.hpp"
#include "host/plan/arms.hpp"
#include "host/store/results.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/emit/cuda_source.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
#include "sdk/formula/text/latex_source.hpp"

namespace uelu::host {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--activations", "NAME", activations_,
                 "The one to export; else that of --formula or --checkpoint");
    options.Repeated("--set", "KEY=VALUE", changes_, "Changes a setting: tuelu.scope=channel");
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
    std::optional<Formula> named;
    if (!activations_.empty()) {
      UELU_ASSIGN_OR_RETURN(const std::vector<ArmSpec> arms,
                            ArmsAlone(loaded.protocol, loaded.catalog, activations_, changes_));
      if (arms.size() > 1) return Invalid("export takes one activation, and no sweep");
      named = arms.front().formula;
    }
    if (checkpoint_.empty()) {
      if (named) return formula::Learned{*named};
      return Invalid("say what to export, with --activations, --formula or --checkpoint");
    }
    absl::StatusOr<formula::Learned> learned = ReadLearned(AbsolutePath(checkpoint_), named);
    UELU_RETURN_IF_ERROR(At(checkpoint_, learned.status()));
    return learned;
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
