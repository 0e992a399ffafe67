// Checkpoints, corpora, tokenizers and formulas as users bring them.
#include <uelu/abi.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/store/record.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;

class UserFiles : public HostTest {
 protected:
  UserFiles() {
    std::filesystem::copy(SourceDir() / "tests/e2e/cases", dir.path(),
                          std::filesystem::copy_options::recursive);
  }

  ProgramOutput Score(const std::string& checkpoint,
                      const Words& more = {"--activations", "gelu"}) const {
    return Host(Words{"eval", "tiny.toml", "--offline", "--checkpoint", checkpoint} + more);
  }
  ProgramOutput Data(const std::string& setting) const {
    return Host({"data", "tiny.toml", "--offline", "--set", "split=end", "--set", setting});
  }
  RunResult FirstRun() const {
    return host::ReadRunRecord(dir / "out/tiny_gpt_text/runs/gelu/seed-1/run.json").value().result;
  }
};

TEST_F(UserFiles, EveryKindOfCheckpointGivesPyTorchsLoss) {
  for (const char* file : {"plain.pt", "compiled.pt", "wrapped.pt", "save_model.safetensors",
                           "trainstate.pt", "namespace.pt"}) {
    const ProgramOutput output = Score(file);
    ASSERT_THAT(output, Succeeds()) << file;
    EXPECT_NEAR(nlohmann::json::parse(output.out)["final_val_loss"].get<double>(), 1.818232, 2e-6)
        << file;
  }
}

TEST_F(UserFiles, OwnTextIsNotUnofficialEvenIfAnEarlierReleaseSaidSo) {
  ASSERT_THAT(Host({"run", "tiny.toml", "--offline", "--activations", "gelu", "--output-root",
                    "out", "--no-report"}),
              Succeeds());
  for (const char* file :
       {"out/tiny_gpt_text/experiment.json", "out/tiny_gpt_text/runs/gelu/seed-1/run.json"}) {
    auto record = nlohmann::ordered_json::parse(Read(file));
    auto& flags =
        (record.contains("dataset") ? record : record.at("experiment")).at("dataset").at("flags");
    EXPECT_EQ(flags, 0);
    flags = UELU_DATASET_UNOFFICIAL;
    dir.Write(file, record.dump());
  }
  const ProgramOutput output = Host({"report", "out", "--set", "figures=false"});
  EXPECT_THAT(output.out, HasSubstr("Data: the user's own text")) << output.err;
  EXPECT_THAT(output.out, ::testing::Not(HasSubstr("unofficial")));
}

TEST_F(UserFiles, ACheckpointCopiedAloneKnowsItsOrigin) {
  const ProgramOutput output =
      Host({"run", "tiny.toml", "--offline", "--activations", "gelu", "--output-root", "out"});
  EXPECT_THAT(output.out, HasSubstr("Character GPT on corpus.txt"));
  std::filesystem::copy(dir / "out/tiny_gpt_text/runs/gelu/seed-1/best.safetensors", dir.path());
  EXPECT_EQ(Score("best.safetensors").err, "");
  EXPECT_THAT(Score("best.safetensors", {"--activations", "relu"}),
              ExitsWith(0, "trained with another activation"));
  ASSERT_THAT(Shell("tr z '~' <corpus.txt >other.txt"), Succeeds());
  EXPECT_THAT(
      Score("best.safetensors", {"--activations", "gelu", "--set", "train_text_file=other.txt"}),
      ExitsWith(0, "its alphabet or tokenizer, is not the same"));
}

TEST_F(UserFiles, EveryFormOfTheCorpusHasItsFingerprint) {
  const std::string plain = Data("train_text_file=corpus.txt").out;
  for (const std::string file :
       {"reviews.csv", "content.jsonl", "content.txt", "text.jsonl.gz", "folder", "wrapped.json"}) {
    EXPECT_THAT(Data("train_text_file=" + file).out,
                ::testing::EndsWith(plain.substr(plain.find(';'))))
        << file;
  }
}

TEST_F(UserFiles, TokenizersGiveHuggingFaces4534Tokens) {
  for (const std::string file : {"nfc.json", "empty-token.json"}) {
    EXPECT_THAT(Data("encoding=" + file).out, HasSubstr("4080 training and 454 validation tokens"));
  }
}

