// Whole runs of the experiments, through the ABI, on tiny models and synthetic data.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <uelu/request.hpp>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/weights/weights.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"

namespace uelu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Trial {
 public:
  explicit Trial(const std::string& name, const char* activation = "tuelu") {
    const UeluPlugin plugin = testing::LoadShippedPlugin("experiments");
    for (std::uint64_t i = 0; i < plugin.experiment_count; ++i) {
      if (plugin.experiments[i]->name == name) experiment_ = plugin.experiments[i];
    }
    request = {.settings = Settings::Defaults(
                   detail::CopyList<Setting>(experiment_->settings, experiment_->setting_count)),
               .data_dir = dir / "data",
               .threads = 2,
               .formula = testing::ShippedFormula(activation),
               .seed = 1,
               .path = dir.path()};
    request.settings.Set(Value::Text("dataset", "synthetic"));
    request.settings.Set(Value::Number("lr", 3e-3));
    request.settings.Set(Value::Number("dropout", 0.1));
    Set({{"batch_size", 8},     {"region_batches", 2},    {"max_iters", 12},  {"eval_interval", 5},
         {"eval_iters", 2},     {"warmup_iters", 2},      {"block_size", 16}, {"n_layer", 2},
         {"n_head", 2},         {"n_embd", 16},           {"epochs", 3},      {"train_size", 28},
         {"val_size", 20},      {"test_size", 20},        {"depth", 2},       {"hidden_dim", 16},
         {"tokens_mlp_dim", 8}, {"channels_mlp_dim", 16}, {"dim", 12},        {"mlp_dim", 16}});
    request.settings.Set(Value::Number("train_fraction", 0.995));
  }

  void Set(const std::map<std::string, std::int64_t>& sizes) {
    for (const auto& [name, value] : sizes) request.settings.Set(Value::Integer(name, value));
  }

  int Prepare() { return Call(experiment_->prepare); }
  int Run() { return Call(experiment_->run); }
  int Evaluate(const std::filesystem::path& checkpoint) {
    request.path = checkpoint;
    return Call(experiment_->evaluate);
  }

  std::vector<double> Column(const char* table, const char* column) const {
    std::vector<double> values;
    for (std::size_t row = 0; row < host.tables.at(table).rows(); ++row)
      values.push_back(host.tables.at(table).At(row, column).value());
    return values;
  }
  double Final(const char* column) const { return Column(UELU_TABLE_FINAL, column).at(0); }

  // Every recorded number but the times, and the best weights.
  std::pair<std::vector<double>, std::string> Results() const {
    std::vector<double> numbers;
    for (const auto& [name, table] : host.tables) {
      for (std::size_t i = 0; i < table.values.size(); ++i) {
        if (!table.columns[i % table.columns.size()].ends_with("seconds"))
          numbers.push_back(table.values[i]);
      }
    }
    return {numbers, OrThrow(ReadFile(best()))};
  }
  std::filesystem::path best() const { return dir / "best.safetensors"; }

  testing::ScratchDir dir;
  testing::RecordingHost host;
  Request request;

 private:
  int Call(decltype(UeluExperiment::run) call) {
    host.tables.clear();
    Loan loan;
    return call(experiment_->self, request.Lend(loan), &host.abi);
  }

  const UeluExperiment* experiment_ = nullptr;
};

TEST(Experiments, ResumeExactlyWhereverTheyStop) {
  for (const auto& [name, activation] :
       {std::pair{"gpt", "dgelu"}, {"gpt", "tuelu"}, {"mixer", "tuelu"}, {"vit", "dgelu"}}) {
    Trial whole(name, activation);
    ASSERT_EQ(whole.Run(), UELU_DONE) << whole.host.error;

    // Each attempt is stopped one pause later than the one before.
    Trial broken(name, activation);
    broken.request.batch_threads = 2;
    int attempts = 0;
    int outcome = UELU_INTERRUPTED;
    for (; outcome == UELU_INTERRUPTED; ++attempts) {
      broken.host.should_stop = [pauses = 0, attempts]() mutable {
        return ++pauses > 1 + attempts;
      };
      outcome = broken.Run();
    }
    ASSERT_EQ(outcome, UELU_DONE) << broken.host.error;
    EXPECT_GT(attempts, 5);
    EXPECT_TRUE(broken.Results() == whole.Results()) << name << " " << activation;
  }
}

TEST(Experiments, PassOverDamagedCheckpoints) {
  Trial trial("gpt");
  trial.request.checkpoint_seconds = 0;
  ASSERT_EQ(trial.Run(), UELU_DONE);
  const auto expected = trial.Results();
  for (const std::size_t damaged : {1, 2}) {
    for (std::size_t i = 0; i < damaged; ++i) {
      const auto path =
          trial.dir / (i == 0 ? "resume-latest.safetensors" : "resume-earlier.safetensors");
      std::string bytes = OrThrow(ReadFile(path));
      bytes.back() ^= 1;
      OrThrow(WriteFile(path, bytes));
    }
    trial.host.notices.clear();
    trial.host.progress.clear();
    ASSERT_EQ(trial.Run(), UELU_DONE);
    EXPECT_THAT(trial.host.notices, ::testing::AllOf(::testing::SizeIs(damaged),
                                                     ::testing::Each(HasSubstr("damaged"))));
    EXPECT_EQ(trial.host.progress["training"], damaged == 1 ? 0 : 12);
    EXPECT_TRUE(trial.Results() == expected);
  }
}

