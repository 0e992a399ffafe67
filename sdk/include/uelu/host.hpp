// The host, as a plugin sees it, and the exceptions that end a call.
#ifndef UELU_HOST_HPP_
#define UELU_HOST_HPP_

#include <cstdint>
#include <limits>
#include <map>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"
#include "formula.hpp"
#include "setting.hpp"

namespace uelu {

// A plugin throws these to end a call with UELU_BAD_INPUT, UELU_DIVERGED or UELU_INTERRUPTED. Any
// other exception gives UELU_FAILED.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

struct Dataset {
  std::string fingerprint;
  std::string description;
  std::uint32_t flags = 0;  // UELU_DATASET_*
  std::string title{};

  const UeluDataset* Lend(Loan& loan) const {
    return loan.Own(UeluDataset{sizeof(UeluDataset), flags, fingerprint.c_str(),
                                description.c_str(), title.c_str()});
  }
  static Dataset Copy(const UeluDataset* lent) {
    const auto d = detail::ReadStruct(lent, "a dataset");
    return {detail::Text(d.fingerprint), detail::Text(d.description), d.flags,
            detail::Text(d.title)};
  }
};

// Columns and their values.
using Row = std::vector<std::pair<std::string, double>>;

// abi/host.h and abi/ext/ have the contract of each call.
class Host {
 public:
  explicit Host(const UeluHost* host) : host_(host) {
    if (host->size >= sizeof(UeluHost)) return;
    throw BadInput(
        "the plugin was built for a later release of uelu than this one; use that release, or "
        "build the plugin again against this one");
  }

  void Notice(const std::string& message) const { host_->notice(host_->context, message.c_str()); }
  void Print(const std::string& text) const { host_->print(host_->context, text.c_str()); }
  void Progress(const std::string& task, const char* unit, std::int64_t done, std::int64_t total,
                double loss = std::numeric_limits<double>::quiet_NaN()) const {
    host_->progress(host_->context, task.c_str(), unit, done, total, loss);
  }
  bool ShouldStop() const { return host_->should_stop(host_->context) != 0; }

  // UELU_EXPERIMENT calls this with what `prepare` returns.
  void DescribeDataset(const Dataset& dataset) const {
    Loan loan;
    host_->describe_dataset(host_->context, dataset.Lend(loan));
  }
  void ReplaceSetting(const Value& value) const {
    Loan loan;
    host_->replace_setting(host_->context, value.Lend(loan));
  }

  void RecordRow(const std::string& table, const Row& row) const {
    std::vector<const char*> columns;
    std::vector<double> values;
    for (const auto& [column, value] : row) {
      columns.push_back(column.c_str());
      values.push_back(value);
    }
    host_->record_row(host_->context, table.c_str(), columns.data(), values.data(), row.size());
  }
  void RecordFact(const std::string& name, const std::string& value) const {
    host_->record_fact(host_->context, name.c_str(), value.c_str());
  }

  // In `run`: lets the host use this process for further runs. See abi/ext/reuse.h.
  void AllowProcessReuse() const {
    if (const auto* reuse = Extension<UeluReuse>(UELU_EXT_REUSE)) reuse->allow(host_->context);
  }

  // In `run`: everything that decides the run's result, as names and values. It is empty if the
  // host lacks the extension. See abi/ext/trial.h.
  std::map<std::string, std::string> TrialIdentity() const {
    std::map<std::string, std::string> identity;
    if (const auto* trial = Extension<UeluTrial>(UELU_EXT_TRIAL)) {
      for (std::uint64_t i = 0; i < trial->count; ++i) identity[trial->names[i]] = trial->texts[i];
    }
    return identity;
  }

  // In `run` and `evaluate`: the arm's formulas besides the MLP's. Request::roles has them too.
  std::vector<RoleFormula> RoleFormulas() const {
    const auto* roles = Extension<UeluRoles>(UELU_EXT_ROLES);
    return roles == nullptr ? std::vector<RoleFormula>()
                            : RoleFormula::CopyAll(roles->formulas, roles->formula_count);
  }

  // UELU_ACTIVATION calls this. It throws if the host knows nothing of roles, since that host would
  // put the formula in the MLPs.
  void AssignRole(const std::string& activation, const std::string& role) const {
    const auto* roles = Extension<UeluRoles>(UELU_EXT_ROLES);
    if (roles == nullptr)
      throw BadInput("\"" + activation + "\" has the role " + role +
                     ", which needs a later release of uelu");
    roles->assign(host_->context, activation.c_str(), role.c_str());
  }

 private:
  template <typename Struct>
  const Struct* Extension(const char* name) const {
    return static_cast<const Struct*>(host_->get_extension(host_->context, name));
  }

  const UeluHost* host_;
};

namespace detail {

// Runs `call`, and turns what it throws into an error and an outcome.
template <typename Call>
std::int32_t Guarded(const UeluHost* host, const Call& call) noexcept {
  const auto fail = [host](std::int32_t outcome, const char* message) {
    host->error(host->context, message);
    return outcome;
  };
  try {
    call();
    return UELU_DONE;
  } catch (const Interrupted&) {
    return UELU_INTERRUPTED;
  } catch (const BadInput& error) {
    return fail(UELU_BAD_INPUT, error.what());
  } catch (const Diverged& error) {
    return fail(UELU_DIVERGED, error.what());
  } catch (const std::bad_alloc&) {
    return fail(UELU_FAILED, "out of memory");
  } catch (const std::exception& error) {
    return fail(UELU_FAILED, error.what());
  } catch (...) {
    return fail(UELU_FAILED, "the plugin threw something that is not a std::exception");
  }
}

}  // namespace detail
}  // namespace uelu

#endif  // UELU_HOST_HPP_
