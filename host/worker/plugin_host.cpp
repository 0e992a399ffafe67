#include "host/worker/plugin_host.hpp"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "host/terminal/meter.hpp"
#include "host/terminal/signals.hpp"

namespace uelu::host {
namespace {

using detail::Text;

constexpr double kSecondsBetweenProgress = 0.1;
constexpr std::size_t kLongestMessage = 1 << 14;
constexpr std::size_t kMostTables = 1000;
constexpr std::size_t kMostColumns = 1000;
constexpr std::size_t kMostCells = 50'000'000;  // in all the tables of one call

std::string Bounded(const char* message) {
  std::string text = Text(message);
  if (text.size() > kLongestMessage) text.replace(kLongestMessage, text.size(), "…");
  return text;
}

bool RedirectOutput(const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return false;
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  close(file);
  return true;
}

}  // namespace

template <auto kMember, typename... Arguments>
void PluginHost::Forward(void* context, Arguments... arguments) noexcept {
  auto* self = static_cast<PluginHost*>(context);
  try {
    (self->*kMember)(arguments...);
  } catch (const std::exception& error) {
    self->Fail(absl::StrCat("the plugin made a malformed call to the host: ", error.what()));
  }
}

PluginHost::PluginHost(const Channel& channel, const Call& call)
    : channel_(channel),
      call_(call),
      abi_{.size = sizeof(UeluHost),
           .abi_version = UELU_ABI_VERSION,
           .context = this,
           .error = Forward<&PluginHost::Error>,
           .notice = Forward<&PluginHost::Notice>,
           .print = Forward<&PluginHost::Print>,
           .progress = Forward<&PluginHost::Advance>,
           .should_stop = [](void* self) -> std::int32_t {
             return static_cast<PluginHost*>(self)->ShouldStop() ? 1 : 0;
           },
           .describe_dataset = Forward<&PluginHost::DescribeDataset>,
           .replace_setting = Forward<&PluginHost::ReplaceSetting>,
           .record_row = Forward<&PluginHost::RecordRow>,
           .record_fact = Forward<&PluginHost::RecordFact>,
           .get_extension =
               [](void* self, const char* name) {
                 return static_cast<PluginHost*>(self)->GetExtension(Text(name));
               }} {
  for (const auto& [name, text] : call.identity) {
    identity_names_.push_back(name.c_str());
    identity_texts_.push_back(text.c_str());
  }
  trial_ = {identity_names_.data(), identity_texts_.data(), call.identity.size()};
  channel_.Send(Message{});
  if (!call.log.empty() && !RedirectOutput(call.log))
    Fail(absl::StrCat("cannot write ", call.log, ": ", std::strerror(errno)));
}

const void* PluginHost::GetExtension(std::string_view name) {
  static constexpr UeluReuse kReuse{
      [](void* self) { static_cast<PluginHost*>(self)->reply_.reusable = true; }};
  if (name == UELU_EXT_ROLES) {
    const std::vector<RoleFormula>& roles = call_.request.roles;
    return extensions_.Own(UeluRoles{Forward<&PluginHost::AssignRole>,
                                     RoleFormula::LendAll(roles, extensions_), roles.size()});
  }
  if (report_ != nullptr) return report_->LendExtension(name, extensions_);
  if (call_.kind != CallKind::kRun) return nullptr;
  if (name == UELU_EXT_REUSE) return &kReuse;
  if (name == UELU_EXT_TRIAL) return &trial_;
  return nullptr;
}

void PluginHost::Finish(std::int32_t outcome) {
  reply_.outcome = outcome;
  if (outcome != UELU_DONE && outcome != UELU_INTERRUPTED && reply_.error.empty()) {
    reply_.error = absl::StrCat("the plugin gave the outcome ", outcome, ", and no reason");
  }
  std::cout.flush();
  std::fflush(nullptr);
  reply_.reusable = reply_.reusable && (outcome == UELU_DONE || outcome == UELU_DIVERGED);
  if (reply_.reusable) RedirectOutput("/dev/null");  // the run's folder is about to be unlocked
  channel_.Send(Message{.reply = reply_});
  if (!reply_.reusable) _exit(0);
}

void PluginHost::Fail(std::string error, std::int32_t outcome) {
  reply_ = {.error = std::move(error)};
  Finish(outcome);
  std::abort();  // Finish does not return from a failure
}

// The host checks the lock too, but the host may be suspended while its worker goes on.
void PluginHost::RequireOwnFolder() {
  if (call_.lock_file.empty() || access(call_.lock_file.c_str(), F_OK) == 0) return;
  if (errno == ENOENT || errno == ESTALE || errno == ENOTDIR) Fail("its lock has gone");
}

bool PluginHost::ShouldStop() {
  RequireOwnFolder();
  return StopSignal() != 0;
}

void PluginHost::Error(const char* message) { reply_.error = Bounded(message); }
void PluginHost::Notice(const char* message) { channel_.Send(Message{.notice = Bounded(message)}); }
void PluginHost::Print(const char* text) { channel_.Send(Message{.printed = Text(text)}); }

void PluginHost::Advance(const char* task, const char* unit, std::int64_t done, std::int64_t total,
                         double loss) {
  const double now = Now();
  if (now - progress_sent_at_ < kSecondsBetweenProgress && done != total) return;
  progress_sent_at_ = now;
  RequireOwnFolder();
  channel_.Send(Message{.progress = Progress{Text(task), Text(unit), done, total, loss}});
}

void PluginHost::AssignRole(const char* activation, const char* role) {
  assigned_roles_[Text(activation)] = Text(role);
}

void PluginHost::DescribeDataset(const UeluDataset* dataset) {
  reply_.dataset = Dataset::Copy(dataset);
}

void PluginHost::ReplaceSetting(const UeluValue* value) { reply_.replaced.Set(Value::Copy(value)); }

void PluginHost::RecordRow(const char* table, const char* const* columns, const double* values,
                           std::uint64_t count) {
  detail::RequireItems(values, count);
  Row row;
  for (std::string& column : detail::CopyTexts(columns, count)) {
    row.emplace_back(std::move(column), values[row.size()]);
  }
  RequireRoomFor(Text(table), row);
  channel_.Send(Message{.row = std::pair(Text(table), std::move(row))});
}

void PluginHost::RequireRoomFor(const std::string& table, const Row& row) {
  TableSize& size = tables_[table];
  if (tables_.size() > kMostTables)
    Fail(absl::StrCat("the plugin recorded more tables than the limit of ", kMostTables));
  cells_ -= size.rows * size.columns.size();
  for (const auto& [column, value] : row) {
    size.columns.insert(column);
    if (size.columns.size() <= kMostColumns) continue;
    Fail(absl::StrCat("the table \"", table, "\" has more columns than the limit of ", kMostColumns,
                      ", the last being \"", column.substr(0, 100),
                      "\"; give a metric the same name in every row"));
  }
  cells_ += ++size.rows * size.columns.size();
  if (cells_ > kMostCells)
    Fail(absl::StrCat("the plugin recorded more values than the limit of ", kMostCells));
}

void PluginHost::RecordFact(const char* name, const char* value) {
  if (Text(name) == "dataset_fingerprint" && !call_.fingerprint.empty() &&
      Text(value) != call_.fingerprint) {
    Fail(
        "the data has changed since the study was planned; put it back, or start again with "
        "--force");
  }
  reply_.facts.Set(Value::Text(Text(name), Text(value)));
}

}  // namespace uelu::host