TEST(Experiments, TrainAlikeHoweverTheyAreEvaluated) {
  Trial seldom("gpt");
  Trial often("gpt");
  often.Set({{"eval_interval", 1}, {"eval_iters", 3}});
  ASSERT_EQ(seldom.Run(), UELU_DONE);
  ASSERT_EQ(often.Run(), UELU_DONE);
  EXPECT_THAT(seldom.Column("curve", "iteration"), ElementsAre(1, 5, 10, 12));
  ASSERT_EQ(often.Final("best_iteration"), 12);
  EXPECT_TRUE(seldom.Results().second == often.Results().second);
}

TEST(Experiments, GiveTheSameLossesOnEveryPathAndThreadCount) {
  for (const char* name : {"gpt", "mixer", "vit"}) {
    Trial two(name, "gelu");
    Trial three(name, "gelu");
    Trial plain(name, "gelu");
    three.request.threads = 3;
    plain.request.settings.Set(Value::Text("kernels", "plain"));
    for (Trial* trial : {&two, &three, &plain}) {
      ASSERT_EQ(trial->Run(), UELU_DONE) << trial->host.error;
      EXPECT_THAT(
          trial->Column("curve", "val_loss"),
          ::testing::Pointwise(::testing::DoubleNear(2e-5), two.Column("curve", "val_loss")));
    }
    EXPECT_EQ(plain.host.facts["kernels"], "plain");
  }
}

TEST(Experiments, ScheduleGammaAndKeepTheBestCheckpoints) {
  Trial trial("mixer", "dgelu");
  trial.request.settings.Set(Value::Number("lr", 1e-12));  // so that the first epoch stays the best
  trial.request.formula.parameters[0].end_value = 0.999;
  ASSERT_EQ(trial.Run(), UELU_DONE);
  EXPECT_THAT(trial.Column("curve", "dynamic_gamma"),
              ElementsAre(1, ::testing::DoubleEq(0.9995), 0.999));
  EXPECT_EQ(trial.Final("best_epoch"), 1);
  float gamma = 0;
  std::memcpy(
      &gamma,
      OrThrow(weights::Read(trial.best())).arrays.at("blocks.1.token_mlp.1.gamma").bytes.data(),
      sizeof gamma);
  EXPECT_EQ(gamma, 1);
}

TEST(Experiments, RecordEachSitesParametersRegionsAndHistogram) {
  Trial trial("vit", "uelu");
  trial.request.formula.parameters[0].value = 0.5;
  ASSERT_EQ(trial.Run(), UELU_DONE);
  const std::vector<double> closed = trial.Column("regions", "closed_fraction");
  ASSERT_EQ(closed.size(), 2);
  EXPECT_GT(closed[0], 0.05);
  EXPECT_NEAR(trial.Final("closed_fraction"), (closed[0] + closed[1]) / 2, 1e-12);
  const Table& bins = trial.host.tables.at("histogram");
  double below = 0;
  for (std::size_t row = 0; row < bins.rows(); ++row) {
    if (bins.At(row, "site") == 1 && bins.At(row, "upper") <= -0.5)
      below += bins.At(row, "fraction").value();
  }
  EXPECT_NEAR(below, closed[1], 1e-12);

  Trial layered("gpt");
  layered.request.formula.parameters[0].scope = UELU_SCOPE_LAYER;
  ASSERT_EQ(layered.Run(), UELU_DONE);
  const std::vector<double> means = layered.Column("parameters", "mean");
  EXPECT_THAT(layered.Column("parameters", "site"), ElementsAre(0, 1, 0, 1, 0, 1, 0, 1));
  EXPECT_NE(means[6], means[7]);
  EXPECT_DOUBLE_EQ(layered.Final("trainable_beta"), (means[6] + means[7]) / 2);
}

TEST(Experiments, DecayATrainableParameterOnlyIfAsked) {
  for (const char* kernels : {"tuned", "plain"}) {
    for (const bool decays : {false, true}) {
      Trial trial("gpt");
      trial.request.settings.Set(Value::Text("kernels", kernels));
      trial.request.settings.Set(Value::Number("lr", 1e-6));
      trial.request.settings.Set(Value::Number("min_lr", 1e-6));
      trial.request.settings.Set(Value::Number("weight_decay", 1e5));
      trial.request.formula.parameters[0].weight_decay = decays;
      ASSERT_EQ(trial.Run(), UELU_DONE);
      const double rho = std::log(std::expm1(1.249)) * (decays ? 0.95 : 1);
      EXPECT_NEAR(trial.Column("curve", "trainable_beta")[0], 1e-3 + std::log1p(std::exp(rho)),
                  1e-5);
    }
  }
}

