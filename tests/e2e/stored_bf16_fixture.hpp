// A copy of format-1-bf16 in the folder `old`. Its experiment `rounded` is in an earlier release's
// bf16, and `exact` is in float32. Both have gelu and swiglu, whose second seed is unfinished.
#ifndef UELU_TESTS_E2E_STORED_BF16_FIXTURE_HPP_
#define UELU_TESTS_E2E_STORED_BF16_FIXTURE_HPP_

#include <nlohmann/json.hpp>

#include "host/store/record.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {

struct StoredBf16Test : HostTest {
  StoredBf16Test() {
    std::filesystem::copy(SourceDir() / "tests/e2e/format-1-bf16", dir / "old",
                          std::filesystem::copy_options::recursive);
  }

  static Words RunStored(const std::string& root, const Words& more) {
    return Words{"run", "old/protocol.toml", "--offline", "--no-report", "--threads",
                 "1",   "--output-root",     root} +
           more;
  }

  host::RunRecord Record(const std::string& run_dir) const {
    return OrThrow(host::ReadRunRecord(dir / run_dir / "run.json"));
  }

  double ScoredLoss(const std::string& experiment, const std::string& checkpoint,
                    const Words& more = {}) const {
    const ProgramOutput output =
        Host(Words{"eval", "old/protocol.toml", "--offline", "--experiments", experiment,
                   "--activations", "swiglu", "--checkpoint", checkpoint} +
             more);
    EXPECT_THAT(output, ::testing::AllOf(Succeeds(), ::testing::Not(ExitsWith(0, "warning"))));
    return nlohmann::json::parse(output.out)["test_loss"];
  }
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_STORED_BF16_FIXTURE_HPP_
