// TensorBoard's event files: checksummed records, each an Event of protocol buffers.
#ifndef UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_
#define UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace uelu::reporters {

using Scalars = std::vector<std::pair<std::string, double>>;  // by tag

struct Event {
  double wall_time = 0;  // in seconds since 1970
  std::int64_t step = 0;
  Scalars scalars{};
};

// The record that opens a file.
std::string VersionRecord(double wall_time);

std::string ScalarsRecord(const Event& event);

// Removes the record that `bytes` start with. Empty, and no change, if it is not all there.
std::optional<std::string_view> TakeRecord(std::string_view& bytes);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_
