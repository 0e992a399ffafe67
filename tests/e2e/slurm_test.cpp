// --executor slurm. The tests that submit jobs need with-slurm.sh around them.
#include <absl/strings/match.h>

#include <cstdlib>

#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"
#include "tests/e2e/search_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

class SlurmScripts : public ToyTest {
 protected:
  // With no Slurm in reach, whatever this machine has.
  ProgramOutput HostAlone(const Words& arguments) const {
    Invocation invocation = HostInvocation(arguments);
    invocation.environment["PATH"] = dir.path();
    return OrThrow(RunProgram(invocation));
  }
};

TEST_F(SlurmScripts, HaveTheMissingRunsAndTheProtocolsResources) {
  ASSERT_THAT(Host(RunToy({"--seeds", "1"})), Succeeds());
  const auto before = Files("out");
  dir.Write("cluster.toml", R"(extends = "toy.toml"
seeds = [1, 2, 3]
slurm = { partition = "long", time = "4:00:00", memory = "8G", gpus = 1, cpus = 4, array_size = 3, options = ["--comment=it's"] })");
  const std::string scripts =
      HostAlone({"run", "cluster.toml", "--executor", "slurm", "--print-only"}).out;
  EXPECT_THAT(Lines(scripts), IsSupersetOf({"  0) set -- relu 2 ;;", "  2) set -- relu 3 ;;",
                                            "  0) set -- gelu 3 ;;"}));
  EXPECT_THAT(Lines(scripts), Contains(StartsWith("sbatch ")).Times(3));
  EXPECT_THAT(scripts, AllOf(HasSubstr("--partition=long --time=4:00:00 --mem=8G --array=0-2 "
                                       "--cpus-per-task=4"),
                             HasSubstr("--signal=B:USR1@120 --gres=gpu:1 '--comment=it'\\''s'"),
                             HasSubstr("--dependency=afterany:"), Not(HasSubstr("relu 1"))));
  EXPECT_EQ(Files("out"), before);
}

TEST_F(SlurmScripts, ArePrintedWholeWhateverAPathHolds) {
  const std::string root = "a\nEND_OF_SCRIPT\nEND_OF_SCRIPT_\ntouch ran\n";
  const ProgramOutput printed = HostAlone(
      RunToy({"--executor", "slurm", "--print-only", "--no-report", "--output-root", root}));
  ASSERT_THAT(Shell("sbatch() { cat >script; }\n" + printed.out), Succeeds());
  EXPECT_THAT(Read("script"), AllOf(HasSubstr(root), EndsWith("first \"$@\"\n")));
  EXPECT_FALSE(Has("ran"));
}

TEST_F(SlurmScripts, NeedSbatchAndAValidTime) {
  EXPECT_THAT(HostAlone(RunToy({"--executor", "slurm"})), ExitsWith(2, "needs sbatch"));
  EXPECT_THAT(HostAlone(RunToy({"--executor", "slurm", "--set", "slurm.time=4h"})),
              ExitsWith(2, "slurm.time must be like"));
  EXPECT_FALSE(Has("out"));
}

TEST_F(SlurmScripts, LeaveOutWhatIsQueuedAndRefuseWhatCannotFit) {
  dir.Write("sbatch", "#!/bin/sh\necho 7\n");
  dir.Write("squeue", "#!/bin/sh\nprintf '7 0\\n7 3\\n8 1\\n9 N/A\\n'\n");
  ASSERT_THAT(Shell("chmod +x sbatch squeue"), Succeeds());
  const Words submit = RunToy({"--executor", "slurm", "--no-report", "--set", "slurm.memory=1G"});
  EXPECT_THAT(HostAlone(submit + Words{"--set", "megabytes=1025"}), ExitsWith(2, "does not fit"));
  ASSERT_THAT(HostAlone(submit + Words{"--set", "megabytes=1024"}), Succeeds());
  EXPECT_THAT(Lines(HostAlone(submit + Words{"--print-only"}).out),
              AllOf(IsSupersetOf({"  0) set -- gelu 1 ;;", "  1) set -- relu 2 ;;"}),
                    Contains(HasSubstr("set --")).Times(2)));
}

