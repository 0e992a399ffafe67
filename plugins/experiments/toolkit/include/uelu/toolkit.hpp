// Writing an experiment as an ordinary torch::nn::Module. It gets uelu's data, training and
// reports:
//
//   struct Net : torch::nn::Module {
//     explicit Net(uelu::toolkit::Context& context);  // asks it for an Activation at each site
//     at::Tensor forward(const at::Tensor& images);   // gives the logits
//   };
//   UELU_EXPERIMENT(mine, uelu::toolkit::OnImages<Net>({.name = "My net"}))
//
// Within one UELU_TOOLKIT_VERSION, declarations are only ever added. This is C++ and not the C ABI,
// so build against the uelu, the compiler and the LibTorch that will run the plugin.
#ifndef UELU_TOOLKIT_HPP_
#define UELU_TOOLKIT_HPP_

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <functional>
#include <memory>
#include <string>
#include <uelu/experiment.hpp>
#include <utility>
#include <vector>

#define UELU_TOOLKIT_VERSION 1

namespace uelu::toolkit {

using Forward = std::function<at::Tensor(const at::Tensor&)>;

// The run's activation at one site. The toolkit holds and trains its parameters.
class ActivationImpl : public torch::nn::Module {
 public:
  explicit ActivationImpl(Forward apply) : apply_(std::move(apply)) {}
  at::Tensor forward(const at::Tensor& z) { return apply_(z); }

 private:
  Forward apply_;
};
TORCH_MODULE(Activation);

class Context {
 public:
  virtual ~Context() = default;

  virtual const Settings& settings() const = 0;
  // The number of classes, or of tokens in the vocabulary.
  virtual std::int64_t outputs() const = 0;
  // Whether the formula is gated. Each activation then takes twice its channels: first z's, then
  // u's.
  virtual bool gated() const = 0;

  // Makes the activation for the next site, in depth order. `dim` is its input's axis of channels:
  // -1 after a linear layer.
  virtual Activation MakeActivation(std::int64_t channels, std::int64_t dim = 1) = 0;

  // Tells Muon how many hidden matrices a parameter holds, each an equal share of its rows: 3 for
  // packed queries, keys and values, 2 for a layer that gives both z and u, or 0 to leave it to
  // AdamW. By default each linear or convolutional layer but the head has one.
  virtual void SetHiddenMatrices(const at::Tensor& parameter, std::int64_t count) = 0;

  // These two are MakeActivation and gated for any role, UELU_ROLE_*. MakeFormula's result is empty
  // if the run has no formula in that role, and the model should then use its usual layer. Unless
  // the model asks for the `logits` formula, the toolkit applies that to what `forward` returns.
  virtual Activation MakeFormula(const std::string& role, std::int64_t channels,
                                 std::int64_t dim = 1) = 0;
  virtual bool IsGated(const std::string& role) const = 0;
};

struct Description {
  std::string name;                 // of the model, for titles
  std::vector<Setting> settings{};  // added to those of the task and the data
  std::uint32_t version = 1;        // raise it when results change
  bool takes_gates = false;         // whether the model supports Context::gated
  // Lets runs share a process, which saves loading LibTorch and the data for each. Set it only if
  // the model keeps no state outside its module, and changes no global setting of LibTorch.
  bool reuses_process = false;
  std::vector<std::string> roles{};  // those that the model asks Context::MakeFormula for
};

struct Network {
  std::shared_ptr<torch::nn::Module> module;
  Forward forward;
};

using NetworkMaker = std::function<Network(Context&)>;

template <typename Net>
Network MakeNetwork(Context& context) {
  const auto net = std::make_shared<Net>(context);
  return {net, [net](const at::Tensor& inputs) { return net->forward(inputs); }};
}

Experiment ImageExperiment(const Description& description, const NetworkMaker& make);
Experiment TextExperiment(const Description& description, const NetworkMaker& make);

// `forward` takes images as N x 3 x S x S, with the channels last in memory, and gives N x outputs.
// S is the setting `image_size`, which is 32 by default.
template <typename Net>
Experiment OnImages(const Description& description) {
  return ImageExperiment(description, MakeNetwork<Net>);
}

// `forward` takes N x block_size ids, and gives N x block_size x outputs for the tokens that
// follow.
template <typename Net>
Experiment OnText(const Description& description) {
  return TextExperiment(description, MakeNetwork<Net>);
}

}  // namespace uelu::toolkit

#endif  // UELU_TOOLKIT_HPP_