TEST(Experiments, DivergeWithoutAFinalScore) {
  Trial trial("gpt", "relu");
  trial.request.settings.Set(Value::Number("lr", 1e20));
  EXPECT_EQ(trial.Run(), UELU_DIVERGED);
  EXPECT_THAT(trial.host.error, HasSubstr("loss is nan at step"));
  EXPECT_FALSE(trial.host.tables.contains(UELU_TABLE_FINAL));
  EXPECT_FALSE(exists(trial.best()));
}

TEST(Experiments, ScoreTheirOwnCheckpointsAndNameWhatDoesNotFit) {
  Trial trial("gpt");
  ASSERT_EQ(trial.Run(), UELU_DONE);
  const double loss = trial.Final("final_val_loss");
  ASSERT_EQ(trial.Evaluate(trial.best()), UELU_DONE);
  EXPECT_EQ(trial.Final("final_val_loss"), loss);

  const auto error = [&](const char* activation, const std::map<std::string, std::int64_t>& sizes) {
    Trial other("gpt", activation);
    other.Set(sizes);
    EXPECT_EQ(other.Evaluate(trial.best()), UELU_BAD_INPUT);
    EXPECT_THAT(other.host.error, HasSubstr(trial.best().string()));
    return other.host.error;
  };
  EXPECT_THAT(
      error("tuelu", {{"block_size", 8}}),
      HasSubstr(
          "\"position_embedding.weight\" has the shape [16, 16], but the model needs [8, 16]"));
  EXPECT_THAT(error("tuelu", {{"n_layer", 3}}),
              HasSubstr("lacks the weight \"blocks.2.ln1.weight\""));
  EXPECT_THAT(error("gelu", {{"n_layer", 1}}), HasSubstr("has the weight \"blocks.1."));
}

TEST(Experiments, RefuseWhatCannotRunBeforeTraining) {
  Trial huge("gpt");
  huge.request.memory_bytes = std::int64_t{1} << 34;
  huge.Set({{"n_embd", 1'000'000}, {"n_layer", 10'000}});
  EXPECT_EQ(huge.Prepare(), UELU_BAD_INPUT);
  EXPECT_THAT(huge.host.error, HasSubstr("a run may use 17.2 GB"));
  huge.request.device = "";
  EXPECT_EQ(huge.Prepare(), UELU_BAD_INPUT);

  Trial rising("gpt");
  rising.request.settings.Set(Value::Number("lr", 1e-5));
  EXPECT_EQ(rising.Prepare(), UELU_BAD_INPUT);
  EXPECT_THAT(rising.host.error, HasSubstr("min_lr is 3e-05 and lr is 1e-05"));

  Trial gpu("gpt");
  gpu.request.device = "cuda:99";
  EXPECT_EQ(gpu.Prepare(), UELU_BAD_INPUT);
  EXPECT_THAT(gpu.host.error, HasSubstr("--device cuda:99"));
}

TEST(Experiments, SettleAnAutomaticPrecisionAndRunWithItAsSettled) {
  const auto settled = [](const char* model, const char* device) {
    Trial trial(model);
    trial.request.device = device;
    trial.request.settings.Set(Value::Text("precision", "auto"));
    EXPECT_EQ(trial.Prepare(), UELU_DONE) << trial.host.error;
    return trial.host.replaced.Text("precision");
  };
  const std::string here = kernels::CpuHasBf16() ? "bf16" : "float32";
  EXPECT_EQ(settled("gpt", "cpu"), here);
  EXPECT_EQ(settled("gpt", ""), "float32");

  Trial automatic("gpt"), given("gpt");
  automatic.request.device = given.request.device = "cpu";
  automatic.request.settings.Set(Value::Text("precision", "auto"));
  given.request.settings.Set(Value::Text("precision", here));
  ASSERT_EQ(automatic.Run(), UELU_DONE) << automatic.host.error;
  ASSERT_EQ(given.Run(), UELU_DONE);
  EXPECT_TRUE(automatic.Results() == given.Results());
  ASSERT_EQ(automatic.Evaluate(automatic.best()), UELU_DONE);
  ASSERT_EQ(given.Evaluate(given.best()), UELU_DONE);
  EXPECT_TRUE(automatic.Results() == given.Results());
}

TEST(Experiments, CapOnlyLargerSizesInADryRun) {
  Trial trial("mixer");
  trial.request.dry_run = true;
  trial.Set({{"train_size", 0}, {"val_size", 5000}});
  ASSERT_EQ(trial.Prepare(), UELU_DONE);
  EXPECT_THAT(trial.host.replaced.values,
              ElementsAre(Value::Text("gated_width", "aligned"), Value::Integer("epochs", 1),
                          Value::Integer("train_size", 512), Value::Integer("val_size", 256)));
  EXPECT_EQ(trial.host.dataset.flags, UELU_DATASET_SYNTHETIC);
}

}  // namespace
}  // namespace uelu
