// What a call in a formula's text means: an operation, a function of PyTorch or NumPy, or an
// activation.
#ifndef UELU_SDK_FORMULA_TEXT_CALLS_HPP_
#define UELU_SDK_FORMULA_TEXT_CALLS_HPP_

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <uelu/definition.hpp>
#include <variant>
#include <vector>

#include "sdk/formula/text/parse.hpp"

namespace uelu::formula {

// An expression, or a word. A word is True, False, None, a string without its quotes, or the name
// of a type such as float32.
using Argument = std::variant<Expr, std::string>;

struct Call {
  std::string name;
  bool pasted = false;  // it has a module's prefix or is a method, and so has Python's meaning
  std::vector<Argument> arguments{};
  std::map<std::string, Argument> keywords{};
  bool has_bare_number = false;  // such as -1, which Python may take for an axis
};

bool IsWord(const Argument& argument, std::string_view word);
bool IsNumber(const Argument& argument, double number);

// Removes the argument that has this keyword, or another library's name for it.
std::optional<Argument> TakeKeyword(Call& call, const std::string& keyword);

// The call's positional arguments. InvalidArgument if one is a word, or if a keyword argument is
// left that TakeKeyword has not removed.
absl::StatusOr<std::vector<Expr>> ValuesOf(const Call& call);

// Whether the text may call the input z by this name.
inline bool IsInputName(std::string_view name) {
  return name == "z" || name == "x" || name == "input";
}

// Applies the operation, and folds it if all its operands are constants, as the C++ compiler does
// in a plugin. Only correctly rounded operations are folded, so that the formula's hash is the same
// on every machine.
Expr Fold(std::uint32_t op, std::vector<Expr> operands);

// The parameters and functions that one formula's text may name.
class Scope {
 public:
  explicit Scope(const Source& source);

  // The call's value. Calling an activation adds its trainable and scheduled parameters to this
  // formula, each named ACTIVATION_PARAMETER.
  absl::StatusOr<Expr> Apply(Call call);

  // Whether it names an input or a parameter.
  bool HasVariable(std::string_view name) const {
    return IsInputName(name) || name == "u" || parameters.contains(name);
  }
  bool HasFunction(const std::string& name) const;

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
