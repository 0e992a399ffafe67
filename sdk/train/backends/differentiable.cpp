#include "sdk/train/backends/differentiable.hpp"

#include <torch/csrc/autograd/custom_function.h>

#include <utility>

namespace uelu::train {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Closure : torch::CustomClassHolder {
  Tensor output;
  std::size_t inputs = 0;
  Backward backward;
};

// NOLINTBEGIN(readability-identifier-naming, performance-unnecessary-value-param): LibTorch's form.
struct ClosureFunction : torch::autograd::Function<ClosureFunction> {
  static Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                        const c10::intrusive_ptr<Closure>& closure) {
    context->saved_data["closure"] = c10::IValue::make_capsule(closure);
    return std::move(closure->output);
  }

  static variable_list backward(AutogradContext* context, variable_list upstream) {
    auto& closure = static_cast<Closure&>(*context->saved_data["closure"].toCapsule());
    // Dropping the function here frees what it kept, for the layers below to reuse.
    variable_list gradients = std::exchange(closure.backward, nullptr)(upstream[0].contiguous());
    gradients.resize(closure.inputs + 1);
    return gradients;
  }
};
// NOLINTEND(readability-identifier-naming, performance-unnecessary-value-param)

}  // namespace

Tensor Differentiable(Tensor output, at::TensorList inputs, Backward backward) {
  if (!c10::GradMode::is_enabled()) return output;
  const auto closure = c10::make_intrusive<Closure>();
  closure->output = std::move(output);
  closure->inputs = inputs.size();
  closure->backward = std::move(backward);
  return ClosureFunction::apply(inputs, closure);
}

}  // namespace uelu::train
