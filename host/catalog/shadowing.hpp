// What a name means when more than one library or protocol defines it.
//
// A user's definition shadows a shipped one, and two of the user's are an error. Shipped protocols
// still see the shipped definition when they derive another entry from the name, so a user's own
// `uelu` cannot turn the shipped hard swish into something else.
#ifndef UELU_HOST_CATALOG_SHADOWING_HPP_
#define UELU_HOST_CATALOG_SHADOWING_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string_view>

namespace uelu::host {

// The file that defines a name.
struct DefiningFile {
  static DefiningFile OfProtocol(const std::filesystem::path& file);

  std::filesystem::path file;
  bool shipped = false;
  bool is_protocol = false;
};

// Whether the definition in `later` is used in place of the one in `earlier`. It gives notice when
// a shipped one loses to a user's, and is InvalidArgument if neither may win. Between shipped
// files, a protocol wins over a library. `kind` is a word such as "activation".
absl::StatusOr<bool> Shadows(const DefiningFile& later, const DefiningFile& earlier,
                             std::string_view kind, std::string_view name);

// Whether an entry of the protocol `deriver` may be derived from that definition. A shipped
// protocol may derive only from shipped definitions.
bool MayDeriveFrom(const DefiningFile& deriver, const DefiningFile& definition);

}  // namespace uelu::host

#endif  // UELU_HOST_CATALOG_SHADOWING_HPP_
