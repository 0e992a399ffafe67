#include "sdk/train/loop/jumps.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <map>
#include <optional>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/text/parse.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

bool MayJump(const RoleFormula& given) {
  return std::ranges::any_of(given.formula.nodes, [](const UeluNode& node) {
    return node.op == UELU_OP_LESS || node.op == UELU_OP_LESS_EQUAL || node.op == UELU_OP_EQUAL ||
           node.op == UELU_OP_NOT_EQUAL;
  });
}

// A gated formula stays gated, so that the model keeps its shapes.
std::vector<RoleFormula> Smoothed(std::vector<RoleFormula> formulas) {
  for (RoleFormula& one : formulas) {
    if (!MayJump(one)) continue;
    one.formula =
        OrThrow(formula::Parse({formula::IsGated(one.formula) ? "tanh(z) * u" : "tanh(z)", {}}));
  }
  return formulas;
}

// A branch for each formula, side by side, with as many positions and channels as in a real model.
// The learner adds any formula on the logits.
struct FormulasAlone final : Model {
  static constexpr std::int64_t kWidth = 32;

  struct Shape {
    std::int64_t positions;
    std::int64_t classes;
    std::map<std::string, std::int64_t> channels{};  // by role
  };

  struct Branch {
    Branch(Blueprint& blueprint, const std::string& role, std::int64_t channels)
        : up(blueprint, role + ".up", kWidth, channels),
          activation(blueprint, role + ".activation", channels, role),
          down(blueprint, role + ".down", channels, kWidth),
          takes_float32(role == UELU_ROLE_NORM) {
      if (blueprint.IsGated(role)) second.emplace(blueprint, role + ".second", kWidth, channels);
    }

    Tensor operator()(const Pass& pass, const Tensor& x) const {
      const Tensor z = takes_float32 ? up(pass, x).to(at::kFloat) : up(pass, x);
      return down(pass, activation(pass, z, second ? (*second)(pass, x) : Tensor()));
    }

    Linear up;
    std::optional<Linear> second;
    ActivationLayer activation;
    Linear down;
    bool takes_float32;  // as the residual stream is
  };

  FormulasAlone(Blueprint& blueprint, const Shape& given)
      : shape(given),
        mlp(blueprint, "mlp",
            {.width = kWidth,
             .hidden = shape.channels.at(UELU_ROLE_MLP),
             .hidden_dropout = 0,
             .output_dropout = 0,
             .gated_width = Mlp::GatedWidth::kWhole}),
        output(blueprint, "head", kWidth, shape.classes) {
    for (const auto& [role, channels] : shape.channels) {
      if (role != UELU_ROLE_MLP) others.emplace_back(blueprint, role, channels);
    }
  }

  Tensor Features(const Pass& pass, const Tensor& inputs) const override {
    Tensor sum = mlp(pass, inputs);
    for (const Branch& branch : others) sum = sum.add(branch(pass, inputs));
    return sum;
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return shape.positions; }

  Shape shape;
  Mlp mlp;
  Linear output;
  std::vector<Branch> others;
};

// The inputs give each z a deviation of about 1.
Batch RandomBatchFor(const FormulasAlone::Shape& shape) {
  constexpr std::int64_t kSamples = 8;
  const Tensor inputs = at::empty({kSamples, shape.positions, FormulasAlone::kWidth});
  for (std::int64_t i = 0; i < inputs.numel(); ++i)
    inputs.data_ptr<float>()[i] = static_cast<float>(2 * Random(0)[i].Normal());
  const Tensor targets = at::arange(kSamples * shape.positions, at::kLong).remainder(shape.classes);
  return {inputs, targets.view({kSamples, shape.positions})};
}

}  // namespace

std::vector<SelfCheck> SplitAroundJumps(const SelfCheck& whole, const ModelMaker& make_model,
                                        const std::vector<RoleFormula>& formulas,
                                        const AnyLearnerMaker& make_learner) {
  if (std::ranges::none_of(formulas, MayJump)) return {};
  Blueprint blueprint(formulas.front().formula, {formulas.begin() + 1, formulas.end()});
  const std::unique_ptr<Model> model = make_model(blueprint);
  FormulasAlone::Shape shape{model->positions(), model->head().outputs};
  for (const Site& site : blueprint.sites())
    shape.channels[blueprint.slots()[site.slot].role] = site.channels;
  return {{std::bind_front(make_learner, make_model, Smoothed(formulas)), whole.batch,
           whole.samples, whole.tolerance},
          {std::bind_front(make_learner, MakerOf<FormulasAlone>(shape), formulas),
           RandomBatchFor(shape), whole.samples, whole.tolerance}};
}

}  // namespace uelu::train
