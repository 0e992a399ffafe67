// A host that keeps what a plugin tells it, for tests that call plugins directly.
#ifndef UELU_TESTS_SUPPORT_RECORDING_HOST_HPP_
#define UELU_TESTS_SUPPORT_RECORDING_HOST_HPP_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <uelu/formula.hpp>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::testing {

struct RecordingHost {
  RecordingHost();
  RecordingHost(const RecordingHost&) = delete;
  RecordingHost& operator=(const RecordingHost&) = delete;

  Host host() const { return Host(&abi); }

  UeluHost abi{};
  std::function<bool()> should_stop = [] { return false; };
  std::map<std::string, std::string> identity;  // of the trial, for the plugin to read
  std::function<const void*(const char*)> other_extensions = [](const char*) { return nullptr; };

  std::vector<RoleFormula> roles;  // of the arm, for the plugin to read

  std::string error;
  std::vector<std::string> notices;
  std::string printed;
  std::map<std::string, std::int64_t> progress;  // by task
  Dataset dataset;
  Settings replaced;
  std::map<std::string, Table> tables;
  std::map<std::string, std::string> facts;
  bool reuse_allowed = false;
  std::map<std::string, std::string> assigned_roles;  // by activation

 private:
  const UeluTrial* LendIdentity();
  const UeluRoles* LendRoles();

  Loan loan_;
};

// The descriptor of a library, which stays loaded.
const UeluPlugin& LoadPlugin(const std::filesystem::path& library);
const UeluPlugin& LoadPlugin(const std::filesystem::path& library, RecordingHost& host);

// Every shipped activation, as its library declares it, whatever its role.
const std::map<std::string, Activation>& ShippedActivations();

// The descriptor of lib/uelu/<name>.so in the build tree.
const UeluPlugin& LoadShippedPlugin(const std::string& name);

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_RECORDING_HOST_HPP_