TEST_F(SlurmScripts, SeeTheWholeQueueOrSubmitNothing) {
  dir.Write("sbatch", "#!/bin/sh\necho \"$@\" >>submitted\necho '7;far'\n");
  dir.Write("squeue",
            "#!/bin/sh\necho \"$@ $SQUEUE_STATES\" >asked\nprintf 'CLUSTER: far\\n7 0\\n'\n");
  dir.Write("far.toml", "extends = 'toy.toml'\nslurm.options = ['--clusters=far']\n");
  const std::string submit =
      "chmod +x sbatch squeue; PATH=$PWD:$PATH SQUEUE_STATES=R uelu-host run far.toml --executor "
      "slurm --set slurm.array_size=9";
  ASSERT_THAT(Shell(submit + " --no-report"), Succeeds());
  ASSERT_THAT(Shell(submit + " --seeds 1 --activations relu"), Succeeds());
  EXPECT_THAT(Read("asked"), AllOf(HasSubstr("--clusters=far --all"), EndsWith(" \n")));
  EXPECT_THAT(Lines(Read("submitted")),
              ElementsAre(HasSubstr("--array=0-3"), HasSubstr("--dependency=afterany:7")));

  dir.Write("squeue", "#!/bin/sh\necho 'Socket timed out' >&2\nexit 1\n");
  EXPECT_THAT(Shell(submit), ExitsWith(1, "might be submitted twice"));
  EXPECT_THAT(Lines(Read("submitted")), SizeIs(2));
}

TEST_F(SlurmScripts, ThrottleAndGiveTheReportAPlaceToRun) {
  const Words print = RunToy({"--executor", "slurm", "--print-only", "--set", "slurm.partition=gpu",
                              "--set", "slurm.gpus=2", "--set", "slurm.max_running=3"});
  const auto report = [](const auto& options) {
    return Contains(AllOf(HasSubstr("uelu-report"), options));
  };
  EXPECT_THAT(Lines(HostAlone(print).out),
              AllOf(Contains(HasSubstr("--array=0-3%3")), report(HasSubstr("--gres=gpu:1"))));
  EXPECT_THAT(Lines(HostAlone(print + Words{"--set", "slurm.report_partition=cpu"}).out),
              report(AllOf(HasSubstr("--partition=cpu"), Not(HasSubstr("gpu")))));
}

TEST_F(SlurmScripts, ExplainALimitOnQueuedJobs) {
  dir.Write("sbatch", "#!/bin/sh\necho 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2\nexit 1\n");
  ASSERT_THAT(Shell("chmod +x sbatch"), Succeeds());
  EXPECT_THAT(HostAlone(RunToy({"--executor", "slurm"})),
              ExitsWith(1, "Set slurm.array_size below"));
}

TEST_F(SlurmScripts, StopRequeueingATaskThatGetsNoFurther) {
  dir.Write("sbatch", "#!/bin/sh\necho 7\n");
  dir.Write("scontrol", "#!/bin/sh\n[ $1 != requeue ] || echo $2 >>requeued\n");
  ASSERT_THAT(Shell("chmod +x sbatch scontrol"), Succeeds());
  ASSERT_THAT(
      HostAlone(RunToy({"--executor", "slurm", "--no-report", "--set", "accident=timeout"})),
      Succeeds());
  const std::string task =
      "PATH=$PWD:$PATH SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=0 sh out/slurm/7.sh";
  for (int attempt = 0; attempt < 3; ++attempt) Shell(task);
  EXPECT_THAT(Shell(task), ExitsWith(1, "got no further in 3 attempts"));
  EXPECT_THAT(Lines(Read("requeued")), SizeIs(3));
}

class RealSlurm : public ToyTest {
 protected:
  void SetUp() override {
    if (std::getenv("UELU_TEST_SLURM") == nullptr) GTEST_SKIP() << "run it in with-slurm.sh";
  }

