#include "sdk/weights/unwrap.hpp"

#include <gmock/gmock.h>

namespace uelu::weights {
namespace {

// Each array holds its own first name.
File Holding(std::initializer_list<std::string> names) {
  File file;
  for (const std::string& name : names) file.arrays[name].bytes = name;
  return file;
}

TEST(Unwrap, TakesTheModelRatherThanItsAverageAndSaysSo) {
  File file = Holding({"ema.a.weight", "ema.b", "state_dict.net._orig_mod.a.weight",
                       "state_dict.net._orig_mod.b", "optimizer.0.b"});
  EXPECT_EQ(Unwrap(Holding({"a.weight", "b"}), file),
            "the weights under \"state_dict.net\" are taken, and not those under \"ema\"");
  EXPECT_EQ(file.arrays.size(), 2);
  EXPECT_EQ(file.arrays["b"].bytes, "state_dict.net._orig_mod.b");
}

TEST(Unwrap, RestoresATieAndKeepsWhatTheModelLacks) {
  File file = Holding({"head", "extra.head"});
  file.metadata = {{"embedding", "head"}, {"format", "pt"}};
  EXPECT_EQ(Unwrap(Holding({"embedding", "head"}), file), "");
  EXPECT_EQ(file.arrays.size(), 3);
  EXPECT_EQ(file.arrays["embedding"].bytes, "head");
}

TEST(Unwrap, SaysWhenNothingFits) {
  File file = Holding({"transformer.wte"});
  EXPECT_THAT(Unwrap(Holding({"head"}), file),
              ::testing::HasSubstr("the first is \"transformer.wte\""));
}

}  // namespace
}  // namespace uelu::weights
