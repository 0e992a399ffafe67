// Collects what a library's UELU_* macros declare, and exports its entry point.
#ifndef UELU_DETAIL_REGISTRY_HPP_
#define UELU_DETAIL_REGISTRY_HPP_

#include <type_traits>
#include <utility>
#include <vector>

#include "../abi.h"
#include "../host.hpp"
#include "loan.hpp"

namespace uelu::detail {

class Registry {
 public:
  using Declare = void (*)(Registry&);

  // The symbol is hidden, since otherwise all the plugins in a process would share one registry.
  __attribute__((visibility("hidden"))) static Registry& OfThisLibrary() {
    static Registry registry;
    return registry;
  }

  // Queues a declaration during static initialisation. It runs later, in Describe, where an
  // exception can be reported to the host.
  bool Defer(Declare declare) {
    deferred_.push_back(declare);
    return true;
  }

  template <typename T>
  void Add(T declaration) {
    const T* owned = loan_.Own(std::move(declaration));
    Append(owned->Lend(loan_));
    if constexpr (std::is_same_v<T, Activation>) {
      if (owned->role != UELU_ROLE_MLP) with_roles_.push_back(owned);
    }
  }

  const UeluPlugin* Describe(const UeluHost* host) {
    for (; !deferred_.empty(); deferred_.erase(deferred_.begin())) deferred_.front()(*this);
    for (const Activation* activation : with_roles_)
      Host(host).AssignRole(activation->name, activation->role);
    plugin_ = {UELU_ABI_VERSION,    sizeof(UeluPlugin),  activations_.data(), activations_.size(),
               experiments_.data(), experiments_.size(), reporters_.data(),   reporters_.size()};
    return &plugin_;
  }

 private:
  void Append(const UeluActivation* lent) { activations_.push_back(lent); }
  void Append(const UeluExperiment* lent) { experiments_.push_back(lent); }
  void Append(const UeluReporter* lent) { reporters_.push_back(lent); }

  std::vector<Declare> deferred_;
  Loan loan_;
  std::vector<const UeluActivation*> activations_;
  std::vector<const UeluExperiment*> experiments_;
  std::vector<const UeluReporter*> reporters_;
  std::vector<const Activation*> with_roles_;
  UeluPlugin plugin_{};
};

}  // namespace uelu::detail

// NOLINTNEXTLINE(readability-identifier-naming): the ABI fixes this name.
extern "C" UELU_EXPORT __attribute__((used)) inline const UeluPlugin* uelu_plugin(
    const UeluHost* host) {
  const UeluPlugin* plugin = nullptr;
  uelu::detail::Guarded(host,
                        [&] { plugin = uelu::detail::Registry::OfThisLibrary().Describe(host); });
  return plugin;
}

// Adds the value of the expression to this library's descriptor.
#define UELU_DETAIL_REGISTER(variable, ...)                                                      \
  [[maybe_unused]] static const bool variable = ::uelu::detail::Registry::OfThisLibrary().Defer( \
      [](::uelu::detail::Registry& uelu_registry) { uelu_registry.Add(__VA_ARGS__); });

#endif  // UELU_DETAIL_REGISTRY_HPP_
