// A user's folder with a script and its protocol.
#ifndef UELU_TESTS_E2E_SCRIPT_FIXTURE_HPP_
#define UELU_TESTS_E2E_SCRIPT_FIXTURE_HPP_

#include <string>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {

// "my work/mine.toml" has the experiment "mine", GELU, two seeds, and the output root "out".
struct ScriptTest : HostTest {
  // `command` is a TOML list without its brackets. `keys` follow it in the experiment's table.
  void WriteProtocol(const std::string& command,
                     const std::string& keys = "metric = 'loss'\nbetter = 'lower'\n") const {
    dir.Write("my work/mine.toml", R"(output_root = "out"
seeds = [1, 2]
reporters.paper.settings.figures = false
activations.gelu = {}
[experiments.mine]
plugin = "script"
command = [)" + command + "]\n" + keys);
  }

  static Words RunMine(const Words& more = {}) { return Words{"run", "my work/mine.toml"} + more; }
  ProgramOutput Run(const Words& more = {}) const { return Host(RunMine(more)); }
  Words Finals(const std::string& column) const {
    return Column("out/mine/final_metrics.csv", column);
  }
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_SCRIPT_FIXTURE_HPP_
