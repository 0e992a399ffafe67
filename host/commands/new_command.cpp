// `uelu-host new activation|experiment NAME`: a working plugin to start from.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include <algorithm>
#include <filesystem>

#include "host/commands/command.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestIdentifier = 64;

constexpr std::string_view kSource = R"(#include <uelu/activation.hpp>

// Write the forward expression. Its gradients and its kernels follow from it.
//
// Operations: + - * / < <= > >= == != where min max clamp abs pow sqrt exp expm1 log log1p erf
//             normal_cdf tanh sigmoid softplus sin cos atan stop_gradient mean amax sum
// A gated one takes a second input: (uelu::Definition& a, const uelu::Expr& z, const uelu::Expr& u)
// Parameters: a.Fixed(name, value), a.Scheduled(name, start, end), a.Trainable(name, initial)
UELU_ACTIVATION($0, "$0", [](uelu::Definition& a, const uelu::Expr& z) {
  const auto slope = a.Trainable("slope", 1, uelu::Above(0));
  return z * sigmoid(slope * z);
})
)";

constexpr std::string_view kCMakeLists = R"(cmake_minimum_required(VERSION 3.20)
project($0 LANGUAGES CXX)

# To use another copy of uelu, configure with -DCMAKE_PREFIX_PATH=<its folder>.
find_package(uelu 1 REQUIRED $2PATHS [==[$1]==])
uelu_add_plugin($0_plugin $0.cpp)
set_target_properties($0_plugin PROPERTIES OUTPUT_NAME $0)
$3)";

// Under the delimiter "cpp", clang-format would indent the user's file.
constexpr std::string_view kExperimentSource = R"source(#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>

#include <uelu/toolkit.hpp>

namespace nn = torch::nn;

// An ordinary module, which asks the context for the run's activation at each site.
struct Net : nn::Module {
  explicit Net(uelu::toolkit::Context& context) {
    std::int64_t inputs = 3;
    std::int64_t width = context.settings().Integer("width");
    for (int stage = 0; stage < 3; ++stage, inputs = width, width *= 2) {
      const std::int64_t outputs = context.gated() ? 2 * width : width;
      body->push_back(nn::Conv2d(nn::Conv2dOptions(inputs, outputs, 3).stride(2).padding(1)));
      body->push_back(nn::BatchNorm2d(outputs));
      body->push_back(context.MakeActivation(width));
    }
    head = register_module("head", nn::Linear(inputs, context.outputs()));
  }

  at::Tensor forward(const at::Tensor& images) { return head(body->forward(images).mean({2, 3})); }

  nn::Sequential body = register_module("body", nn::Sequential());
  nn::Linear head{nullptr};
};

// OnText pairs a module with the text task instead.
UELU_EXPERIMENT($0, uelu::toolkit::OnImages<Net>({
  .name = "$0",
  .settings = {uelu::Setting::Integer("width", 32, "Channels of the first stage").AtLeast(1)},
  .takes_gates = true,
}))
)source";

constexpr std::string_view kExperimentProtocol = R"(plugin_dirs = ["build"]
output_root = "$0_outputs"
seeds = [1, 2, 3]

[experiments.$0]
settings = { epochs = 5, lr = 3e-3 }

[activations.gelu]
[activations.tuelu]
)";

absl::Status CheckIdentifier(const std::string& name) {
  const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (!name.empty() && name.size() <= kLongestIdentifier && absl::ascii_isalpha(name.front()) &&
      std::ranges::all_of(name, in_word)) {
    return absl::OkStatus();
  }
  return Invalid("\"", absl::Utf8SafeCEscape(name), "\" cannot name a plugin in C++; use up to ",
                 kLongestIdentifier,
                 " ASCII letters, digits and underscores, starting with a letter");
}

// A build tool from uelu's own environment, for someone who has none of their own or needs the same
// compiler as uelu. A package's environment is the one that it is installed in. A clone's is the
// one that built it.
std::string OwnTool(const std::string& name) {
  for (const fs::path& program : {HostExecutable(), fs::path(UELU_BUILD_COMPILER)}) {
    const fs::path beside = program.parent_path() / name;
    if (Exists(beside)) return beside;
  }
  return name;
}

class NewCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("KIND", "", kind_, "What to write: activation or experiment");
    options.Require();
    options.Text("NAME", "", name_, "Its name, such as my_gelu");
    options.Require();
    options.Text("--dir", "DIR", dir_, "The folder to write to (default: ./NAME)");
  }

  absl::Status Run() override {
    const bool is_experiment = absl::EqualsIgnoreCase(kind_, "experiment");
    if (!is_experiment && !absl::EqualsIgnoreCase(kind_, "activation")) {
      return Invalid("`new` writes an \"activation\" or an \"experiment\", not \"", kind_,
                     "\"; for a reporter, copy one of the SDK's examples");
    }
    UELU_RETURN_IF_ERROR(CheckIdentifier(name_));
    // A compiler would read a leading "-" or "@" as an option.
    fs::path dir = dir_.empty() ? name_ : dir_;
    if (dir_.starts_with('-') || dir_.starts_with('@')) dir = "." / dir;
    return is_experiment ? WriteExperiment(dir) : WriteActivation(dir);
  }

 private:
  absl::Status WriteExperiment(const fs::path& dir) const {
    const fs::path protocol = dir / (name_ + ".toml");
    UELU_RETURN_IF_ERROR(WriteNew(
        {{dir / (name_ + ".cpp"), absl::Substitute(kExperimentSource, name_)},
         {protocol, absl::Substitute(kExperimentProtocol, name_)},
         {dir / "CMakeLists.txt",
          absl::Substitute(kCMakeLists, name_, InstallPrefix().string(), "COMPONENTS toolkit ",
                           absl::StrCat("target_link_libraries(", name_,
                                        "_plugin PRIVATE uelu::toolkit)\n"))}}));
    const std::string build = dir / "build";
    Say(absl::StrCat("Wrote ", (dir / name_).string(),
                     ".cpp, its CMakeLists.txt and a protocol. Build it with:"));
    // LibTorch's interface is C++, so the compiler must match uelu's.
    Print(absl::StrCat(ShellLine({OwnTool("cmake"), "-S", dir, "-B", build, "-G", "Ninja",
                                  "-DCMAKE_MAKE_PROGRAM=" + OwnTool("ninja"),
                                  "-DCMAKE_CXX_COMPILER=" + OwnTool("c++")}),
                       " && ", ShellLine({OwnTool("cmake"), "--build", build}), "\n"));
    Say("Then compare two activations in it:");
    Say("  " + ShellLine({"uelu-host", "run", protocol}));
    return absl::OkStatus();
  }

  absl::Status WriteActivation(const fs::path& dir) const {
    const fs::path source = dir / (name_ + ".cpp");
    const fs::path library = dir / (name_ + ".so");
    UELU_RETURN_IF_ERROR(
        WriteNew({{source, absl::Substitute(kSource, name_)},
                  {dir / "CMakeLists.txt",
                   absl::Substitute(kCMakeLists, name_, InstallPrefix().string(), "", "")}}));

    Say(absl::StrCat("Wrote ", source.string(), " and its CMakeLists.txt. Build it with:"));
    const std::string compiler = FindProgram("c++").empty() ? OwnTool("c++") : "c++";
    Print(ShellLine({compiler, "-std=c++20", "-shared", "-fPIC", "-I",
                     fs::weakly_canonical(InstallPrefix() / "include"), source, "-o", library}) +
          "\n");
    Say("Then check it, and compare it with GELU:");
    Say("  " + ShellLine({"uelu-host", "validate", library}));
    Say("  " + ShellLine({"uelu-host", "run", "--profile", "compare", "--plugin-dir", dir,
                          "--activations", "gelu", name_}));
    return absl::OkStatus();
  }

  static absl::Status WriteNew(const std::vector<std::pair<fs::path, std::string>>& files) {
    for (const auto& [path, content] : files) {
      if (std::error_code unseen; !fs::exists(fs::symlink_status(path, unseen))) continue;
      return Invalid(path.string(),
                     " already exists; choose another name, or another folder with --dir");
    }
    for (const auto& [path, content] : files) UELU_RETURN_IF_ERROR(WriteFile(path, content));
    return absl::OkStatus();
  }

  std::string kind_;
  std::string name_;
  std::string dir_;
};

}  // namespace

std::unique_ptr<Command> MakeNewCommand() { return std::make_unique<NewCommand>(); }

}  // namespace uelu::host
