// He et al.'s residual network for CIFAR (arXiv:1512.03385, section 4.2), with shortcuts that have
// no weights. It uses only the public toolkit.
#ifndef UELU_PLUGINS_EXPERIMENTS_RESNET_RESNET_HPP_
#define UELU_PLUGINS_EXPERIMENTS_RESNET_RESNET_HPP_

#include <torch/nn/init.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>

#include <uelu/toolkit.hpp>

namespace uelu::resnet {

namespace nn = torch::nn;

inline std::vector<Setting> ResNetSettings() {
  return {
      Setting::Integer("blocks", 3, "In each of the three stages; 3 gives ResNet-20")
          .AtLeast(1)
          .AtMost(1000),
      Setting::Integer("width", 16, "Channels of the first stage; each next one has twice as many")
          .AtLeast(1)
          .AtMost(4096)};
}

// The run's `norm` formula, with the weight and bias that BatchNorm would have.
struct FormulaNorm : nn::Module {
  FormulaNorm(toolkit::Activation formula, std::int64_t channels)
      : formula(std::move(formula)),
        weight(register_parameter("weight", at::ones({channels}))),
        bias(register_parameter("bias", at::zeros({channels}))) {}

  at::Tensor forward(const at::Tensor& x) {
    return formula(x).mul(weight.view({-1, 1, 1})).add_(bias.view({-1, 1, 1}));
  }

  toolkit::Activation formula;
  at::Tensor weight;
  at::Tensor bias;
};

inline nn::Sequential ConvolveAndNormalise(toolkit::Context& context, std::int64_t inputs,
                                           std::int64_t outputs, std::int64_t stride) {
  nn::Conv2d convolution(
      nn::Conv2dOptions(inputs, outputs, 3).stride(stride).padding(1).bias(false));
  nn::init::kaiming_normal_(convolution->weight);
  if (const toolkit::Activation formula = context.MakeFormula(UELU_ROLE_NORM, outputs))
    return nn::Sequential(convolution, FormulaNorm(formula, outputs));
  return nn::Sequential(convolution, nn::BatchNorm2d(outputs));
}

struct Block : nn::Module {
  Block(toolkit::Context& context, std::int64_t inputs, std::int64_t outputs)
      : added(outputs - inputs),
        first(register_module("first",
                              ConvolveAndNormalise(context, inputs, outputs, added > 0 ? 2 : 1))),
        second(register_module("second", ConvolveAndNormalise(context, outputs, outputs, 1))),
        inner(context.MakeActivation(outputs)),
        outer(context.MakeActivation(outputs)) {}

  at::Tensor forward(const at::Tensor& x) {
    const at::Tensor shortcut =
        added == 0 ? x
                   : at::constant_pad_nd(x.slice(2, 0, {}, 2).slice(3, 0, {}, 2),
                                         {0, 0, 0, 0, added / 2, added - added / 2});
    return outer(second->forward(inner(first->forward(x))).add_(shortcut));
  }

  std::int64_t added;  // channels; a block that adds any also halves the image's side
  nn::Sequential first;
  nn::Sequential second;
  toolkit::Activation inner;
  toolkit::Activation outer;
};

struct ResNet : nn::Module {
  explicit ResNet(toolkit::Context& context) {
    std::int64_t width = context.settings().Integer("width");
    stem = register_module("stem", ConvolveAndNormalise(context, 3, width, 1));
    activation = context.MakeActivation(width);
    const std::int64_t in_a_stage = context.settings().Integer("blocks");
    for (std::int64_t i = 0; i < 3 * in_a_stage; ++i) {
      const std::int64_t inputs = width;
      if (i > 0 && i % in_a_stage == 0) width *= 2;
      blocks->push_back(std::make_shared<Block>(context, inputs, width));
    }
    head = register_module("head", nn::Linear(width, context.outputs()));
  }

  at::Tensor forward(const at::Tensor& images) {
    return head(blocks->forward(activation(stem->forward(images))).mean({2, 3}));
  }

  nn::Sequential stem{nullptr};
  toolkit::Activation activation{nullptr};
  nn::Sequential blocks = register_module("blocks", nn::Sequential());
  nn::Linear head{nullptr};
};

}  // namespace uelu::resnet

#endif  // UELU_PLUGINS_EXPERIMENTS_RESNET_RESNET_HPP_
