// CIFAR-100's Python version, which torchvision keeps: pickles, read without running them.

#include <optional>

#include "plugins/experiments/data/cifar.hpp"
#include "sdk/archive/reader.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/weights/pickle.hpp"

namespace uelu::data {
namespace {

using weights::Pickle;

// The checksums that torchvision verifies.
constexpr std::string_view kTrainMd5 = "16019d7e3df5f24257cddd939b257f8d";
constexpr std::string_view kTestMd5 = "f0ef6b0ae62326f3e7ffdfab6717acfc";

// In protocol 2, Python 3 writes bytes as a call that encodes a string in Latin-1.
std::string BytesOf(const Pickle& pickle, const Pickle::Object& object) {
  if (object.kind == Pickle::Kind::kText) return object.text;
  if (object.text != "_codecs.encode") return "";
  const std::string& text = pickle.Item(object, 0).text;
  std::string bytes;
  for (std::size_t position = 0;
       const std::optional<char32_t> byte = NextCodePoint(text, position);)
    bytes += static_cast<char>(*byte);
  return bytes;
}

const Pickle::Object* EntryOf(const Pickle& pickle, std::string_view key) {
  const Pickle::Object& root = pickle.objects[pickle.root];
  for (std::size_t i = 0; root.kind == Pickle::Kind::kDictionary && i < root.items.size(); i += 2) {
    if (BytesOf(pickle, pickle.Item(root, i)) == key) return &pickle.Item(root, i + 1);
  }
  return nullptr;
}

// NumPy describes an array as (version, shape, type, column-major, bytes), or in protocol 5 calls
// a function with (bytes, type, shape, order). Empty unless its rows are whole images.
std::string PixelsOf(const Pickle& pickle, const Pickle::Object& array) {
  const Pickle::Object& parts = array.state ? pickle.objects[*array.state] : array;
  const bool row_major = pickle.Item(parts, 3).text == (array.state ? "False" : "C");
  const Pickle::Object& shape = pickle.Item(parts, array.state ? 1 : 2);
  if (!row_major || pickle.Item(shape, 1).integer != kImageBytes) return "";
  return BytesOf(pickle, pickle.Item(parts, array.state ? 4 : 0));
}

absl::StatusOr<std::string> ToRecords(const Pickle& pickle) {
  const Pickle::Object* array = EntryOf(pickle, "data");
  const Pickle::Object* labels = EntryOf(pickle, "fine_labels");
  const std::string pixels = array == nullptr ? "" : PixelsOf(pickle, *array);
  if (labels == nullptr || pixels.empty() || pixels.size() != labels->items.size() * kImageBytes) {
    return Invalid("it is not CIFAR-100, which has a list of fine_labels, and data with a row of ",
                   kImageBytes, " bytes for each");
  }
  std::string records;
  records.reserve(pixels.size() + 2 * labels->items.size());
  for (std::size_t i = 0; i < labels->items.size(); ++i) {
    const Pickle::Object& label = pickle.Item(*labels, i);
    if (label.kind != Pickle::Kind::kInteger || label.integer < 0 ||
        label.integer >= kImageClasses) {
      return Invalid("the label of image ", i + 1, " is not a whole number from 0 to 99");
    }
    records += {'\0', static_cast<char>(label.integer)};
    records.append(pixels, i * kImageBytes, kImageBytes);
  }
  return records;
}

absl::StatusOr<std::string> ReadArchivedPickle(const std::filesystem::path& path,
                                               const std::string& name) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  constexpr std::size_t kMostBytes = 1 << 30;  // the official "train" has 155 MB
  UELU_ASSIGN_OR_RETURN(auto archive, ArchiveReader::Open(path, ArchiveReader::Format::kTar));
  std::optional<std::string> entry;
  do {
    UELU_ASSIGN_OR_RETURN(entry, archive.Next());
    if (!entry) return Invalid("it holds no file named ", name);
  } while (std::filesystem::path(*entry).filename() != name);
  for (std::string bytes; bytes.size() < kMostBytes;) {
    const std::size_t filled = bytes.size();
    bytes.resize(filled + kBlockBytes);
    UELU_ASSIGN_OR_RETURN(const std::size_t count, archive.Read({&bytes[filled], kBlockBytes}));
    bytes.resize(filled + count);
    if (count < kBlockBytes) return bytes;
  }
  return Invalid("its file ", name, " is far larger than CIFAR-100's");
}

absl::StatusOr<std::string> ReadPickleBytes(const std::filesystem::path& source,
                                            const std::string& name) {
  if (std::error_code ignored; is_directory(source, ignored)) return ReadFile(source / name);
  absl::StatusOr<std::string> bytes = ReadArchivedPickle(source, name);
  UELU_RETURN_IF_ERROR(At(source.string(), bytes.status()));
  return bytes;
}

}  // namespace

absl::StatusOr<PickledSplit> ReadPickledSplit(const std::filesystem::path& source,
                                              const std::string& name) {
  UELU_ASSIGN_OR_RETURN(std::string bytes, ReadPickleBytes(source, name));
  const bool official = Md5Of(bytes) == (name == "train" ? kTrainMd5 : kTestMd5);
  const absl::StatusOr<Pickle> pickle = weights::ParsePickle(std::exchange(bytes, {}));
  absl::StatusOr<std::string> records = pickle.ok() ? ToRecords(*pickle) : pickle.status();
  UELU_RETURN_IF_ERROR(At((source / name).string(), records.status()));
  return PickledSplit{*std::move(records), official};
}

}  // namespace uelu::data
