// TensorBoard's event files: checksummed records, each an Event of protocol buffers.
#ifndef UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_
#define UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace uelu::reporters {

using Scalars = std::vector<std::pair<std::string, double>>;  // by tag

// The record that opens a file.
std::string VersionRecord();

// The record of one step's values. Its wall time is 0, so the same results give the same bytes.
std::string ScalarsRecord(std::int64_t step, const Scalars& scalars);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENTS_HPP_
