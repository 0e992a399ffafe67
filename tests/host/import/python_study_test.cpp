#include "host/import/python_study.hpp"

#include <absl/strings/str_cat.h>

#include <cmath>

#include "host/report/select.hpp"
#include "tests/support/places.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::IsOk;
using testing::kInvalid;
using testing::StatusIs;

constexpr auto kNotFound = absl::StatusCode::kNotFound;
constexpr std::string_view kHeader = "activation,seed,best_val_accuracy,test_loss,test_accuracy\n";

std::vector<std::string> Labels(const ExperimentResults& results) {
  std::vector<std::string> labels;
  labels.reserve(results.arms.size());
  for (const Arm& arm : results.arms) labels.push_back(arm.label);
  return labels;
}

class PythonStudyTest : public ::testing::Test {
 protected:
  PythonStudyTest() {
    Finals("uelu,1,0.5,2.1,0.51\nuelu3,1,0.4,2.2,0.41\nsilu,1,0.3,2.3,0.31\nsilu,2,0.2,2.4,0.21\n");
    Curves("silu,1,2,2.5\nsilu,1,1,3.5\n");
    root.Write("vit_cifar100/summary.json",
               R"({"config": {"activations": ["silu", "uelu"], "seeds": [1, 2], "uelu_beta": 0.75,
                              "dry_run": true}, "results": [{"test_loss": NaN}]})");
  }

  void Finals(std::string_view rows) {
    root.Write("vit_cifar100/final_metrics.csv", absl::StrCat(kHeader, rows));
  }
  void Curves(std::string_view rows) {
    root.Write("vit_cifar100/epoch_metrics.csv",
               absl::StrCat("activation,seed,epoch,train_loss\n", rows));
  }
  absl::StatusOr<ImportedStudy> Read() const { return ImportPythonStudy(root.path()); }
  ExperimentResults Vit() const { return Read().value().results.experiments.at(0); }

  testing::ScratchDir root;
};

TEST_F(PythonStudyTest, HasThePapersLabelsAndOrderAndTheSummarysBeta) {
  const ExperimentResults vit = Vit();
  EXPECT_EQ(vit.label, "ViT on CIFAR-100");
  EXPECT_EQ(vit.flags, UELU_RESULTS_IMPORTED | UELU_RESULTS_DRY_RUN);
  ASSERT_THAT(Labels(vit), ElementsAre("SiLU", "Hard swish", "UELU"));
  EXPECT_EQ(vit.arms[1].formula.parameters.at(0).value, 3);
  EXPECT_EQ(vit.arms[2].formula.parameters.at(0).value, 0.75);
  EXPECT_EQ(vit.arms[0].runs.at(1).Final("test_accuracy"), 0.21);
  EXPECT_EQ(vit.arms[0].runs[0].Find(UELU_TABLE_CURVE)->At(0, "train_loss"), 3.5);
  EXPECT_EQ(vit.arms[2].runs.at(1).status, UELU_RUN_PENDING);
}

TEST_F(PythonStudyTest, ARunThatDivergedIsNotHealthyForItsEarlierCheckpoint) {
  Curves("silu,1,1,3.5\nsilu,1,2,nan\n");
  EXPECT_EQ(Vit().arms[0].runs[0].status, UELU_RUN_DIVERGED);
  Finals("silu,2,0.2,inf,0.01\n");
  EXPECT_EQ(Vit().arms[0].runs[1].status, UELU_RUN_DIVERGED);
}

TEST_F(PythonStudyTest, CarriesNumericColumnsAndIgnoresNotes) {
  root.Write("vit_cifar100/final_metrics.csv",
             "Test Accuracy;Notes;Seed;trainable_k;Activation;test_loss;best_val_accuracy\n"
             "51,5%;rerun;1;0,25;SiLU;2,5;0,5\n");
  const RunResult run = Vit().arms[0].runs[0];
  EXPECT_THAT(run.Find(UELU_TABLE_FINAL)->columns,
              ElementsAre("best_val_accuracy", "test_loss", "test_accuracy", "trainable_k"));
  EXPECT_EQ(run.Final("test_accuracy"), 0.515);
  EXPECT_EQ(run.Final("trainable_k"), 0.25);
}

TEST_F(PythonStudyTest, NamesThatLookAlikeAreTwoActivationsIfTheyShareASeed) {
  Finals("silu,1,0.3,2.3,0.31\nsilu*,1,0.2,2.4,0.21\n");
  EXPECT_THAT(Labels(Vit()), ::testing::IsSupersetOf({"SiLU", "silu*"}));
}

