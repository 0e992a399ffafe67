#include "sdk/weights/pickle.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu::weights {
namespace {

using Kind = Pickle::Kind;

// The names are those of Python's pickletools.
enum Opcode : unsigned char {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kLong4 = 0x8b,
  kShortBinUnicode = 0x8c,
  kBinUnicode8 = 0x8d,
  kBinBytes8 = 0x8e,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kNewObjEx = 0x92,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

// Bounds on what one opcode may copy, so that memory stays linear in the input.
constexpr std::size_t kMaxArguments = 16;
constexpr std::size_t kMaxGlobalName = 256;

// Nearly every step can fail, so failures are thrown; ParsePickle catches them.
struct PickleError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void Require(bool condition) {
  if (!condition) throw PickleError("its pickle is damaged");
}

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_(bytes) {}

  Pickle Run() && {
    for (auto opcode = Number<Opcode>(); opcode != kStop; opcode = Number<Opcode>()) Step(opcode);
    pickle_.root = Pop();
    return std::move(pickle_);
  }

 private:
  void Step(Opcode opcode) {
    // clang-format off
    switch (opcode) {
      case kProto: Take(1); return;
      case kFrame: Take(8); return;
      case kMark: marks_.push_back(stack_.size()); return;
      case kPop: Pop(); return;
      case kPopMark: PopToMark(); return;

      case kNone: return Push({Kind::kOther, "None"});
      case kNewTrue: return Push({Kind::kOther, "True"});
      case kNewFalse: return Push({Kind::kOther, "False"});
      case kBinFloat: Take(8); return Push({Kind::kOther, "a float"});
      case kBinInt: return PushInteger(Number<std::int32_t>());
      case kBinInt1: return PushInteger(Number<std::uint8_t>());
      case kBinInt2: return PushInteger(Number<std::uint16_t>());
      case kLong1: return PushLong(Take(Number<std::uint8_t>()));
      case kLong4: return PushLong(Take(Number<std::uint32_t>()));
      case kShortBinUnicode: case kShortBinString: case kShortBinBytes:
        return PushText(Take(Number<std::uint8_t>()));
      case kBinUnicode: case kBinString: case kBinBytes:
        return PushText(Take(Number<std::uint32_t>()));
      case kBinUnicode8: case kBinBytes8: case kByteArray8:
        return PushText(Take(Number<std::uint64_t>()));

      case kEmptyTuple: case kEmptyList: case kEmptySet: return Push({Kind::kSequence});
      case kTuple1: case kTuple2: case kTuple3:
        return Push({Kind::kSequence, "", PopSome(opcode - kTuple1 + 1)});
      case kTuple: case kFrozenSet: return Push({Kind::kSequence, "", PopToMark()});
      case kAppend: return Extend(Kind::kSequence, PopSome(1));
      case kAppends: case kAddItems: return Extend(Kind::kSequence, PopToMark());
      case kEmptyDict: return Push({Kind::kDictionary});
      case kSetItem: return Extend(Kind::kDictionary, PopSome(2));
      case kSetItems: return Extend(Kind::kDictionary, PopToMark());

      case kBinPut: return PutInMemo(Number<std::uint8_t>());
      case kLongBinPut: return PutInMemo(Number<std::uint32_t>());
      case kMemoize: return PutInMemo(memo_.size());
      case kBinGet: return PushFromMemo(Number<std::uint8_t>());
      case kLongBinGet: return PushFromMemo(Number<std::uint32_t>());

      case kGlobal: PushText(Line()); PushText(Line()); return PushGlobal();
      case kStackGlobal: return PushGlobal();
      case kReduce: case kNewObj: return PushCall();
      case kNewObjEx: Pop(); return PushCall();
      case kBinPersId: return Push({Kind::kPersistentId, "", PopArguments()});
      case kBuild: return SetState(Pop());
      default:
        throw PickleError(absl::StrCat("its pickle is damaged, or older than protocol 2 (opcode 0x",
                                   absl::Hex(int{opcode}), ")"));
    }
    // clang-format on
  }

  std::string_view Take(std::size_t count) {
    Require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <typename T>
  T Number() {
    T number;
    const std::string_view bytes = Take(sizeof number);
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  std::string_view Line() {
    const std::string_view line = Take(rest_.find('\n'));
    Take(1);
    return line;
  }

  void Push(Pickle::Object object) {
    stack_.push_back(pickle_.objects.size());
    pickle_.objects.push_back(std::move(object));
  }
  void PushInteger(std::int64_t value) { Push({Kind::kInteger, "", {}, value}); }
  void PushText(std::string_view text) { Push({Kind::kText, std::string(text)}); }

  void PushLong(std::string_view bytes) {
    if (bytes.size() > sizeof(std::int64_t)) return Push({Kind::kOther, "a huge integer"});
    std::int64_t value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    PushInteger(value);
  }

  void PushGlobal() {
    const std::string& name = PopOfKind(Kind::kText).text;
    const std::string& module = PopOfKind(Kind::kText).text;
    Require(module.size() + name.size() <= kMaxGlobalName);
    Push({Kind::kGlobal, absl::StrCat(module, ".", name)});
  }

  void PushCall() {
    std::vector<std::size_t> arguments = PopArguments();
    const Pickle::Object& callee = pickle_.objects[Pop()];
    const std::string function = callee.kind == Kind::kGlobal ? callee.text : "an object";
    if (function == "collections.OrderedDict" && arguments.empty()) {
      return Push({Kind::kDictionary});
    }
    Push({Kind::kCall, function, std::move(arguments)});
  }

  std::size_t Top() const {
    Require(!stack_.empty());
    return stack_.back();
  }

  std::size_t Pop() { return PopSome(1).front(); }

  const Pickle::Object& PopOfKind(Kind kind) {
    const Pickle::Object& object = pickle_.objects[Pop()];
    Require(object.kind == kind);
    return object;
  }

  std::vector<std::size_t> PopArguments() {
    const std::vector<std::size_t>& arguments = PopOfKind(Kind::kSequence).items;
    return {arguments.begin(), arguments.begin() + std::min(arguments.size(), kMaxArguments)};
  }

  std::vector<std::size_t> PopSome(std::size_t count) {
    Require(count <= stack_.size());
    std::vector<std::size_t> items(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<std::size_t> PopToMark() {
    Require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return PopSome(count);
  }

  void Extend(Kind kind, const std::vector<std::size_t>& items) {
    Pickle::Object& target = pickle_.objects[Top()];
    if (target.kind == Kind::kCall) return;  // a subclass, whose items no reader needs
    Require(target.kind == kind && (kind != Kind::kDictionary || items.size() % 2 == 0));
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void SetState(std::size_t state) { pickle_.objects[Top()].state = state; }

  void PutInMemo(std::size_t slot) { memo_[slot] = Top(); }

  void PushFromMemo(std::size_t slot) {
    Require(memo_.contains(slot));
    stack_.push_back(memo_[slot]);
  }

  std::string_view rest_;
  Pickle pickle_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::size_t, std::size_t> memo_;
};

}  // namespace

absl::StatusOr<Pickle> ParsePickle(std::string_view bytes) try {
  return Unpickler(bytes).Run();
} catch (const PickleError& error) {
  return Invalid(error.what());
}

}  // namespace uelu::weights
