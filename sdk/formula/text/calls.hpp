// What a call in a formula's text means: an operation, a function of PyTorch or NumPy, or an
// activation.
#ifndef UELU_SDK_FORMULA_TEXT_CALLS_HPP_
#define UELU_SDK_FORMULA_TEXT_CALLS_HPP_

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <uelu/definition.hpp>
#include <variant>
#include <vector>

#include "sdk/formula/text/parse.hpp"

namespace uelu::formula {

// An expression, or a word: True, False, None, or a string without its quotes.
using Argument = std::variant<Expr, std::string>;

struct Call {
  std::string name;
  bool pasted = false;  // it has a module's prefix or is a method, and so has Python's meaning
  std::vector<Argument> arguments{};
  std::map<std::string, Argument> keywords{};
  bool has_bare_number = false;  // such as -1, which Python may take for an axis
};

// Arithmetic on numbers alone is done at once, as a plugin's compiler does it. Only correctly
// rounded operations qualify, so that the hash is the same on every machine.
Expr Fold(std::uint32_t op, std::vector<Expr> operands);

// The parameters and functions that one formula's text may name.
class Scope {
 public:
  explicit Scope(const Source& source);

  // The call's value. Calling an activation adds its trainable and scheduled parameters to this
  // formula, each named ACTIVATION_PARAMETER.
  absl::StatusOr<Expr> Apply(Call call);

  Definition definition;
  std::map<std::string, Expr, std::less<>> parameters;

 private:
  absl::StatusOr<Expr> Inline(const Activation& activation, Call call);
  absl::Status NoSuchFunction(const std::string& name) const;

  const Source& source_;
  std::size_t inlined_nodes_ = 0;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_CALLS_HPP_
