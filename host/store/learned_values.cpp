// Reading the activation out of a checkpoint.
#include "host/store/identity.hpp"
#include "host/store/migrate.hpp"
#include "host/store/record.hpp"
#include "host/store/results.hpp"
#include "host/study/gains.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::host {
std::vector<std::string> RolesOfCheckpoint(const std::filesystem::path& checkpoint) {
  const Identity metadata = weights::ReadSafetensorsMetadata(checkpoint).value_or(Identity());
  std::vector<std::string> roles = {UELU_ROLE_MLP};
  for (const formula::Role& role : formula::kOtherRoles) {
    if (metadata.contains(formula::Learned::MetadataKey(role.name))) roles.emplace_back(role.name);
  }
  return roles;
}

absl::StatusOr<formula::Learned> LearnedOf(const std::filesystem::path& checkpoint,
                                           const weights::File& file,
                                           std::optional<Formula> expected,
                                           const std::string& role) {
  const auto recorded = file.metadata.find(formula::Learned::MetadataKey(role));
  if (recorded == file.metadata.end() && role != UELU_ROLE_MLP)
    return Invalid("it records no formula for ", role);
  std::optional<Formula> own;
  formula::Learned learned;
  if (recorded != file.metadata.end()) {
    UELU_ASSIGN_OR_RETURN(learned, formula::Learned::Parse(recorded->second));
    own = learned.formula;
  } else if (const auto record = ReadRunRecord(RecordFile(checkpoint.parent_path())); record.ok()) {
    UELU_ASSIGN_OR_RETURN(own, FormulaForPlugin(record->experiment, record->arm.formula));
    if (expected && formula::Hash(*expected) == record->arm.formula_hash) expected = own;
  }
  // The trained formula includes the experiment's gains, while the identity's hash is of the
  // formula without them. `expected` may match either.
  if (own && expected && formula::Hash(*own) != formula::Hash(*expected) &&
      (role != UELU_ROLE_MLP ||
       IdentityOfCheckpoint(checkpoint)["formula_hash"] != formula::Hash(*expected)))
    return Invalid("it was trained with another activation, " + formula::ToText(*own));
  if (!own && !expected) return Invalid("it does not record its formula; give --activations");
  return recorded != file.metadata.end() ? learned : InferLearned(own ? *own : *expected, file);
}

}  // namespace uelu::host
