// The properties are seeded by RC_PARAMS, which CMakeLists.txt sets.
#include "host/protocol/protocol.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <fstream>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "tests/support/places.hpp"
#include "tests/support/random_index.hpp"

namespace uelu::host {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kSample = R"toml(seeds = [3, 1]
[experiments.text]
plugin = "gpt"
aliases = ["t"]
settings = { max_iters = 200, lr = 1e-3 }
activations.gate.beta = [0.5, 2]
[activations.zeta]
[activations.gate]
formula = "z * clamp(0.5 + z / (2 * beta), 0, 1)"
parameters.beta = { value = 1.25, trainable = true, above = 0 }
regions = ["-beta", "beta"]
[slurm]
options = ["--qos=long"]
)toml";

class Protocols : public ::testing::Test {
 protected:
  absl::StatusOr<Protocol> Read(std::string_view text) const {
    std::ofstream(dir / "mine.toml", std::ios::binary) << text;
    return ReadProtocol(dir / "mine.toml");
  }

  std::string ErrorOf(std::string_view text) const {
    const absl::Status status = Read(text).status();
    EXPECT_TRUE(IsBadInput(status)) << status;
    return std::string(status.message());
  }

  testing::ScratchDir dir;
};

using testing::Below;

TEST_F(Protocols, KeepTheFilesOrderInAnyEncoding) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : kSample) utf16 += {c, '\0'};
  const std::string windows = "\xEF\xBB\xBF" + absl::StrReplaceAll(kSample, {{"\n", "\r\n"}});
  for (const std::string& text : {std::string(kSample), windows, utf16}) {
    const Protocol protocol = OrThrow(Read(text));
    EXPECT_THAT(protocol.seeds, ElementsAre(3, 1));
    ASSERT_EQ(protocol.activations.size(), 2);
    EXPECT_EQ(protocol.activations[0].name, "zeta");
    const Formula& gate = *protocol.activations[1].formula;
    EXPECT_EQ(formula::ToText(gate), "z * clamp(0.5 + z / (2 * beta), 0, 1)");
    EXPECT_EQ(gate.parameters.at(0).kind, UELU_PARAMETER_TRAINABLE);
    EXPECT_TRUE(gate.regions);
  }
}

TEST_F(Protocols, MergeTablesReplaceListsAndKeepEachFilesPaths) {
  dir.Write("base/plugins/keep", "");
  dir.Write("base/base.toml", absl::StrCat("plugin_dirs = ['plugins']\n", kSample));
  const Protocol protocol = OrThrow(
      Read("extends = 'base/base.toml'\nseeds = [7]\nexperiments.text.settings.lr = 0.5\n"));
  EXPECT_THAT(protocol.seeds, ElementsAre(7));
  EXPECT_THAT(protocol.plugin_dirs, ElementsAre(dir / "base/plugins"));
  const std::vector<Node>& settings = protocol.experiments.at(0).settings;
  ASSERT_EQ(settings.size(), 2);
  EXPECT_EQ(settings[0].integer, 200);
  EXPECT_EQ(settings[1].number, 0.5);
}

TEST_F(Protocols, NameTheLineAndCauseOfAMistake) {
  for (const auto& [line, cause] :
       {std::pair{"seed = [1]", "did you mean \"seeds\"?"},
        {"seeds = [1, 1]", "seed 1 repeated"},
        {"seeds = [true]", "whole number"},
        {"[=experiments]", "key"},
        {"seeds = 5", "a list such as"},
        {"output_root = “out”", "straight quotes"},
        {"checkpoint_seconds = 0,5", "decimal point"},
        {"extends = 'absent.toml'", "which is not a file"},
        {"experiments.figures.plugin = 'gpt'", "cannot name an experiment"},
        {"activations.'a/b'.plugin = 'gelu'", "cannot be a name"},
        {"activations.a.formula = 'z * tnah(z)'", "column 5"},
        {"activations.a = { formula = 'z', plugin = 'gelu' }", "both a plugin and a formula"},
        {"activations.a = { formula = 'k * z', parameters.k = { value = 0, above = 0 } }",
         "above 0"},
        {"activations = { a = {}, b.aliases = ['A'] }", "already means"}}) {
    EXPECT_THAT(ErrorOf(absl::StrCat("# A study\n", line, "\n")),
                AllOf(HasSubstr("mine.toml:2"), HasSubstr(cause)));
  }
}

TEST_F(Protocols, HaveLimits) {
  EXPECT_THAT(ErrorOf("#" + std::string(1 << 20, ' ')), HasSubstr("limit"));
  EXPECT_THAT(ErrorOf("a = " + std::string(100'000, '[')), HasSubstr("limit of 16"));
  EXPECT_THAT(ErrorOf(absl::StrJoin(std::vector<std::string>(100'000, "a"), ".") + " = 1"),
              HasSubstr("limit of 16"));
  EXPECT_THAT(ErrorOf("activations.a.formula = '" + std::string(5000, ' ') + "z'"),
              HasSubstr("4096"));

  dir.Write("other.toml", "extends = './mine.toml'");
  EXPECT_THAT(ErrorOf("extends = 'other.toml'"), HasSubstr("makes a cycle"));
  for (int i = 0; i < 20; ++i) {
    dir.Write(absl::StrCat(i, ".toml"), absl::StrCat("extends = '", i + 1, ".toml'"));
  }
  EXPECT_THAT(ErrorOf("extends = '0.toml'"), HasSubstr("limit of 16 files"));
}

TEST_F(Protocols, AnyLabelComesBackAsItWasWritten) {
  EXPECT_TRUE(rc::check([&] {
    const auto label =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a .#[{'\"\\=,")));
    const std::string quoted = absl::StrReplaceAll(label, {{"\\", "\\\\"}, {"\"", "\\\""}});
    const auto protocol = Read(absl::StrCat("activations.a.label = \"", quoted, "\" # ", label));
    RC_ASSERT(protocol.ok());
    RC_ASSERT(protocol->activations.at(0).label == label);
  }));
}

TEST_F(Protocols, DamageIsReadOrRefusedWithTheFilesName) {
  EXPECT_TRUE(rc::check([&] {
    std::string text(kSample);
    for (std::size_t edits = 1 + Below(3); edits > 0; --edits) {
      const std::string other = Below(2) == 0
                                    ? std::string(1, static_cast<char>(Below(256)))
                                    : std::string(kSample.substr(Below(kSample.size()), Below(12)));
      text.replace(Below(text.size()), Below(4), other);
    }
    const absl::Status status = Read(text).status();
    RC_ASSERT(status.ok() ||
              (IsBadInput(status) && absl::StrContains(status.message(), "mine.toml")));
  }));
}

}  // namespace
}  // namespace uelu::host
