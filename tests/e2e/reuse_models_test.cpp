// The shipped models give the same results in a worker that has had other runs as in a new one.
#include <absl/strings/str_cat.h>

#include <filesystem>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kText =
    "dataset = 'synthetic', n_layer = 1, n_head = 2, block_size = 15, batch_size = 5, "
    "max_iters = 6, warmup_iters = 1, eval_iters = 1, region_batches = 1, ";
constexpr const char* kImages =
    "dataset = 'synthetic', epochs = 1, batch_size = 6, train_size = 20, val_size = 6, "
    "test_size = 6, region_batches = 1, ";

struct TinyExperiment {
  const char* name;
  const char* plugin;
  std::string settings;
};

// Their order is the order of the runs.
std::vector<TinyExperiment> TinyExperiments() {
  const auto text = [](const char* more) { return absl::StrCat(kText, more); };
  const auto images = [](const char* more) { return absl::StrCat(kImages, more); };
  return {
      {"diverges", "gpt", text("n_embd = 24, lr = 1e30, grad_clip = 0")},
      {"bf16", "llama", text("n_embd = 20, precision = 'bf16'")},
      {"plain", "gpt", text("n_embd = 16, kernels = 'plain', train_fraction = 0.99")},
      {"mixer", "mixer", images("hidden_dim = 12, depth = 1, channels_mlp_dim = 20")},
      {"vit", "vit", images("dim = 12, depth = 1, heads = 2, mlp_dim = 20, precision = 'bf16'")},
      {"checked", "gpt", text("n_embd = 18, full_check = true")},
      {"resnet", "resnet", images("blocks = 1, width = 4")}};
}

class ReuseOfModels : public HostTest {
 protected:
  ReuseOfModels() {
    std::string protocol = "seeds = [1, 2]\n";
    for (const auto& [name, plugin, settings] : TinyExperiments()) {
      absl::StrAppend(&protocol, "[experiments.", name, "]\nplugin = '", plugin, "'\nsettings = { ",
                      settings, " }\n");
    }
    dir.Write("tiny.toml", protocol + "[activations.gelu]\n[activations.tuelu]\n");
  }

  static Words RunInto(const std::string& root) {
    return {"run",    "tiny.toml", "--output-root", root, "--offline", "--no-report",
            "--jobs", "1",         "--threads",     "2"};
  }

  // The processes of a command that ends with status 1. The dynamic loader writes a file for each.
  std::ptrdiff_t CountProcesses(const Words& arguments, const char* summary) const {
    const ScratchDir files;
    Invocation invocation = HostInvocation(arguments);
    invocation.environment["LD_DEBUG"] = "statistics";
    invocation.environment["LD_DEBUG_OUTPUT"] = files / "loader";
    EXPECT_THAT(RunProgram(invocation).value(), ExitsWith(1, summary));
    return std::distance(std::filesystem::directory_iterator(files.path()), {});
  }
};

TEST_F(ReuseOfModels, ARunAfterOthersHasTheBitsOfARunAlone) {
  // The command has nothing to run the second time, so the difference is the runs' processes: one
  // for each of the two libraries.
  const auto with_runs = CountProcesses(RunInto("together"), "24 of 28 runs done, 4 diverged");
  EXPECT_EQ(with_runs - CountProcesses(RunInto("together"), "24 of 28 runs done"), 2);

  for (const TinyExperiment& experiment : TinyExperiments()) {
    const Words one = {"--experiments", experiment.name, "--activations", "tuelu", "--seeds", "2"};
    if (experiment.name == std::string("diverges")) continue;
    ASSERT_THAT(Host(RunInto("alone") + one), Succeeds());
    const std::string weights =
        absl::StrCat(experiment.name, "/runs/tuelu/seed-2/best.safetensors");
    ASSERT_TRUE(Has("alone/" + weights));
    EXPECT_TRUE(Read("together/" + weights) == Read("alone/" + weights)) << experiment.name;
  }
  const std::string metrics = Metrics("together");
  for (const std::string& line : Lines(Metrics("alone"))) EXPECT_THAT(metrics, HasSubstr(line));
  EXPECT_THAT(Read("together/checked/runs/tuelu/seed-2/run.json"), HasSubstr("passed"));
}

}  // namespace
}  // namespace uelu::testing
