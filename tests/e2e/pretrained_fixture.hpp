// A folder with a short text, and with three small Llamas that transformers saved.
#ifndef UELU_TESTS_E2E_PRETRAINED_FIXTURE_HPP_
#define UELU_TESTS_E2E_PRETRAINED_FIXTURE_HPP_

#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {

class WithLlamas : public HostTest {
 protected:
  // gpt2.toml and tune.toml are the shipped protocols for GPT-2 and Llama, on that text and for a
  // few steps.
  WithLlamas() {
    std::filesystem::copy(SourceDir() / "tests/e2e/cases/llama", dir.path(),
                          std::filesystem::copy_options::recursive);
    const std::string settings =
        ".settings]\ntrain_text_file = 'train.txt'\nval_text_file = 'val.txt'\nblock_size = 32\n"
        "max_iters = 4\nwarmup_iters = 1\nlr = 1e-3\n[reporters.paper.settings]\nfigures = false\n";
    const std::string study = "seeds = [1]\noutput_root = 'out'\n[experiments.";
    dir.Write("gpt2.toml", "extends = 'pretrained.toml'\n" + study + "gpt2" + settings);
    dir.Write("tune.toml", "extends = 'pretrained_llama.toml'\n" + study + "llama" + settings);
  }

  ProgramOutput Eval(const Words& arguments) const {
    return Host(Words{"eval", "--offline"} + arguments);
  }

  double Loss(const Words& arguments) const {
    const ProgramOutput output = Eval(arguments);
    EXPECT_THAT(output, Succeeds());
    return nlohmann::json::parse(output.out).at("final_val_loss");
  }

  double Final(const std::string& experiment, const std::string& arm,
               const std::string& metric) const {
    return std::stod(
        Column("out/" + experiment + "/final_metrics.csv", metric, "activation", arm).at(0));
  }
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_PRETRAINED_FIXTURE_HPP_