TEST_F(UserFiles, AStudyKeepsTheSplitThatItBeganWithAndANewOneIsSpread) {
  const Words run = {"run",  "tiny.toml",   "--offline",     "--activations",
                     "gelu", "--no-report", "--output-root", "out"};
  const auto split = [this] {
    return nlohmann::json::parse(
               Read("out/tiny_gpt_text/experiment.json"))["experiment"]["settings"]["split"]
        .dump();
  };
  ASSERT_THAT(Host(run + Words{"--set", "split=end"}), Succeeds());
  // As release 2 wrote it.
  for (const char* file :
       {"out/tiny_gpt_text/experiment.json", "out/tiny_gpt_text/runs/gelu/seed-1/run.json"}) {
    auto record = nlohmann::ordered_json::parse(Read(file));
    ASSERT_EQ((record.contains("settings") ? record : record.at("experiment"))
                  .at("settings")
                  .erase("split"),
              1);
    dir.Write(file, record.dump());
  }
  EXPECT_THAT(Host(run + Words{"--seeds", "1", "2"}), ExitsWith(0, "1 of 2 runs to do"));
  EXPECT_THAT(Host(run + Words{"--seeds", "1", "2", "3"}), ExitsWith(0, "1 of 3 runs to do"));
  EXPECT_THAT(split(), HasSubstr("end"));
  const ProgramOutput scored = Score("out/tiny_gpt_text/runs/gelu/seed-1/best.safetensors");
  EXPECT_NEAR(nlohmann::json::parse(scored.out)["final_val_loss"].get<double>(),
              *FirstRun().Final("final_val_loss"), 1e-6);

  ASSERT_THAT(Host({"export", "--to", "huggingface", "--dir", "model", "--checkpoint",
                    "out/tiny_gpt_text/runs/gelu/seed-2/best.safetensors"}),
              Succeeds());
  EXPECT_NEAR(
      nlohmann::json::parse(Score("model").out)["final_val_loss"].get<double>(),
      nlohmann::json::parse(
          Score("out/tiny_gpt_text/runs/gelu/seed-2/best.safetensors").out)["final_val_loss"]
          .get<double>(),
      1e-6);
  // A file that now needs a setting to be read as it was keeps its runs.
  EXPECT_THAT(
      Host({"resume", "out", "--no-report", "--set", "text_column=a", "--set", "plain_text=true"}),
      Succeeds());

  EXPECT_THAT(Host(run + Words{"--set", "split=spread"}),
              ExitsWith(2, "split is spread, but was end"));
  ASSERT_THAT(Host(run + Words{"--set", "train_fraction=0.8", "--force"}), Succeeds());
  EXPECT_THAT(split(), HasSubstr("spread"));
}

TEST_F(UserFiles, TokenFilesTrainAndReportWithNoBitsPerByte) {
  const std::string tokens = SourceDir() / "tests/plugins/experiments/data/fixtures/llmc_train.bin";
  const ProgramOutput output =
      Host({"run", "tiny.toml", "--offline", "--activations", "gelu", "relu", "--output-root",
            "out", "--set", "train_text_file=" + tokens, "--set", "train_fraction=0.5", "--set",
            "vocab_size=50304", "--set", "max_iters=2", "--set", "figures=false"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, HasSubstr("300 validation tokens of 50304 types"));
  const RunResult run = FirstRun();
  EXPECT_NEAR(run.Final("final_val_loss").value(), std::log(50304), 0.1);
  EXPECT_FALSE(run.Final("final_val_bits_per_byte"));
  EXPECT_THAT(output.out, ::testing::Not(HasSubstr("nan")));

  // These ids stop short of the checkpoint's vocabulary.
  const ProgramOutput scored = Score("out/tiny_gpt_text/runs/gelu/seed-1/best.safetensors",
                                     {"--activations", "gelu", "--set", "train_text_file=" + tokens,
                                      "--set", "train_fraction=0.5"});
  ASSERT_THAT(scored, Succeeds());
  EXPECT_NEAR(nlohmann::json::parse(scored.out)["final_val_loss"].get<double>(),
              *run.Final("final_val_loss"), 1e-5);
}

TEST_F(UserFiles, TorchvisionsCifarIsRead) {
  EXPECT_THAT(Host({"data", "--experiments", "mixer", "--offline", "--data-dir", "cifar"}).out,
              HasSubstr("16 training and 8 test images"));
}

TEST_F(UserFiles, AFormulasFaultIsNamedBeforeTrainingAndWhenItStrikes) {
  EXPECT_THAT(Host({"run", "softexp.toml", "--offline", "--activations", "softexp", "--no-report"}),
              ExitsWith(0, "the gradient by a is 0"));
  EXPECT_THAT(Host({"eval", "softplus1.toml", "--offline", "--activations", "softplus1",
                    "--checkpoint", "wide.pt"})
                  .err,
              ::testing::AllOf(HasSubstr("overflow"), HasSubstr("softplus(a)")));

  // Its value is finite, so the fault shows only a step later.
  dir.Write("root.toml",
            "extends = 'tiny.toml'\nactivations.root.formula = 'z + sqrt(z - stop_gradient(z))'\n");
  const ProgramOutput output =
      Host({"run", "root.toml", "--offline", "--activations", "root", "--no-report"});
  EXPECT_THAT(output, ExitsWith(1, "warning: in the formula of root"));
  EXPECT_THAT(output.err, HasSubstr("in step 1, at site 0, the gradient of sqrt(z - "
                                    "stop_gradient(z)) is not finite at z = "));
}

TEST_F(UserFiles, ThreadsThatCannotStartEndTheRun) {
  const ProgramOutput output = Shell(
      "ulimit -v 8000000; ulimit -s 131072; uelu-host run tiny.toml --offline --activations gelu "
      "--no-report "
      "--threads 128 --set batch_size=128");
  EXPECT_THAT(output, ExitsWith(1, "lower --threads"));
}

}  // namespace
}  // namespace uelu::testing
