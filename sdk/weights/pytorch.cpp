#include "sdk/weights/pytorch.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <optional>

#include "sdk/archive/reader.hpp"
#include "sdk/base/status.hpp"
#include "sdk/weights/layout.hpp"
#include "sdk/weights/pickle.hpp"

namespace uelu::weights {
namespace {

using Kind = Pickle::Kind;
using Object = Pickle::Object;
using Entries = std::map<std::string, std::string>;

// Compression, shared storages and zero strides all let a small file describe a huge one.
constexpr std::int64_t kMaxExpansion = 16;
constexpr std::int64_t kExpansionAllowance = 64 << 20;
constexpr std::int64_t kCostOfAnEntry = 256;
constexpr std::size_t kMaxPickleBytes = 16 << 20;
constexpr std::size_t kMaxRank = 16;
constexpr int kMaxNesting = 16;

absl::Status SpendBudget(std::int64_t bytes, std::int64_t& budget) {
  if (bytes > budget)
    return Invalid("it would expand to more than ", kMaxExpansion, " times its size");
  budget -= bytes;
  return absl::OkStatus();
}

// The zip's files, by their paths within the one folder that holds them all.
absl::StatusOr<Entries> Unzip(const std::filesystem::path& path, ArchiveReader::Format format,
                              std::int64_t budget) {
  UELU_ASSIGN_OR_RETURN(auto zip, ArchiveReader::Open(path, format));
  Entries entries;
  std::string block(1 << 16, '\0');
  while (true) {
    UELU_ASSIGN_OR_RETURN(const std::optional<std::string> name, zip.Next());
    if (!name) return entries;
    std::string& content = entries[name->substr(name->find('/') + 1)];
    for (std::size_t count = block.size(); count == block.size();) {
      UELU_ASSIGN_OR_RETURN(count, zip.Read(block));
      UELU_RETURN_IF_ERROR(SpendBudget(count, budget));
      content.append(block, 0, count);
    }
  }
}

// After torch.serialization.set_crc32_options(False), every checksum is written as 0.
absl::StatusOr<Entries> ReadEntries(const std::filesystem::path& path, std::int64_t budget) {
  absl::StatusOr<Entries> entries = Unzip(path, ArchiveReader::Format::kZip, budget);
  if (!absl::StrContains(entries.status().message(), "should be 0x0)")) return entries;
  return Unzip(path, ArchiveReader::Format::kZipWithoutChecksums, budget);
}

// A tensor as PyTorch holds it. The offset and strides count elements.
struct View {
  Type type;
  std::string storage;
  std::int64_t offset;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
};

// Whether a view that is not empty stays within a storage of that many elements.
bool Fits(const View& view, std::int64_t elements) {
  std::int64_t last = view.offset;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      return false;
    }
  }
  return last < elements;
}

void Gather(const View& view, std::string_view storage, std::size_t axis, std::int64_t offset,
            std::string& bytes) {
  const std::int64_t width = InfoOf(view.type).bytes;
  if (axis == view.shape.size()) {
    bytes += storage.substr(offset * width, width);
  } else if (axis + 1 == view.shape.size() && view.strides[axis] == 1) {
    bytes += storage.substr(offset * width, view.shape[axis] * width);
  } else {
    for (std::int64_t i = 0; i < view.shape[axis]; ++i) {
      Gather(view, storage, axis + 1, offset + i * view.strides[axis], bytes);
    }
  }
}

std::string Describe(const Object& object) {
  if (object.kind == Kind::kInteger) return "an integer";
  if (object.kind == Kind::kText) return "a string";
  if (object.kind == Kind::kSequence) return "a list";
  if (object.kind == Kind::kPersistentId) return "a bare storage";
  return object.text;
}

class Collector {
 public:
  Collector(const Pickle& pickle, const Entries& entries, std::int64_t budget)
      : pickle_(pickle), entries_(entries), budget_(budget) {}

  absl::StatusOr<File> Collect() && {
    const Object& root = pickle_.objects[pickle_.root];
    if (root.kind != Kind::kDictionary) return Refuse("the file", root);
    UELU_RETURN_IF_ERROR(AddDictionary(root, "", 0));
    if (file_.arrays.empty()) UELU_RETURN_IF_ERROR(first_skipped_);
    return std::move(file_);
  }

 private:
  static absl::Status Refuse(std::string_view what, const Object& object) {
    return Invalid(
        what, " holds ", Describe(object),
        ", and only tensors in dictionaries are read; save the model's state_dict() alone");
  }

  static bool Calls(const Object& object, std::string_view function) {
    return object.kind == Kind::kCall && object.text == function;
  }

