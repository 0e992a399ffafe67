// The host loads any plugin of its ABI, and survives any other file.
#include <uelu/abi.h>

#include <cstdlib>
#include <string_view>

#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// The ABI's names, which plugins have compiled in. C cannot assert them, so layout.c does not.
constexpr bool Is(std::string_view macro, std::string_view text) { return macro == text; }
static_assert(Is(UELU_ENTRY_NAME, "uelu_plugin"));
static_assert(Is(UELU_EXT_REUSE, "uelu.reuse/1") && Is(UELU_EXT_TRIAL, "uelu.trial/1"));
static_assert(Is(UELU_TABLE_CURVE, "curve"));
static_assert(Is(UELU_TABLE_FINAL, "final"));
static_assert(Is(UELU_TABLE_PARAMETERS, "parameters"));
static_assert(Is(UELU_TABLE_REGIONS, "regions"));
static_assert(Is(UELU_TABLE_HISTOGRAM, "histogram"));
static_assert(Is(UELU_TABLE_DIAGNOSTICS, "diagnostics"));
static_assert(Is(UELU_TABLE_GRADIENTS, "gradients"));
static_assert(Is(UELU_TABLE_SHAPES, "shapes"));
static_assert(Is(UELU_FACT_PARAMETERS, "parameters"));
static_assert(Is(UELU_FACT_STEP_SECONDS, "step_seconds"));
static_assert(Is(UELU_FACT_STEP_FLOPS, "step_flops"));
static_assert(Is(UELU_FACT_LAST_STEP, "last_step"));
static_assert(Is(UELU_FACT_ENDED_EARLY, "ended_early"));
static_assert(Is(UELU_FACT_LIBRARY, "library_sha256"));
static_assert(Is(UELU_FACT_CODE_FILES, "code_files"));
static_assert(Is(UELU_FACT_INPUT_FILES, "input_files"));
static_assert(Is(UELU_FACT_CREATED_FILES, "created_files"));

class Abi : public ToyTest {
 protected:
  static std::string Built(const std::string& name) { return BuildDir() / "tests/abi" / name; }

  // Runs the experiment "point" and the reporter "values", which plain_c.c and wrapped.cpp both
  // have.
  std::string Values(const Words& libraries, const Words& activations,
                     const std::string& variant = "") const {
    dir.Write("point.toml", "seeds = [1, 3]\n[experiments.point]\n[reporters.values]\n");
    Words arguments = Words{"run", "point.toml", "--activations"} + activations;
    for (const std::string& library : libraries)
      arguments = arguments + Words{"--plugin-dir", library};
    const ProgramOutput output = HostWith(variant, arguments);
    EXPECT_THAT(output, Succeeds());
    return output.out;
  }

  // The C plugins beside this file take the form that `variant` names.
  ProgramOutput HostWith(const std::string& variant, const Words& arguments) const {
    Invocation invocation = HostInvocation(arguments);
    invocation.environment["VARIANT"] = variant;
    return OrThrow(RunProgram(invocation));
  }

  void ExpectRefused(const std::string& file, const std::string& cause,
                     const std::string& fault = "") const {
    SCOPED_TRACE(file + " " + fault);
    EXPECT_THAT(HostWith(fault, {"validate", file}),
                AllOf(ExitsWith(2, file), ExitsWith(2, cause)));
    EXPECT_THAT(HostWith(fault, RunToy({"--plugin-dir", file})),
                AllOf(ExitsWith(0, file), ExitsWith(0, cause), ExitsWith(0, "4 of 4 runs done")));
  }
};

TEST_F(Abi, RunsAnActivationAnExperimentAndAReporterInPlainC) {
  EXPECT_EQ(Values({Built("plain_c.so")}, {"softsign"}), "Softsign 0.500000\nSoftsign 0.750000\n");
}

TEST_F(Abi, RunsAPluginWhoseStructsAreLongerOrShorter) {
  const Words libraries = {Built("plain_c.so"), Built("resized.so")};
  constexpr const char* kGain = "Gain 2.000000\nGain 6.000000\n";
  EXPECT_EQ(Values(libraries, {"gain"}), kGain);
  std::filesystem::remove_all(dir / "study_outputs");
  EXPECT_EQ(Values(libraries, {"gain"}, "shorter"), kGain);
}

TEST_F(Abi, RunsAPluginOfAnotherCompiler) {
  const char* compiler = std::getenv("UELU_TEST_COMPILER");
  if (compiler == nullptr) GTEST_SKIP() << "UELU_TEST_COMPILER does not name one";
  ASSERT_THAT(*RunProgram({compiler,
                           {"-std=c++20", "-shared", "-fPIC", "-I", SourceDir() / "sdk/include",
                            SourceDir() / "tests/sdk/abi/wrapped.cpp", "-o", dir / "other.so"}}),
              Succeeds());
  EXPECT_EQ(Values({"other.so"}, {"ramp"}), "Ramp 0.750000\nRamp 1.750000\n");
  // The two compilers declare the parameters in different orders, which must not change the hash.
  const std::string ours = Host({"validate", Built("wrapped.so")}).out;
  EXPECT_THAT(Host({"validate", "other.so"}).out, HasSubstr(ours.substr(ours.find("  hash"))));
}

TEST_F(Abi, NamesAFileThatIsNoPluginAndCarriesOn) {
  const std::string whole = Read(Built("plain_c.so"));
  std::string foreign = whole;
  foreign[18] = 43;  // e_machine: SPARC
  ExpectRefused(dir.Write("half.so", whole.substr(0, whole.size() / 2)), "truncated");
  ExpectRefused(dir.Write("text.so", "<html>"), "not a Linux shared library");
  ExpectRefused(dir.Write("foreign.so", foreign), "another kind of processor");
  ExpectRefused(Built("no_entry.so"), "does not export the symbol uelu_plugin");
}

TEST_F(Abi, NamesAFaultyPluginAndCarriesOn) {
  ASSERT_THAT(Host({"validate", Built("faulty.so")}), Succeeds());
  for (const auto& [fault, cause] : {std::pair{"newer", "built for ABI version 2"},
                                     {"initialiser", "SIGABRT"},
                                     {"refusal", "no licence"},
                                     {"cycle", "node 1 of the formula"},
                                     {"operation", "999"},
                                     {"output", "output"},
                                     {"null", "formula"},
                                     {"short", "an activation"},
                                     {"name", "cannot be a name"},
                                     {"twice", "\"faulty\" is declared twice"}}) {
    ExpectRefused(Built("faulty.so"), cause, fault);
  }
}

TEST_F(Abi, ValidateFindsAFormulaThatIsNotFinite) {
  const ProgramOutput output = HostWith("nan", {"validate", Built("faulty.so")});
  EXPECT_THAT(output, ExitsWith(2, "\"faulty\" would spoil training"));
  EXPECT_THAT(output.out, AllOf(HasSubstr("log(z)"), HasSubstr("error")));
}

}  // namespace
}  // namespace uelu::testing
