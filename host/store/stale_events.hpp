// Keeping TensorBoard from showing runs that an output folder no longer has.
#ifndef UELU_HOST_STORE_STALE_EVENTS_HPP_
#define UELU_HOST_STORE_STALE_EVENTS_HPP_

#include <filesystem>

namespace uelu::host {

// Deletes uelu's event files from the report in `report_dir`, if their runs have no record in the
// output folder `root`. A reporter cannot do this, since it may be given only some of the runs.
void RemoveStaleEvents(const std::filesystem::path& root, const std::filesystem::path& report_dir);

// The same for the output folder's own report, and for those in its selections/.
void RemoveStaleEvents(const std::filesystem::path& root);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_STALE_EVENTS_HPP_
