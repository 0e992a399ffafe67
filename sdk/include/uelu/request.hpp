// What the host asks of an experiment. abi/experiment.h has the meaning of each field.
#ifndef UELU_REQUEST_HPP_
#define UELU_REQUEST_HPP_

#include <cstdint>
#include <string>

#include "abi.h"
#include "detail/loan.hpp"
#include "formula.hpp"
#include "setting.hpp"

namespace uelu {

struct Request {
  Settings settings{};
  bool offline = true;
  bool dry_run = false;
  std::string data_dir{};
  std::string mirror{};
  std::string device = "cpu";
  std::int64_t threads = 1;
  std::int64_t batch_threads = 0;
  std::int64_t memory_bytes = 0;
  Formula formula{};
  std::int64_t seed = 0;
  std::string path{};
  double checkpoint_seconds = 60;
  std::vector<RoleFormula> roles{};  // besides the MLP's; see abi/ext/roles.h

  const UeluRequest* Lend(Loan& loan) const {
    const std::uint32_t flags =
        (offline ? UELU_REQUEST_OFFLINE : 0) | (dry_run ? UELU_REQUEST_DRY_RUN : 0);
    return loan.Own(UeluRequest{sizeof(UeluRequest), flags, loan.List(settings.values),
                                settings.values.size(), data_dir.c_str(), mirror.c_str(),
                                device.c_str(), threads, batch_threads, memory_bytes,
                                formula.nodes.empty() ? nullptr : formula.Lend(loan), seed,
                                path.c_str(), checkpoint_seconds});
  }
  static Request Copy(const UeluRequest* lent) {
    const auto r = detail::ReadStruct(lent, "a request");
    return {{detail::CopyList<Value>(r.settings, r.setting_count)},
            (r.flags & UELU_REQUEST_OFFLINE) != 0,
            (r.flags & UELU_REQUEST_DRY_RUN) != 0,
            detail::Text(r.data_dir),
            detail::Text(r.mirror),
            detail::Text(r.device),
            r.threads,
            r.batch_threads,
            r.memory_bytes,
            r.formula == nullptr ? Formula{} : Formula::Copy(r.formula),
            r.seed,
            detail::Text(r.path),
            r.checkpoint_seconds};
  }
};

}  // namespace uelu

#endif  // UELU_REQUEST_HPP_
