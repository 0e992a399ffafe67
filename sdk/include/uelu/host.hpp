// The host, as a plugin sees it, and the exceptions that end a call.
#ifndef UELU_HOST_HPP_
#define UELU_HOST_HPP_

#include <cstdint>
#include <limits>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"
#include "setting.hpp"

namespace uelu {

// Thrown to end a call with the outcome of that name. Any other exception is UELU_FAILED.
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
    return loan.Keep(UeluDataset{sizeof(UeluDataset), flags, fingerprint.c_str(),
                                 description.c_str(), title.c_str()});
  }
  static Dataset Copy(const UeluDataset* lent) {
    const auto d = detail::Whole(lent, "a dataset");
    return {detail::Text(d.fingerprint), detail::Text(d.description), d.flags,
            detail::Text(d.title)};
  }
};

// Columns and their values.
using Row = std::vector<std::pair<std::string, double>>;

// abi/host.h has the contract of each call. An older host may lack one. The call then does nothing
// if it only informs the user, and throws if a result depends on it.
class Host {
 public:
  explicit Host(const UeluHost* host) : host_(detail::ZeroExtended(host)) {}

  void Notice(const std::string& message) const { Inform(host_.notice, message.c_str()); }
  void Print(const std::string& text) const { Require(host_.print, "print", text.c_str()); }
  void Progress(const std::string& task, const char* unit, std::int64_t done, std::int64_t total,
                double loss = std::numeric_limits<double>::quiet_NaN()) const {
    Inform(host_.progress, task.c_str(), unit, done, total, loss);
  }
  bool ShouldStop() const {
    return host_.should_stop != nullptr && host_.should_stop(host_.context) != 0;
  }

  // UELU_EXPERIMENT calls this with what `prepare` returns.
  void DescribeDataset(const Dataset& dataset) const {
    Loan loan;
    Require(host_.describe_dataset, "describe_dataset", dataset.Lend(loan));
  }
  void ReplaceSetting(const Value& value) const {
    Loan loan;
    Require(host_.replace_setting, "replace_setting", value.Lend(loan));
  }

  void RecordRow(const std::string& table, const Row& row) const {
    std::vector<const char*> columns;
    std::vector<double> values;
    for (const auto& [column, value] : row) {
      columns.push_back(column.c_str());
      values.push_back(value);
    }
    Require(host_.record_row, "record_row", table.c_str(), columns.data(), values.data(),
            row.size());
  }
  void RecordFact(const std::string& name, const std::string& value) const {
    Inform(host_.record_fact, name.c_str(), value.c_str());
  }

 private:
  template <typename Callback, typename... Arguments>
  void Inform(Callback callback, Arguments... arguments) const {
    if (callback != nullptr) callback(host_.context, arguments...);
  }

  template <typename Callback, typename... Arguments>
  void Require(Callback callback, const char* name, Arguments... arguments) const {
    if (callback == nullptr) {
      throw std::runtime_error(std::string("the plugin needs the call `") + name +
                               "`, which this host lacks; use a later release of uelu");
    }
    callback(host_.context, arguments...);
  }

  UeluHost host_;
};

namespace detail {

// Runs `call`, and turns what it throws into an error and an outcome.
template <typename Call>
std::int32_t Guarded(const UeluHost* host, const Call& call) noexcept {
  const auto fail = [known = ZeroExtended(host)](std::int32_t outcome, const char* message) {
    if (known.error != nullptr) known.error(known.context, message);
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
