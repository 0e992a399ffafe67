#include "sdk/base/suggest.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace uelu {
namespace {

std::vector<std::string> NamesToSuggest() {
  return absl::StrSplit(
      "batch_size epochs lr min_lr max_iters warmup_iters weight_decay n_layer n_head dropout "
      "beta1 "
      "beta2 normalize cpu cuda run pi relu gelu glu celu silu selu hardswish bpe16k --seeds "
      "protocols/a.toml protocols/toy.toml",
      ' ');
}

TEST(Suggestion, NamesWhatASlipWasFor) {
  for (const auto& [typed, meant] : std::vector<std::pair<const char*, const char*>>{
           {"epocs", "epochs"},
           {"Epcohs", "epochs"},
           {"pochs", "epochs"},
           {"num_epochs", "epochs"},
           {"Batch-Size", "batch_size"},
           {"batchsize", "batch_size"},
           {"batch_sze", "batch_size"},
           {"batch", "batch_size"},
           {"bs", "batch_size"},
           {"learning_rate", "lr"},
           {"LR", "lr"},
           {"lrr", "lr"},
           {"lr_min", "min_lr"},
           {"min_learning_rate", "min_lr"},
           {"wd", "weight_decay"},
           {"wieghtdecai", "weight_decay"},
           {"warmup", "warmup_iters"},
           {"num_layers", "n_layer"},
           {"nhead", "n_head"},
           {"dropoot", "dropout"},
           {"cudda", "cuda"},
           {"rnu", "run"},
           {"gleu", "gelu"},
           {"reku", "relu"},
           {"--seed", "--seeds"},
           {"protocols/tyo.toml", "protocols/toy.toml"},
           {"beta", "beta1\" or \"beta2"}}) {
    EXPECT_EQ(Suggestion(typed, NamesToSuggest()), absl::StrCat("; did you mean \"", meant, "\"?"))
        << typed;
  }
}

TEST(Suggestion, NeverNamesSomethingElse) {
  for (const char* typed : {"optimizer",
                            "norm",
                            "input",
                            "sin",
                            "phi",
                            "gpu",
                            "tpu",
                            "ln",
                            "l",
                            "",
                            "_",
                            "max_lr",
                            "min_iters",
                            "warmup_steps",
                            "beta3",
                            "bpe32k",
                            "relu6",
                            "crelu",
                            "rrelu",
                            "telu",
                            "salu",
                            "hardmish",
                            "lora_rank",
                            "n_embd",
                            "protocols/b.toml",
                            "protocols/mine.toml"})
    EXPECT_EQ(DidYouMean(typed, NamesToSuggest()), "") << typed;
  EXPECT_EQ(DidYouMean("epochs" + std::string(1 << 20, 's'), NamesToSuggest()), "");
}

TEST(Suggestion, ListsTheChoicesInsteadIfTheyAreFew) {
  std::vector<std::string> valid;
  EXPECT_EQ(Suggestion("norm", valid), "");
  valid = {"lr", "lr"};
  EXPECT_EQ(Suggestion("norm", valid), "; the only choice is lr");
  valid = {"lr", "epochs"};
  EXPECT_EQ(Suggestion("norm", valid), "; the choices are lr, epochs");
  for (int i = 0; i < 40; ++i) valid.push_back(absl::StrCat("norm", i));
  EXPECT_EQ(Suggestion("norm", valid), "");
}

}  // namespace
}  // namespace uelu
