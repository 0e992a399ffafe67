// Asking Python's libraries for the right answer.
#ifndef UELU_TESTS_SUPPORT_ORACLE_HPP_
#define UELU_TESTS_SUPPORT_ORACLE_HPP_

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {

// Runs tests/oracle/SCRIPT, and returns what it prints.
inline std::string AskOracle(const std::string& script, std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(), {"-B", SourceDir() / "tests/oracle" / script});
  Invocation python{OraclePython(), arguments};
  python.environment["HF_HUB_OFFLINE"] = "1";
  const ScratchDir cache;  // transformers copies a model's own code there
  python.environment["HF_MODULES_CACHE"] = cache.path();
  python.environment["CXX"] = std::filesystem::path(OraclePython()).replace_filename("c++");
  const ProgramOutput output = OrThrow(RunProgram(python, std::chrono::minutes(15)));
  if (!output.exit.ok()) throw std::runtime_error(script + " failed:\n" + output.err);
  return output.out;
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_ORACLE_HPP_
