// Reads a formula's text token by token, and makes errors that point into it.
#ifndef UELU_SDK_FORMULA_TEXT_SCANNER_HPP_
#define UELU_SDK_FORMULA_TEXT_SCANNER_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace uelu::formula {

// How deeply a text may nest.
inline constexpr int kMaxTextDepth = 64;

// Every method skips the white space and comments before the next token. To look further ahead,
// scan a copy. The text must outlive the scanner.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Where the next token starts.
  std::size_t Next();
  bool AtEnd() { return Next() == text_.size(); }
  bool StartsLine();
  // Whether the next token follows the last with no space.
  bool Adjoins();

  // The next character, or '\0' at the end.
  char Peek() { return AtEnd() ? '\0' : text_[at_]; }
  char TakeCharacter() { return AtEnd() ? '\0' : text_[at_++]; }
  bool Take(std::string_view token);

  // These are empty, and take nothing, if no such thing is next.
  std::string_view PeekName();
  std::string_view TakeName();
  std::string TakeDottedName();       // such as jax.nn.gelu
  std::string_view TakeAssignment();  // the name of `name =`

  absl::StatusOr<double> TakeNumber();

  // InvalidArgument, whose first line has the column and the cause. The text and a caret follow.
  absl::Status Error(std::size_t position, std::string_view cause) const;
  absl::Status Unexpected(std::string_view expected);

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_SCANNER_HPP_