  absl::Status AddDictionary(const Object& dictionary, const std::string& prefix, int depth) {
    if (depth > kMaxNesting) return Invalid("its dictionaries nest too deeply");
    for (std::size_t i = 0; i < dictionary.items.size(); i += 2) {
      const Object& key = pickle_.Item(dictionary, i);
      if (key.kind != Kind::kText && key.kind != Kind::kInteger) {
        UELU_RETURN_IF_ERROR(SpendBudget(kCostOfAnEntry, budget_));
        first_skipped_.Update(Refuse("a key", key));
        continue;
      }
      const std::string name =
          prefix + (key.kind == Kind::kText ? key.text : absl::StrCat(key.integer));
      UELU_RETURN_IF_ERROR(SpendBudget(kCostOfAnEntry + name.size(), budget_));
      const Object& value = pickle_.Item(dictionary, i + 1);
      UELU_RETURN_IF_ERROR(value.kind == Kind::kDictionary
                               ? AddDictionary(value, name + ".", depth + 1)
                               : AddTensor(value, name));
    }
    return absl::OkStatus();
  }

  absl::Status AddTensor(const Object& value, const std::string& name) {
    const std::string quoted = absl::StrCat("\"", name, "\"");
    const Object& tensor =
        Calls(value, "torch._utils._rebuild_parameter") ? pickle_.Item(value, 0) : value;
    if (!Calls(tensor, "torch._utils._rebuild_tensor_v2")) {
      first_skipped_.Update(Refuse(quoted, tensor));
      return absl::OkStatus();
    }
    if (file_.arrays.contains(name)) return Invalid(quoted + " appears twice");
    const absl::StatusOr<View> view = ViewOf(tensor);
    return At(quoted, view.ok() ? Copy(*view, file_.arrays[name]) : view.status());
  }

  std::optional<std::vector<std::int64_t>> Sizes(const Object& list) const {
    if (list.kind != Kind::kSequence || list.items.size() > kMaxRank) return std::nullopt;
    std::vector<std::int64_t> sizes;
    for (const std::size_t item : list.items) {
      const Object& size = pickle_.objects[item];
      if (size.kind != Kind::kInteger || size.integer < 0) return std::nullopt;
      sizes.push_back(size.integer);
    }
    return sizes;
  }

  // The arguments are (("storage", type, key, device, size), offset, shape, strides, ...).
  absl::StatusOr<View> ViewOf(const Object& tensor) const {
    const Object& storage = pickle_.Item(tensor, 0);
    const Object& offset = pickle_.Item(tensor, 1);
    const auto shape = Sizes(pickle_.Item(tensor, 2));
    const auto strides = Sizes(pickle_.Item(tensor, 3));
    if (storage.kind != Kind::kPersistentId || offset.kind != Kind::kInteger ||
        offset.integer < 0 || !shape || !strides || shape->size() != strides->size()) {
      return Invalid("the tensor's description is damaged");
    }
    const std::string& type_name = pickle_.Item(storage, 1).text;
    const TypeInfo* type = FindType(&TypeInfo::pytorch_name, type_name);
    if (type == nullptr) return Invalid(type_name + " is not supported; save it as float32");
    return View{type->type, "data/" + pickle_.Item(storage, 2).text, offset.integer, *shape,
                *strides};
  }

  absl::Status Copy(const View& view, Array& array) {
    const auto storage = entries_.find(view.storage);
    if (storage == entries_.end()) return Invalid("its storage is missing");
    const std::optional<std::int64_t> bytes = ByteCount(view.type, view.shape);
    array = {view.type, view.shape, {}};
    if (bytes == 0) return absl::OkStatus();
    if (!bytes || !Fits(view, std::ssize(storage->second) / InfoOf(view.type).bytes))
      return Invalid("it reaches past the end of its storage");
    UELU_RETURN_IF_ERROR(SpendBudget(*bytes, budget_));
    array.bytes.reserve(*bytes);
    Gather(view, storage->second, 0, view.offset, array.bytes);
    return absl::OkStatus();
  }

  const Pickle& pickle_;
  const Entries& entries_;
  std::int64_t budget_;
  File file_;
  // Why the first entry that is not a tensor was skipped. It is the error if there are no tensors.
  absl::Status first_skipped_;
};

}  // namespace

absl::StatusOr<File> ReadPyTorch(const std::filesystem::path& path, std::uint64_t size) {
  const std::int64_t budget = kMaxExpansion * size + kExpansionAllowance;
  UELU_ASSIGN_OR_RETURN(Entries entries, ReadEntries(path, budget));
  if (!entries.contains("data.pkl"))
    return Invalid("this zip has no data.pkl, so torch.save did not write it");
  if (entries["data.pkl"].size() > kMaxPickleBytes)
    return Invalid("its pickle is larger than the limit of ", kMaxPickleBytes, " bytes");
  if (entries["byteorder"] == "big")
    return Invalid("it is big-endian; save it again on this kind of machine");
  UELU_ASSIGN_OR_RETURN(const Pickle pickle, ParsePickle(entries["data.pkl"]));
  return Collector(pickle, entries, budget).Collect();
}

}  // namespace uelu::weights
