// Writing an experiment plugin:
//
//   UELU_EXPERIMENT(regression, {.help = "...", .settings = {...}, .schema = {...},
//                                .prepare = Prepare, .run = Run})
//
// abi/experiment.h has the contract of each call. A call fails by throwing (see host.hpp).
#ifndef UELU_EXPERIMENT_HPP_
#define UELU_EXPERIMENT_HPP_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"
#include "detail/registry.hpp"
#include "host.hpp"
#include "request.hpp"
#include "schema.hpp"
#include "setting.hpp"

namespace uelu {

struct Experiment {
  std::string help{};
  std::uint32_t version = 1;
  std::vector<Setting> settings{};
  Schema schema{};
  std::function<Dataset(const Request&, const Host&)> prepare{};
  std::function<void(const Request&, const Host&)> run{};
  std::function<void(const Request&, const Host&)> evaluate{};  // optional
  std::uint64_t takes = 0;                                      // UELU_TAKES_*
};

namespace detail {

struct NamedExperiment {
  const char* name;
  Experiment experiment;

  static const Experiment& Of(const void* self) { return *static_cast<const Experiment*>(self); }

  static Request WithRoles(const UeluRequest* lent, const UeluHost* host) {
    Request request = Request::Copy(lent);
    request.roles = Host(host).RoleFormulas();
    return request;
  }

  static std::int32_t Prepare(const void* self, const UeluRequest* request, const UeluHost* host) {
    return Guarded(host, [&] {
      Host(host).DescribeDataset(Of(self).prepare(Request::Copy(request), Host(host)));
    });
  }
  static std::int32_t Run(const void* self, const UeluRequest* request, const UeluHost* host) {
    return Guarded(host, [&] { Of(self).run(WithRoles(request, host), Host(host)); });
  }
  static std::int32_t Evaluate(const void* self, const UeluRequest* request, const UeluHost* host) {
    return Guarded(host, [&] { Of(self).evaluate(WithRoles(request, host), Host(host)); });
  }

  const UeluExperiment* Lend(Loan& loan) const {
    const Experiment& e = experiment;
    return loan.Own(UeluExperiment{sizeof(UeluExperiment), e.version, name, e.help.c_str(),
                                   loan.List(e.settings), e.settings.size(), e.schema.Lend(loan),
                                   &e, e.prepare ? &Prepare : nullptr, e.run ? &Run : nullptr,
                                   e.evaluate ? &Evaluate : nullptr, e.takes});
  }
};

}  // namespace detail
}  // namespace uelu

#define UELU_EXPERIMENT(name, ...) \
  UELU_DETAIL_REGISTER(uelu_experiment_##name, ::uelu::detail::NamedExperiment{#name, __VA_ARGS__})

#endif  // UELU_EXPERIMENT_HPP_
