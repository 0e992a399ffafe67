// The UeluHost that a worker gives its plugin.
#ifndef UELU_HOST_WORKER_PLUGIN_HOST_HPP_
#define UELU_HOST_WORKER_PLUGIN_HOST_HPP_

#include <uelu/abi.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/worker/channel.hpp"
#include "uelu/results.hpp"

namespace uelu::host {

class PluginHost {
 public:
  // Confirms the call to the host, and sends standard output and error to the call's log.
  PluginHost(const Channel& channel, const Call& call);
  PluginHost(const PluginHost&) = delete;
  PluginHost& operator=(const PluginHost&) = delete;

  const UeluHost* abi() const { return &abi_; }
  Reply& reply() { return reply_; }
  // The role that the library has given each activation that is not for the MLP.
  const std::map<std::string, std::string>& assigned_roles() const { return assigned_roles_; }
  // Offers the reporters' extensions for that request, which must outlive the plugin's call.
  void OfferExtensionsOf(const ReportRequest& request) { report_ = &request; }

  // Sends the reply. Then it ends the process, without running the plugin's destructors, unless the
  // process is to take another run.
  void Finish(std::int32_t outcome);
  [[noreturn]] void Fail(std::string error, std::int32_t outcome = UELU_FAILED);

 private:
  struct TableSize {
    std::size_t rows = 0;
    std::set<std::string> columns;
  };

  // Calls `kMember`, and fails the call if it throws: no exception may cross the ABI.
  template <auto kMember, typename... Arguments>
  static void Forward(void* context, Arguments... arguments) noexcept;

  void RequireOwnFolder();
  bool ShouldStop();
  void Error(const char* message);
  void Notice(const char* message);
  void Print(const char* text);
  void Advance(const char* task, const char* unit, std::int64_t done, std::int64_t total,
               double loss);
  void DescribeDataset(const UeluDataset* dataset);
  void ReplaceSetting(const UeluValue* value);
  void RecordRow(const char* table, const char* const* columns, const double* values,
                 std::uint64_t count);
  void RequireRoomFor(const std::string& table, const Row& row);
  void RecordFact(const char* name, const char* value);
  void AssignRole(const char* activation, const char* role);
  const void* GetExtension(std::string_view name);

  const Channel& channel_;
  const Call& call_;
  std::map<std::string, TableSize> tables_;
  std::size_t cells_ = 0;  // in all the tables, counting empty cells too
  std::vector<const char*> identity_names_;
  std::vector<const char*> identity_texts_;
  UeluTrial trial_{};
  std::map<std::string, std::string> assigned_roles_;
  const ReportRequest* report_ = nullptr;
  Loan extensions_;
  UeluHost abi_;
  Reply reply_;
  double progress_sent_at_ = 0;
};

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_PLUGIN_HOST_HPP_
