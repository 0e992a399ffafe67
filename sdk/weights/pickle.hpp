// Reading Python's pickle format without running it: calls are recorded, and never made.
#ifndef UELU_SDK_WEIGHTS_PICKLE_HPP_
#define UELU_SDK_WEIGHTS_PICKLE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::weights {

struct Pickle {
  enum class Kind : std::uint8_t {
    kOther,         // None, a float or a bool: `text` says which
    kInteger,       // `integer`
    kText,          // `text`, of a string or of bytes
    kSequence,      // a tuple, list or set of `items`
    kDictionary,    // `items` are keys and values in turn; an OrderedDict too
    kGlobal,        // `text` is "module.name"
    kCall,          // of the global named `text`, with its first arguments as `items`
    kPersistentId,  // a reference to data outside the pickle, described by `items`
  };

  struct Object {
    Kind kind = Kind::kOther;
    std::string text{};
    std::vector<std::size_t> items{};  // indices of `objects`; they may form a cycle
    std::int64_t integer = 0;
    std::optional<std::size_t> state{};  // the index of what __setstate__ would be given
  };

  // One of the object's items, or a kOther if it has too few.
  const Object& Item(const Object& object, std::size_t index) const {
    static const Object kAbsent{Kind::kOther, "nothing"};
    return index < object.items.size() ? objects[object.items[index]] : kAbsent;
  }

  std::vector<Object> objects;
  std::size_t root = 0;
};

// Reads what Python 2 and 3 write in protocols 2 to 5.
absl::StatusOr<Pickle> ParsePickle(std::string_view bytes);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_PICKLE_HPP_
