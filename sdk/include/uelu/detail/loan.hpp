// Lending C++ values across the ABI, and copying them back.
//
// Each ABI struct has a C++ counterpart that owns its data, and has two conversions.
// `value.Lend(loan)` makes an ABI struct that points into `value`. `Type::Copy(pointer)` makes a
// deep copy of an ABI struct, and throws std::invalid_argument if that struct is malformed.
#ifndef UELU_DETAIL_LOAN_HPP_
#define UELU_DETAIL_LOAN_HPP_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace uelu {

// Owns the ABI structs and arrays that Lend makes. They point into the C++ values that were lent,
// so those values must outlive the Loan.
class Loan {
 public:
  template <typename T>
  const T* Own(T value) {
    auto owner = std::make_shared<T>(std::move(value));
    owned_.push_back(owner);
    return owner.get();
  }

  const char* const* Texts(const std::vector<std::string>& texts) {
    std::vector<const char*> pointers;
    pointers.reserve(texts.size());
    for (const std::string& text : texts) pointers.push_back(text.c_str());
    return Own(std::move(pointers))->data();
  }

  template <typename T>
  auto List(const std::vector<T>& values) {
    std::vector<decltype(values.front().Lend(*this))> pointers;
    pointers.reserve(values.size());
    for (const T& value : values) pointers.push_back(value.Lend(*this));
    return Own(std::move(pointers))->data();
  }

 private:
  std::vector<std::shared_ptr<const void>> owned_;
};

namespace detail {

inline std::string Text(const char* text) { return text == nullptr ? "" : text; }

// Copies an ABI struct of any size: the fields that a shorter one lacks are zero, and those that a
// longer one adds are dropped. Throws, naming `what`, if the struct is null or has no valid size.
template <typename Struct>
Struct ReadStruct(const Struct* pointer, const char* what) {
  constexpr std::uint32_t kShortest = 8;  // every struct starts with two 32-bit fields
  if (pointer == nullptr) throw std::invalid_argument(std::string(what) + " is null");
  std::uint32_t size = 0;
  std::memcpy(&size, reinterpret_cast<const char*>(pointer) + offsetof(Struct, size), sizeof(size));
  if (size < kShortest) {
    throw std::invalid_argument(std::string(what) + " does not give its size; set `size` to " +
                                std::to_string(sizeof(Struct)) + ", its sizeof");
  }
  Struct copy{};
  std::memcpy(&copy, pointer, size < sizeof(Struct) ? size : sizeof(Struct));
  return copy;
}

inline void RequireItems(const void* items, std::uint64_t count) {
  if (items == nullptr && count > 0) {
    throw std::invalid_argument("a list of " + std::to_string(count) + " items is null");
  }
}

inline std::vector<std::string> CopyTexts(const char* const* texts, std::uint64_t count) {
  RequireItems(texts, count);
  std::vector<std::string> copies;
  for (std::uint64_t i = 0; i < count; ++i) copies.push_back(Text(texts[i]));
  return copies;
}

template <typename T, typename Struct>
std::vector<T> CopyList(const Struct* const* items, std::uint64_t count) {
  RequireItems(items, count);
  std::vector<T> copies;
  for (std::uint64_t i = 0; i < count; ++i) copies.push_back(T::Copy(items[i]));
  return copies;
}

}  // namespace detail
}  // namespace uelu

#endif  // UELU_DETAIL_LOAN_HPP_