  static bool QueueEmpties() {
    return Eventually([] { return OrThrow(RunProgram({"squeue", {"--noheader"}})).out.empty(); });
  }

  static std::string IdOf(const std::string& line) { return line.substr(0, line.find(' ')); }
};

TEST_F(RealSlurm, ARequeuedAndATimedOutTaskGiveTheMetricsOfALocalStudy) {
  const std::string root = "it's \"100%j\" $(touch pwned) `x`";
  dir.Write("cluster.toml", R"(extends = "toy.toml"
slurm = { partition = "test", time = "30", memory = "100M" }
[activations."my 'own' $z"]
formula = 'z * tanh(z)'
)");
  const Words run = {"run",           "cluster.toml", "--threads",  "1",
                     "--activations", "relu",         "my 'own' $z"};
  const Words on_slurm =
      run + Words{"--executor", "slurm", "--output-root", root, "--set", "gate=gate"};
  const ProgramOutput submitted = Host(on_slurm);
  ASSERT_THAT(submitted, Succeeds());
  const Words jobs = Lines(submitted.out);
  ASSERT_THAT(jobs,
              ElementsAre(EndsWith("uelu-first"), EndsWith("uelu-first"), EndsWith("uelu-report")));

  ASSERT_TRUE(Eventually([&] {
    return Has(root + "/first/runs/relu/seed-1/resume-toy") &&
           Has(root + "/first/runs/relu/seed-2/resume-toy");
  }));
  ASSERT_THAT(*RunProgram({"scontrol", {"requeue", IdOf(jobs[0]) + "_0"}}), Succeeds());
  ASSERT_THAT(*RunProgram({"scancel", {"--batch", "--signal=USR1", IdOf(jobs[0]) + "_2"}}),
              Succeeds());
  ASSERT_TRUE(Eventually([&] {
    const std::string logs = root + "/slurm/" + IdOf(jobs[0]);
    return absl::StrContains(Read(logs + "_0.log"), "stopped") &&
           absl::StrContains(Read(logs + "_2.log"), "stopped");
  }));
  dir.Write("gate", "");
  ASSERT_TRUE(QueueEmpties());

  EXPECT_THAT(Lines(Read("journal")),
              AllOf(SizeIs(6), IsSupersetOf({"relu 1 from 5", "relu 2 from 5"})));
  ASSERT_THAT(Host(run), Succeeds());
  EXPECT_EQ(Metrics(root), Metrics("out"));
  EXPECT_EQ(Read(root + "/tally.csv"), Read("out/tally.csv"));
  EXPECT_FALSE(Has(root + "/slurm/pwned"));
  EXPECT_EQ(Host(on_slurm + Words{"--no-report"}).out, "");
}

TEST_F(RealSlurm, ARequeuedGptGivesTheWeightsOfALocalOne) {
  host = BuildDir() / "bin/uelu-host";
  dir.Write("often.toml", "extends = 'smoke.toml'\ncheckpoint_seconds = 0.1\n");
  const Words run = {"run",           "often.toml",     "--experiments", "gpt",
                     "--activations", "tuelu",          "--threads",     "1",
                     "--set",         "max_iters=3000", "--set",         "eval_interval=1000",
                     "--no-report"};
  const ProgramOutput submitted = Host(run + Words{"--executor", "slurm"});
  ASSERT_THAT(submitted, Succeeds());
  const std::string folder = "/tiny_gpt_text/runs/tuelu/seed-1/";
  ASSERT_TRUE(
      Eventually([&] { return Has("smoke_outputs" + folder + "resume-latest.safetensors"); }));
  ASSERT_THAT(*RunProgram({"scontrol", {"requeue", IdOf(submitted.out) + "_0"}}), Succeeds());
  ASSERT_THAT(Host(run + Words{"--output-root", "local"}), Succeeds());
  ASSERT_TRUE(QueueEmpties());

  EXPECT_THAT(Read("smoke_outputs" + folder + "run.json"), HasSubstr("\"attempts\": 2"));
  EXPECT_EQ(Metrics("smoke_outputs"), Metrics("local"));
  EXPECT_EQ(Files("smoke_outputs" + folder), Files("local" + folder));
}

