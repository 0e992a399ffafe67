// Bringing one run's event file up to date while TensorBoard reads it.
#ifndef UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENT_FILE_HPP_
#define UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENT_FILE_HPP_

#include <filesystem>
#include <span>

#include "plugins/reporters/tensorboard/events.hpp"

namespace uelu::reporters {

// Makes the file in the folder `logdir / run` hold these events, and no others. It appends where
// it can, since TensorBoard reads on from where it stopped. Otherwise a file with a later name
// takes its place. If `more_may_come`, a file that is ahead of the events is left as it is, since a
// resumed run has fewer rows for a while.
void UpdateEventFile(const std::filesystem::path& logdir, const std::filesystem::path& run,
                     std::span<const Event> events, bool more_may_come);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_TENSORBOARD_EVENT_FILE_HPP_
