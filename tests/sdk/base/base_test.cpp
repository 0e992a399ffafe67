#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/unicode.hpp"
#include "tests/support/places.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu {
namespace {

using ::testing::HasSubstr;
using testing::IsOkAndHolds;
using testing::kInvalid;
using testing::StatusIs;
using namespace std::string_literals;

TEST(Files, ReplacesAFileAndLeavesNothingElse) {
  const testing::ScratchDir dir;
  dir.Write("a/file", "old");
  EXPECT_THAT(ReadFile(dir.Write("a/file", "new")), IsOkAndHolds("new"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir / "a"), {}), 1);
}

TEST(Files, NamesWhatItCannotRead) {
  const testing::ScratchDir dir;
  EXPECT_THAT(ReadFile(dir / "none"), StatusIs(absl::StatusCode::kNotFound, HasSubstr("none")));
  EXPECT_THAT(ReadFile(dir.path()), StatusIs(kInvalid, HasSubstr("Is a directory")));
  EXPECT_THAT(ReadFile(dir.Write("big", "12345"), 4), StatusIs(kInvalid, HasSubstr("4 bytes")));
}

TEST(Files, RemovesOnlyTemporaries) {
  const testing::ScratchDir dir;
  const auto kept = dir.Write("kept", "");
  const auto left = dir.Write(TemporaryBeside(kept), "");
  RemoveTemporaries(dir.path());
  EXPECT_TRUE(exists(kept));
  EXPECT_FALSE(exists(left));
}

TEST(Digest, MatchesTheStandardsExample) {
  EXPECT_EQ(Sha256().Add("a").Add("bc").Finish(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Unicode, EveryEncodingGivesTheSameText) {
  for (const std::string& bytes :
       {"é\n🙂"s, "\xEF\xBB\xBFé\r\n🙂"s, "\xFF\xFE\xE9\0\r\0\n\0\x3D\xD8\x42\xDE"s,
        "\xFE\xFF\0\xE9\0\n\xD8\x3D\xDE\x42"s}) {
    EXPECT_THAT(DecodeText(bytes, "f"), IsOkAndHolds("é\n🙂"));
  }
}

TEST(Unicode, NamesTheLineOfInvalidText) {
  for (const std::string& bytes :
       {"a\ncaf\xE9"s, "a\n\xC0\x80"s, "a\n\xED\xA0\x80"s, "a\n\0"s, "\xFF\xFE\n\0\x3D\xD8"s}) {
    EXPECT_THAT(DecodeText(bytes, "f"), StatusIs(kInvalid, HasSubstr("f:2: ")));
  }
}

TEST(Unicode, ALongTextIsWholeWhereverItsCharactersFall) {
  for (std::string text : {"", "a", "ab", "abc"}) {
    while (text.size() < 200'000) text += "🙂";
    EXPECT_TRUE(DecodeText(text, "f").value_or("") == text);
    EXPECT_THAT(DecodeText(text + "\n\xF0\x9F", "f"), StatusIs(kInvalid, HasSubstr("f:2: ")));
  }
}

TEST(Unicode, ReplacesInvalidBytesOnRequest) {
  EXPECT_THAT(DecodeText("caf\xE9,1", "f", InvalidBytes::kReplace), IsOkAndHolds("caf\uFFFD,1"));
}

TEST(Numbers, AreShortAndExact) {
  EXPECT_EQ(FormatNumber(100000), "100000");
  EXPECT_EQ(FormatNumber(3e-4), "0.0003");
  EXPECT_EQ(FormatNumber(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(FormatNumber(3e-6), "3e-06");
  EXPECT_EQ(FormatNumber(-INFINITY), "-inf");
}

}  // namespace
}  // namespace uelu
