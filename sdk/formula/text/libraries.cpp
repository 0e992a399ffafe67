#include "sdk/formula/text/libraries.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu::formula {
namespace {

// Functions that have the same arguments. In `names`, "a=b" means that their a is our b. In
// `arguments`, it gives a default, as in Python.
struct LibraryGroup {
  std::string_view modules;
  std::string_view arguments;
  std::string_view names;
};

constexpr auto kLibraryGroups = std::to_array<LibraryGroup>({
    {"jnp jax.lax tf", "x", "abs asinh atan cos cosh exp expm1 log log1p reciprocal sign sin sinh"},
    {"jnp jax.lax tf", "x", "sqrt square tanh"},
    {"jnp tf", "x", "logical_not negative=neg ones_like zeros_like"},
    {"jnp tf", "x y", "add divide=div maximum minimum multiply=mul pow subtract=sub"},
    {"jnp tf", "x y", "greater greater_equal less less_equal logical_and logical_or"},
    {"jnp tf", "condition x y", "where"},
    {"jax.lax tf", "x", "erf erfc rsqrt stop_gradient"},

    {"jnp", "x", "absolute arcsinh arctan fabs log10 log2"},
    {"jnp", "x y", "power true_divide=div"},
    {"jnp", "x min=None max=None", "clip"},
    {"jnp", "a axis=None", "amax max=amax mean sum"},
    {"jnp", "x dtype=None", "array=float asarray=float astype=float"},
    {"jax.lax", "x", "logistic=sigmoid neg"},
    {"jax.lax", "x y", "add integer_pow=pow max=maximum min=minimum mul pow sub"},
    {"jax.lax", "min x max", "clamp"},
    {"jax.lax", "pred on_true on_false", "select=where"},
    {"jax.scipy.special", "x", "erf erfc expit ndtr"},
    {"jax.nn", "x", "hard_sigmoid hard_silu=hardswish hard_swish hard_tanh identity log_sigmoid"},
    {"jax.nn", "x", "mish relu relu6 selu sigmoid silu soft_sign softplus swish=silu tanh"},
    {"jax.nn", "x alpha=1", "celu elu"},
    {"jax.nn", "x approximate=True", "gelu"},
    {"jax.nn", "x negative_slope=0.01", "leaky_relu"},
    {"jax.nn", "x axis=-1", "softmax"},
    {"jax.nn", "x b=4", "squareplus"},

    {"tf", "x", "identity log_sigmoid"},
    {"tf", "x y", "truediv=div"},
    {"tf", "x dtype", "cast=float"},
    {"tf", "value dtype=None", "constant=float"},
    {"tf", "t clip_value_min clip_value_max", "clip_by_value=clamp"},
    {"tf", "input_tensor axis=None keepdims=False",
     "reduce_max=amax reduce_mean=mean reduce_sum=sum"},
    {"tf tf.nn", "x", "sigmoid tanh"},
    {"tf tf.nn", "features", "softplus softsign"},
    {"tf tf.nn", "logits axis=-1", "softmax"},
    {"tf.nn", "features", "elu relu relu6 selu"},
    {"tf.nn", "features approximate=False", "gelu"},
    {"tf.nn", "features alpha=0.2", "leaky_relu"},
    {"tf.nn", "features beta=1", "silu swish=silu"},
});

struct LibraryFunction {
  std::string_view ours;
  std::string_view arguments;
};

using LibraryModule = std::map<std::string, LibraryFunction>;
using NameAndValue = std::pair<std::string_view, std::string_view>;

const std::map<std::string, LibraryModule>& LibraryModules() {
  static const auto kListed = [] {
    std::map<std::string, LibraryModule> modules;
    for (const LibraryGroup& group : kLibraryGroups) {
      for (const std::string_view module : absl::StrSplit(group.modules, ' ')) {
        for (const std::string_view name : absl::StrSplit(group.names, ' ')) {
          const NameAndValue names = absl::StrSplit(name, '=');
          modules[std::string(module)][std::string(names.first)] = {
              names.second.empty() ? names.first : names.second, group.arguments};
        }
      }
    }
    return modules;
  }();
  return kListed;
}

absl::StatusOr<LibraryFunction> FindLibraryFunction(const std::string& name) {
  constexpr auto kOtherNames = std::to_array<NameAndValue>(
      {{"tensorflow.", "tf."}, {"tf.math.", "tf."}, {"jax.numpy.", "jnp."}, {"lax.", "jax.lax."}});
  std::string path = name;
  for (const auto& [other, usual] : kOtherNames) {
    if (path.starts_with(other)) path.replace(0, other.size(), usual);
  }
  const std::size_t dot = path.rfind('.');
  const auto module = LibraryModules().find(path.substr(0, dot));
  const auto key = [](std::string* text, const auto& entry) { *text += entry.first; };
  if (module == LibraryModules().end()) {
    return Invalid("a formula cannot call ", name, ". Of JAX and TensorFlow, it can use ",
                   absl::StrJoin(LibraryModules(), ", ", key), " and tf.math");
  }
  const auto function = module->second.find(path.substr(dot + 1));
  if (function != module->second.end()) return function->second;
  return Invalid("a formula cannot call ", name, ". Of that module, it can call ",
                 absl::StrJoin(module->second, ", ", key));
}

using BoundArguments = std::vector<std::pair<std::string_view, Argument>>;

// Each of the function's arguments in order, from its position, its keyword or its default.
absl::StatusOr<BoundArguments> BindArguments(const LibraryFunction& function, Call& call) {
  BoundArguments bound;
  for (const std::string_view declared : absl::StrSplit(function.arguments, ' ')) {
    const auto [name, fallback] = NameAndValue(absl::StrSplit(declared, '='));
    const std::optional<Argument> by_keyword = TakeKeyword(call, std::string(name));
    if (bound.size() < call.arguments.size()) {
      if (by_keyword) return Invalid(name, " is given twice");
      bound.emplace_back(name, call.arguments[bound.size()]);
    } else if (by_keyword) {
      bound.emplace_back(name, *by_keyword);
    } else if (double number = 0; absl::SimpleAtod(fallback, &number)) {
      bound.emplace_back(name, Expr(number));
    } else if (!fallback.empty()) {
      bound.emplace_back(name, std::string(fallback));
    } else {
      return Invalid(call.name, " needs its argument \"", name, "\"");
    }
  }
  if (call.arguments.size() > bound.size()) {
    return Invalid("in a formula, ", call.name, " takes at most ", bound.size(),
                   bound.size() == 1 ? " argument" : " arguments", ", not ", call.arguments.size());
  }
  // Neither changes a value.
  call.keywords.erase("name");
  call.keywords.erase("keepdims");
  if (call.keywords.empty()) return bound;
  return Invalid("in a formula, ", call.name, " has no argument \"", call.keywords.begin()->first,
                 "\"");
}

}  // namespace