TEST_F(PythonStudyTest, NamesTheFileAndLineOfAFault) {
  const std::vector<std::pair<const char*, const char*>> faults = {
      {"silu,2,0.3,2.3", "the row has 4 cells where the header has 5; it is truncated"},
      {"SiLU,1.0,0.3,2.3,0.3", "silu with seed 1 is repeated from line 2"},
      {"silu,2,0.3,oops,0.3", "test_loss is \"oops\", which is not a number"},
      {"silu,2,0.3,2.3,", "test_accuracy is empty"},
      {"silu,2,0.3,2.3,31.2", "test_accuracy is 31.2, but must be from 0 to 1"},
      {"silu,2.5,0.3,2.3,0.3", "seed is 2.5, but must be a whole number"},
      {"silu.,2,0.3,2.3,0.3", "\"silu.\" looks like another spelling of \"silu\" in line 2"},
      {"ｓｉｌｕ,2,0.3,2.3,0.3", "\"ｓｉｌｕ\" looks like another spelling"},
      {",2,0.3,2.3,0.3", "the row names no activation"}};
  for (const auto& [row, message] : faults) {
    Finals(absl::StrCat("silu,1,0.3,2.3,0.31\n", row));
    EXPECT_THAT(
        Read(),
        StatusIs(kInvalid, HasSubstr(absl::StrCat("vit_cifar100/final_metrics.csv:3: ", message))));
  }
  Finals("");
  EXPECT_THAT(Read(), StatusIs(kInvalid, HasSubstr("final_metrics.csv:1: there are no rows")));
  Finals("silu,1,0.3,2.3,0.31\n");
  Curves("silu,1,1,3.5\nsilu,1,1,3.4\n");
  EXPECT_THAT(Read(),
              StatusIs(kInvalid,
                       HasSubstr("epoch_metrics.csv:3: epoch 1 of silu with seed 1 is repeated")));
}

TEST_F(PythonStudyTest, ADamagedSummaryIsAnErrorAndAnAbsentOneAWarning) {
  const std::filesystem::path summary = root.Write("vit_cifar100/summary.json", "{\n\"config\": {");
  EXPECT_THAT(Read(), StatusIs(kInvalid, HasSubstr("summary.json: parse error at line 2")));
  std::filesystem::remove(summary);
  EXPECT_THAT(Read().value().warnings, ElementsAre(HasSubstr("has no summary.json")));
  EXPECT_TRUE(std::isnan(Vit().arms[2].formula.parameters.at(0).value));
}

TEST_F(PythonStudyTest, WarnsOfARunThatTheSummaryDoesNotList) {
  Curves("silu,1,1,3.5\nsilu,11,1,3.5\n");
  EXPECT_THAT(
      Read().value().warnings,
      ElementsAre(
          HasSubstr("epoch_metrics.csv:3: summary.json lists no run of \"silu\" with seed 11"),
          HasSubstr("final_metrics.csv:3: summary.json lists no run of \"uelu3\"")));
}

TEST_F(PythonStudyTest, AFolderWithNoResultsIsAnError) {
  EXPECT_THAT(ImportPythonStudy(root / "absent"),
              StatusIs(kNotFound, HasSubstr("cannot read the folder")));
  EXPECT_THAT(ImportPythonStudy(testing::ScratchDir().path()),
              StatusIs(kNotFound, HasSubstr("holds no results")));
  EXPECT_THAT(ImportPythonStudy(root / "vit_cifar100"),
              StatusIs(kNotFound, HasSubstr("give the folder above it")));
}

TEST_F(PythonStudyTest, ASelectionTakesAliasesInAnyCase) {
  const Selection selection = {{"VIT"}, {"uelu3", "Swish"}, {"1"}};
  const auto selected = SelectResults(Read().value().results, selection);
  ASSERT_THAT(selected, IsOk());
  EXPECT_THAT(Labels(selected->at(0)), ElementsAre("SiLU", "Hard swish"));
  EXPECT_EQ(selected->at(0).arms[0].runs.size(), 1);
  EXPECT_EQ(SelectionName(*selected, selection), "vit_cifar100_silu+uelu3_seeds-1");
}

TEST_F(PythonStudyTest, ASelectionTakesASweepByItsName) {
  StudyResults study = Read().value().results;
  study.experiments[0].arms[1].sweep = study.experiments[0].arms[2].sweep = "widths";
  EXPECT_THAT(Labels(SelectResults(study, {.activations = {"widths"}}).value().at(0)),
              ElementsAre("Hard swish", "UELU"));
}

TEST_F(PythonStudyTest, ASelectionOfWhatWasNotRunIsAnError) {
  const StudyResults study = Read().value().results;
  EXPECT_THAT(SelectResults(study, {.experiments = {"mixer"}}),
              StatusIs(kNotFound, HasSubstr("no experiment \"mixer\"")));
  EXPECT_THAT(SelectResults(study, {.activations = {"sillu"}}),
              StatusIs(kNotFound, HasSubstr("did you mean \"silu\"")));
  EXPECT_THAT(SelectResults(study, {.seeds = {"3"}}),
              StatusIs(kNotFound, HasSubstr("no seed 3; they have 1, 2")));
}

}  // namespace
}  // namespace uelu::host
