// Writing a reporter plugin:
//
//   UELU_REPORTER(markdown, {.help = "...", .settings = {...}, .report = Report})
//
// The call fails by throwing (see host.hpp).
#ifndef UELU_REPORTER_HPP_
#define UELU_REPORTER_HPP_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"
#include "detail/registry.hpp"
#include "host.hpp"
#include "results.hpp"
#include "setting.hpp"

namespace uelu {

struct Reporter {
  std::string help{};
  std::vector<Setting> settings{};
  std::function<void(const ReportRequest&, const Host&)> report{};
  std::uint32_t flags = 0;  // UELU_REPORTER_*
};

namespace detail {

struct NamedReporter {
  const char* name;
  Reporter reporter;

  static std::int32_t Report(const void* self, const UeluReportRequest* request,
                             const UeluHost* host) {
    return Guarded(host, [&] {
      const Host checked(host);
      ReportRequest copy = ReportRequest::Copy(request);
      copy.CopyExtensions(*host);
      static_cast<const Reporter*>(self)->report(copy, checked);
    });
  }

  const UeluReporter* Lend(Loan& loan) const {
    return loan.Own(UeluReporter{sizeof(UeluReporter), reporter.flags, name, reporter.help.c_str(),
                                 loan.List(reporter.settings), reporter.settings.size(), &reporter,
                                 reporter.report ? &Report : nullptr});
  }
};

}  // namespace detail
}  // namespace uelu

#define UELU_REPORTER(name, ...) \
  UELU_DETAIL_REGISTER(uelu_reporter_##name, ::uelu::detail::NamedReporter{#name, __VA_ARGS__})

#endif  // UELU_REPORTER_HPP_