TEST_F(RealSlurm, TunesAndTestsRoundAfterRoundWithNobodyPresent) {
  host = BuildDir() / "bin/uelu-host";
  const std::string root = "it's \"100%j\" $(touch pwned)";
  dir.Write("bowl.toml", BowlProtocol() + "[slurm]\noptions = [\"--comment=it's\"]\n");
  const Words run = {"run",    "bowl.toml",  "--threads",   "1", "--activations", "gelu", "twin",
                     "--tune", "lr=1.0,2.0", "--max-seeds", "5"};
  ASSERT_THAT(Host(run + Words{"--output-root", "local"}), Succeeds());
  ASSERT_TRUE(Has("local/bowl/runs/twin/seed-5"));  // so there are at least three rounds

  const ProgramOutput submitted = Host(run + Words{"--executor", "slurm", "--output-root", root});
  ASSERT_THAT(submitted, Succeeds());
  EXPECT_THAT(Lines(submitted.out).back(), EndsWith("uelu-next-round"));
  dir.Write("bowl.toml", "this is no longer a protocol");
  ASSERT_TRUE(Eventually([&] { return Has(root + "/bowl/runs/twin/seed-5"); }));
  ASSERT_TRUE(QueueEmpties());
  EXPECT_EQ(Metrics(root), Metrics("local"));
  EXPECT_EQ(Read(root + "/comparisons.csv"), Read("local/comparisons.csv"));
  EXPECT_EQ(Read(root + "/bowl/tuning.csv"), Read("local/bowl/tuning.csv"));
}

TEST_F(RealSlurm, RacesAndConfirmsASearchAsThisMachineWould) {
  host = BuildDir() / "bin/uelu-host";
  dir.Write("search.toml", PlantedProtocol("settings = { input_gain = 1, is_fragile = true }\n"));
  dir.Write("ideas.txt", absl::StrCat("crash = z * atan(z)\nz * tanh(z)\nmine = ", kPlanted));
  const Words search = {"search",        "search.toml", "--formulas", "ideas.txt",
                        "--activations", "gelu",        "--seeds",    "1-3"};
  ASSERT_THAT(Host(search + Words{"--output-root", "local"}), Succeeds());
  ASSERT_THAT(Host(search + Words{"--executor", "slurm"}), Succeeds());
  for (const char* stage : {"race/round-3", "race/round-5", "runs"})
    ASSERT_TRUE(Eventually([&] { return Has(std::string("out/planted/") + stage); })) << stage;
  ASSERT_TRUE(QueueEmpties());
  EXPECT_EQ(Metrics("out"), Metrics("local"));
  EXPECT_EQ(Read("out/comparisons.csv"), Read("local/comparisons.csv"));
  EXPECT_THAT(Column("out/comparisons.csv", "activation"), ElementsAre("mine"));
}

TEST_F(RealSlurm, ReportsAfterAFailedTaskAndPassesOnARefusal) {
  const std::string root = "back\\slash %j";
  const Words run = RunToy({"--executor", "slurm", "--activations", "relu", "--set",
                            "accident=crash", "--output-root", root});
  EXPECT_THAT(Host(run + Words{"--set", "slurm.partition=absent"}),
              ExitsWith(1, "invalid partition"));
  ASSERT_THAT(Host(run), Succeeds());
  ASSERT_TRUE(QueueEmpties());
  EXPECT_THAT(Read(root + "/tally.csv"), StartsWith("first,relu,1,none\nfirst,relu,2,0."));
  EXPECT_THAT(Read(root + "/slurm/all.log"), HasSubstr("SIGSEGV"));
}

}  // namespace
}  // namespace uelu::testing
