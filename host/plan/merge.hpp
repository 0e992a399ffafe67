// Joining the runs of other output folders to one.
#ifndef UELU_HOST_PLAN_MERGE_HPP_
#define UELU_HOST_PLAN_MERGE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/catalog/catalog.hpp"

namespace uelu::host {

struct MergeCounts {
  std::size_t copied = 0;
  std::size_t kept = 0;  // runs that were there already
};

// As in Plan.
struct MergeOptions {
  bool is_part = false;
  bool results_unchanged = false;
};

// Copies each run that has begun, unless `root` has it too. Only a finished run replaces an
// unfinished one, which is archived. Each appears whole or not at all.
//
// If any runs are not comparable, or one to be copied or replaced is going on, it changes nothing
// and is InvalidArgument. The catalog gives the defaults of settings that a folder did not record.
absl::StatusOr<MergeCounts> MergeFolders(const std::vector<std::filesystem::path>& sources,
                                         const std::filesystem::path& root, const Catalog& catalog,
                                         const MergeOptions& options);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_MERGE_HPP_
