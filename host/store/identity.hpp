// A trial's identity: all that decides its result. Labels, paths, devices and threads do not.
#ifndef UELU_HOST_STORE_IDENTITY_HPP_
#define UELU_HOST_STORE_IDENTITY_HPP_

#include "host/study/trial.hpp"

namespace uelu::host {

// A text for each term, such as "seed" or "setting.lr". Runs are pooled only if their identities
// agree, and a trial resumes only from a checkpoint that has its identity.
using Identity = std::map<std::string, std::string>;

// The text of "roles", "roles_hash" and "own_settings" for an arm that has no other roles, or no
// settings of its own.
inline constexpr const char* kNoneOfItsOwn = "nothing";

Identity IdentityOf(const ExperimentSpec& experiment);
Identity IdentityOf(const ArmSpec& arm);
// Both of those, with the seed.
Identity IdentityOf(const Trial& trial);
// What a plugin is given to write into its checkpoints.
Identity CheckpointMetadata(const Identity& identity);

// Reads that metadata back. Empty if the file has no identity, or cannot be read.
Identity IdentityOfCheckpoint(const std::filesystem::path& file);

// Describes how two identities differ, such as "lr is 0.001, but was 0.0003". Empty if they agree
// on every term that both have.
std::string Difference(const Identity& recorded, const Identity& wanted);

// The same for the identity in a checkpoint. Empty if the file has none, or cannot be read.
std::string CheckpointDifference(const std::filesystem::path& file, const Identity& wanted);

// The same for the parts of a trial. A setting that the record lacks counts as having had its
// default in `declared`. The exception is one that is settled once, which then counts as not yet
// settled and agrees with any value.
std::string Difference(const ExperimentSpec& recorded, const ExperimentSpec& wanted,
                       const std::vector<Setting>& declared = {});
std::string Difference(const ArmSpec& recorded, const ArmSpec& wanted);

// The same for a design. Only a sequential test's may not change, since it holds its error rate
// only if its looks are fixed before it begins.
std::string Difference(const Design& recorded, const Design& wanted);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_IDENTITY_HPP_