bool TakePyTorchModule(Scanner& in) {
  return std::ranges::any_of(std::array{"torch.nn.functional.", "torch.special.", "nn.functional.",
                                        "torch.", "F.", "numpy.", "np.", "math."},
                             [&in](const char* module) { return in.Take(module); });
}

bool IsJaxOrTensorFlow(std::string_view name) {
  return std::ranges::any_of(std::array{"jax.", "jnp.", "lax.", "tf.", "tensorflow."},
                             [name](const char* module) { return name.starts_with(module); });
}

bool IsTypeName(std::string_view name) {
  static const std::set<std::string, std::less<>> kTypes = absl::StrSplit(
      "dtype bool bool_ uint8 int8 int16 int32 int64 bfloat16 float16 float32 float64", ' ');
  return kTypes.contains(name);
}

absl::StatusOr<Call> AsPyTorchCall(Call call) {
  UELU_ASSIGN_OR_RETURN(const LibraryFunction function, FindLibraryFunction(call.name));
  UELU_ASSIGN_OR_RETURN(const BoundArguments bound, BindArguments(function, call));
  Call ours{std::string(function.ours), true};
  for (const auto& [name, value] : bound) {
    if (name == "axis") {
      if (!IsNumber(value, -1))
        return Invalid(call.name, " can only be over the channels; write axis=-1");
      ours.keywords.emplace("dim", value);
    } else if (name == "approximate") {
      if (!IsWord(value, "True") && !IsWord(value, "False"))
        return Invalid("approximate must be True or False");
      ours.keywords.emplace("approximate", IsWord(value, "True") ? "tanh" : "none");
    } else if (name == "dtype") {
      if (std::ranges::none_of(std::array{"None", "dtype", "float32", "float64"},
                               [&given = value](const char* type) { return IsWord(given, type); }))
        return Invalid("a formula cannot round to a type; give float32, or x.dtype");
    } else if (name != "keepdims") {
      ours.arguments.push_back(value);
    }
  }
  // lax.clamp has its input between the bounds.
  if (absl::EndsWith(call.name, "lax.clamp")) std::swap(ours.arguments[0], ours.arguments[1]);
  // TensorFlow's silu has a factor within the sigmoid, and PyTorch's has none.
  if (ours.name == "silu" && ours.arguments.size() == 2) {
    if (IsNumber(ours.arguments[1], 1)) return Call{"silu", true, {ours.arguments[0]}};
    UELU_ASSIGN_OR_RETURN(const std::vector<Expr> values, ValuesOf(ours));
    return Call{"mul", true, {values[0], sigmoid(values[1] * values[0])}};
  }
  return ours;
}

}  // namespace uelu::formula
