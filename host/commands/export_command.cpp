// `uelu-host export`: an activation, or a whole model, for use elsewhere.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "host/commands/choices.hpp"
#include "host/commands/command.hpp"
#include "host/commands/huggingface_export.hpp"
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
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/text/latex_source.hpp"
#include "sdk/weights/safetensors.hpp"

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
    options.Text("--to", "FORM", form_,
                 "pytorch (the default), cuda, latex, or huggingface for a whole model");
    options.Text("--role", "ROLE", role_,
                 "Which formula, if there are several: mlp, norm, attention_gate or logits");
    options.Text("--checkpoint", "FILE", checkpoint_, "A best.safetensors, for the learned values");
    options.Text("--dir", "DIR", folder_, "With --to huggingface, the new folder to write");
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const std::string form, OneOf("--to", form_, ExportForms()));
    if (form == "huggingface") return WriteModel();
    if (!folder_.empty())
      return Invalid("--dir is for --to huggingface; the other forms are printed");
    UELU_ASSIGN_OR_RETURN(const formula::Learned activation, Find());
    if (form == "pytorch") {
      Print(formula::PyTorchSource(activation, role_));
    } else if (form == "cuda") {
      Print(formula::CudaKernelsOf(activation.formula).source);
    } else {
      UELU_ASSIGN_OR_RETURN(const std::string latex, formula::LatexSource(activation.formula));
      if (role_ != UELU_ROLE_MLP)
        Print(absl::StrCat("% It goes ", formula::FindRole(role_)->place, ".\n"));
      Print("\\[ " + latex + " \\]\n");
    }
    return absl::OkStatus();
  }

 private:
  absl::Status WriteModel() const {
    if (checkpoint_.empty() || folder_.empty())
      return Invalid("--to huggingface needs --checkpoint FILE and --dir FOLDER");
    if (!activations_.empty() || !changes_.empty() || !role_.empty() ||
        !protocol_.formulas.empty()) {
      return Invalid(
          "--to huggingface writes the checkpoint's whole model as it is, so it takes no "
          "--activations, --formula, --role or --set");
    }
    return WriteHuggingFaceFolder(AbsolutePath(checkpoint_), AbsolutePath(folder_));
  }

  absl::StatusOr<formula::Learned> Find() {
    if (!changes_.empty() && !checkpoint_.empty() && activations_.empty() &&
        protocol_.formulas.empty())
      return Invalid("--set cannot change the activation that a checkpoint has learned");
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    if (activations_.empty() && !protocol_.formulas.empty())
      activations_.push_back(NameAndKeyOf(protocol_.formulas.back()).first);
    UELU_ASSIGN_OR_RETURN(const Settings gains, TakeGains());
    if (activations_.empty() && checkpoint_.empty())
      return Invalid("say what to export, with --activations, --formula or --checkpoint");
    std::vector<RoleFormula> formulas;
    if (!activations_.empty()) {
      UELU_ASSIGN_OR_RETURN(const std::vector<ArmSpec> arms,
                            ArmsAlone(loaded.protocol, loaded.catalog, activations_, changes_));
      if (arms.size() > 1) return Invalid("export takes one activation, and no sweep");
      formulas = arms.front().Formulas();
    }
    UELU_RETURN_IF_ERROR(ChooseRole(formulas));
    const Formula* named = formula::FindFormula(formulas, role_);
    if (checkpoint_.empty()) {
      if (role_ == UELU_ROLE_MLP) return WithGains(*named, gains, loaded);
      if (gains.values.empty()) return formula::Learned{*named};
      return Invalid("--set ", gains.values.front().name, ": only the MLP's formula has gains");
    }
    const std::filesystem::path checkpoint = AbsolutePath(checkpoint_);
    const absl::StatusOr<weights::File> file = weights::ReadSafetensors(checkpoint);
    UELU_RETURN_IF_ERROR(At(checkpoint_, file.status()));
    absl::StatusOr<formula::Learned> learned = LearnedOf(
        checkpoint, *file, named == nullptr ? std::nullopt : std::optional(*named), role_);
    UELU_RETURN_IF_ERROR(At(checkpoint_, learned.status()));
    return learned;
  }

  // `named` are the formulas that the activation has of its own, if one is named. A checkpoint has
  // the MLP's too, even if that is the baseline's.
  absl::Status ChooseRole(const std::vector<RoleFormula>& named) {
    std::vector<std::string> roles;
    for (const RoleFormula& each : named) roles.push_back(each.role);
    if (!checkpoint_.empty() && (roles.empty() || !role_.empty()))
      roles = RolesOfCheckpoint(AbsolutePath(checkpoint_));
    if (roles.empty()) return Invalid(activations_.front(), " has no formula of its own");
    if (role_.empty() && roles.size() == 1) role_ = roles.front();
    if (std::ranges::count(roles, role_) > 0) return absl::OkStatus();
    return Invalid(
        role_.empty() ? "choose a formula with --role" : "--role: there is no formula for " + role_,
        "; ", checkpoint_.empty() ? activations_.front() : checkpoint_, " has one for ",
        absl::StrJoin(roles, ", "));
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

  // Whether one of the protocol's experiments has gains, or the activation has its own.
  bool TrainsWithGains(const LoadedProtocol& loaded) const {
    std::vector<Node> given;
    for (const ExperimentEntry& entry : loaded.protocol.experiments) {
      std::ranges::copy(entry.settings, std::back_inserter(given));
      std::ranges::copy(entry.tune, std::back_inserter(given));
    }
    const std::vector<ResolvedActivation> all = ResolveActivations(loaded.protocol, loaded.catalog);
    const ResolvedActivation* resolved = FindActivation(all, activations_.front()).value();
    std::ranges::copy(OwnSettingsIn(resolved->settings), std::back_inserter(given));
    return std::ranges::any_of(given, IsGainSetting, &Node::key);
  }

  // The protocol's gains belong to its experiments, and may be tuned, so they cannot be assumed.
  absl::StatusOr<formula::Learned> WithGains(const Formula& formula, const Settings& settings,
                                             const LoadedProtocol& loaded) const {
    if (settings.values.empty() && TrainsWithGains(loaded)) {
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
  std::string role_;
  std::string checkpoint_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace uelu::host
