#include "plugins/experiments/toolkit/module_learner.hpp"

#include <ATen/Context.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>

#include <set>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/train/layers/activation.hpp"
#include "sdk/train/learners/checkpoint.hpp"

namespace uelu::train {
namespace {

namespace nn = torch::nn;

// How many hidden matrices each of a model's parameters holds, by the kind of layer that has it.
// The head is the last layer with as many outputs as the task.
std::map<const c10::TensorImpl*, std::int64_t> FindHiddenMatrices(const nn::Module& model,
                                                                  std::int64_t outputs) {
  std::map<const c10::TensorImpl*, std::int64_t> counts;
  std::vector<const c10::TensorImpl*> embeddings;
  const c10::TensorImpl* head = nullptr;
  for (const auto& layer : model.modules(/*include_self=*/false)) {
    const bool multiplies =
        layer->as<nn::Linear>() != nullptr || layer->as<nn::Conv1d>() != nullptr ||
        layer->as<nn::Conv2d>() != nullptr || layer->as<nn::Conv3d>() != nullptr;
    for (const auto& parameter : layer->named_parameters(/*recurse=*/false)) {
      const c10::TensorImpl* tensor = parameter->unsafeGetTensorImpl();
      if (parameter.key() == "in_proj_weight") counts[tensor] = 3;  // of nn::MultiheadAttention
      if (layer->as<nn::Embedding>() != nullptr) embeddings.push_back(tensor);
      if (!multiplies || parameter.key() != "weight") continue;
      counts[tensor] = 1;
      if (parameter->size(0) == outputs) head = tensor;
    }
  }
  counts.erase(head);
  for (const c10::TensorImpl* tied : embeddings) counts.erase(tied);
  return counts;
}

}  // namespace

ModuleLearner::ModuleLearner(const toolkit::NetworkMaker& make, const Request& request,
                             std::int64_t outputs, std::unique_ptr<Backend> backend,
                             const Recipe& recipe)
    : Learner(Blueprint(request.formula, request.roles), std::move(backend), recipe, request.seed),
      settings_(request.settings),
      outputs_(outputs) {
  at::manual_seed(Random(request.seed)["weights"].bits());
  network_ = make(*this);
  if (!sites_by_role_.contains(UELU_ROLE_MLP))
    throw BadInput(
        "the model never calls MakeActivation, so every activation would give the same result");
  if (!sites_by_role_.contains(UELU_ROLE_LOGITS))
    on_logits_ = ModuleLearner::MakeFormula(UELU_ROLE_LOGITS, outputs, -1);
  network_.module->to(backend_->device());
  AdoptParameters();
  first_model_ = ExportModel();
}

void ModuleLearner::AdoptParameters() {
  for (const auto& buffer : network_.module->named_buffers())
    buffers_[buffer.key()] = buffer.value();
  auto matrices = FindHiddenMatrices(*network_.module, outputs_);
  for (const auto& [tensor, count] : hidden_matrices_)
    matrices[tensor.unsafeGetTensorImpl()] = count;
  std::map<Weight, Tensor> trained;
  std::set<const c10::TensorImpl*> seen;  // a tied weight has several names
  for (const auto& parameter : network_.module->named_parameters()) {
    const Tensor& tensor = parameter.value();
    if (!seen.insert(tensor.unsafeGetTensorImpl()).second) continue;
    if (tensor.requires_grad()) {
      trained[blueprint_.Declare(
          {.name = parameter.key(),
           .shape = tensor.sizes().vec(),
           .init = Init::Constant(0),
           .hidden_matrices = tensor.numel() == 0 ? 0 : matrices[tensor.unsafeGetTensorImpl()]})] =
          tensor;
    } else {
      buffers_[parameter.key()] = tensor;
    }
  }
  Start(/*positions=*/1);
  const c10::NoGradGuard only_values;
  for (auto& [weight, tensor] : trained) {
    tensor.set_data(View(state().weights, blueprint_[weight]).copy_(tensor));
    tensor.mutable_grad() = View(state().gradients.front(), blueprint_[weight]);
  }
}

toolkit::Activation ModuleLearner::MakeFormula(const std::string& role, std::int64_t channels,
                                               std::int64_t dim) {
  OrThrow(At("MakeFormula", formula::RoleNamed(role).status()));
  if (blueprint_.FindSlot(role) == nullptr) return nullptr;
  const int number = sites_by_role_[role]++;
  const ActivationLayer layer(blueprint_, absl::StrCat(NameInRole(role, "sites."), number),
                              channels, role);
  return toolkit::Activation([=, this, gated = blueprint_.IsGated(role)](const Tensor& input) {
    const std::int64_t wanted = gated ? 2 * channels : channels;
    if (input.size(dim) != wanted) {
      throw BadInput(absl::StrCat("the ", role == UELU_ROLE_MLP ? "activation" : role, " at site ",
                                  number, " takes ", wanted, " channels in dimension ", dim,
                                  ", but its input has the shape [",
                                  absl::StrJoin(input.sizes(), ", "), "]"));
    }
    const Tensor x = input.movedim(dim, -1);
    const Tensor y =
        gated ? layer(*pass_, x.narrow(-1, 0, channels), x.narrow(-1, channels, channels))
              : layer(*pass_, x);
    return y.movedim(-1, dim);
  });
}

void ModuleLearner::SetHiddenMatrices(const Tensor& parameter, std::int64_t count) {
  if (count < 0 || (count > 0 && (parameter.dim() < 2 || parameter.size(0) % count != 0))) {
    throw BadInput(absl::StrCat("SetHiddenMatrices: a parameter of the shape [",
                                absl::StrJoin(parameter.sizes(), ", "),
                                "] cannot be cut by its rows into ", count, " matrices"));
  }
  hidden_matrices_.emplace_back(parameter, count);
}

Score ModuleLearner::ScorePart(const Pass& pass, const Batch& part, double gradient_scale) {
  pass_ = &pass;
  network_.module->train(pass.dropout.has_value());
  at::manual_seed(pass.dropout.value_or(Random(0)).bits());
  // With the channels last in memory, the activation's rows are contiguous and convolutions
  // fastest.
  const Tensor inputs =
      part.inputs.dim() == 4 ? part.inputs.contiguous(at::MemoryFormat::ChannelsLast) : part.inputs;
  const Tensor logits = network_.forward(inputs);
  std::vector<std::int64_t> shape = part.targets.sizes().vec();
  shape.push_back(outputs_);
  if (logits.sizes() != shape) {
    throw BadInput(absl::StrCat("the model's logits have the shape [",
                                absl::StrJoin(logits.sizes(), ", "), "], but the task needs [",
                                absl::StrJoin(shape, ", "), "]"));
  }
  return backend_->ScoreLogits(on_logits_ ? on_logits_(logits) : logits, part.targets,
                               recipe_.label_smoothing, gradient_scale);
}

void ModuleLearner::Restart() {
  Learner::Restart();
  OrThrow(ImportModel(first_model_));
}

weights::File ModuleLearner::ExportModel() const {
  weights::File file = Learner::ExportModel();
  for (const auto& [name, buffer] : buffers_) file.arrays[name] = ToArray(buffer);
  return file;
}

absl::Status ModuleLearner::ImportModel(const weights::File& file) {
  weights::File rest = file;
  for (const auto& [name, buffer] : buffers_) {
    UELU_ASSIGN_OR_RETURN(const Tensor values, FindTensor(file, name, buffer.sizes().vec()));
    buffer.copy_(values);
    rest.arrays.erase(name);
  }
  return Learner::ImportModel(rest);
}

}  // namespace uelu::train
