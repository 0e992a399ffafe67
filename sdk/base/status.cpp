#include "sdk/base/status.hpp"

#include <absl/strings/str_cat.h>

#include <stdexcept>
#include <string>
#include <uelu/host.hpp>

namespace uelu {

bool IsBadInput(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status);
}

absl::Status At(std::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

void OrThrow(const absl::Status& status) {
  if (status.ok()) return;
  if (absl::IsCancelled(status)) throw Interrupted();
  const std::string message(status.message());
  if (IsBadInput(status)) throw BadInput(message);
  throw std::runtime_error(message);
}

}  // namespace uelu
