#include <gmock/gmock.h>

#include <fstream>

#include "sdk/weights/layout.hpp"
#include "tests/sdk/weights/reading.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::weights {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::IsOk;
using testing::kInvalid;
using ::testing::Pair;
using testing::StatusIs;

File RandomFile(std::mt19937& random) {
  File file;
  file.metadata = {{"step", std::to_string(random())}, {"naïve \"key\"", "two\nlines"}};
  for (auto count = 1 + random() % 5; count > 0; --count) {
    Array array{kTypes[random() % kTypes.size()].type, {}, {}};
    for (auto rank = random() % 4; rank > 0; --rank) array.shape.push_back(random() % 4);
    array.bytes.resize(*ByteCount(array.type, array.shape));
    for (char& byte : array.bytes) byte = static_cast<char>(random());
    file.arrays["blocks." + std::to_string(random())] = array;
  }
  return file;
}

class Safetensors : public ::testing::Test {
 protected:
  std::string BytesOf(const File& file) {
    EXPECT_THAT(Write(path_, file), IsOk());
    return ReadFile(path_).value();
  }
  absl::StatusOr<File> ReadBytes(const std::string& bytes) {
    std::ofstream(path_, std::ios::binary) << bytes;
    return Read(path_);
  }
  absl::StatusOr<File> ReadWithHeader(const std::string& header, const std::string& data) {
    const std::uint64_t size = header.size();
    return ReadBytes(std::string(reinterpret_cast<const char*>(&size), 8) + header + data);
  }

  testing::ScratchDir scratch_;
  std::filesystem::path path_ = scratch_ / "best.safetensors";
  std::mt19937 random_{1};
};

TEST_F(Safetensors, ReadsWhatPythonWrote) {
  const auto file = Read(Fixture("plain.safetensors"));
  ASSERT_THAT(file, IsOk());
  EXPECT_THAT(file->metadata, ElementsAre(Pair("format", "pt")));
  EXPECT_THAT(file->arrays.at("w").shape, ElementsAre(3, 4));
  EXPECT_THAT(Floats(file->arrays.at("w")), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_F(Safetensors, AnyFileComesBackAndGivesTheSameBytesAgain) {
  for (int trial = 0; trial < 30; ++trial) {
    const File file = RandomFile(random_);
    const std::string bytes = BytesOf(file);
    const auto back = Read(path_);
    ASSERT_THAT(back, IsOk());
    EXPECT_TRUE(SameArrays(*back, file));
    EXPECT_EQ(back->metadata, file.metadata);
    EXPECT_EQ(BytesOf(*back), bytes);
  }
}

TEST_F(Safetensors, EveryTruncationIsNamed) {
  const std::string bytes = BytesOf(RandomFile(random_));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(ReadBytes(bytes.substr(0, size)),
                StatusIs(kInvalid, AllOf(HasSubstr(path_.string()), HasSubstr("truncated"))));
  }
}

TEST_F(Safetensors, NoMutationChangesTheArraysUnnoticed) {
  for (int trial = 0; trial < 10; ++trial) {
    const File file = RandomFile(random_);
    const std::string bytes = BytesOf(file);
    for (int mutation = 0; mutation < 200; ++mutation) {
      const auto back = ReadBytes(Mutated(bytes, random_));
      ASSERT_TRUE(back.ok() ? SameArrays(*back, file) : absl::IsInvalidArgument(back.status()));
    }
  }
}

TEST_F(Safetensors, RefusesHeadersThatDoNotDescribeTheData) {
  const auto entry = [](const std::string& dtype, const std::string& shape, const std::string& at) {
    return R"({"w":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + at +
           "}}";
  };
  EXPECT_THAT(ReadWithHeader(entry("F32", "[1]", "[0,4]"), "abcd"), IsOk());
  EXPECT_THAT(ReadWithHeader(entry("F32", "[2]", "[0,4]"), "abcd"),
              StatusIs(kInvalid, HasSubstr("shape of \"w\"")));
  EXPECT_THAT(ReadWithHeader(entry("F32", "[4611686018427387905]", "[0,4]"), "abcd"),
              StatusIs(kInvalid, HasSubstr("shape of \"w\"")));
  EXPECT_THAT(ReadWithHeader(entry("F32", "[-1]", "[4,0]"), "abcd"),
              StatusIs(kInvalid, HasSubstr("damaged")));
  EXPECT_THAT(ReadWithHeader(entry("U8", "[1000000000000]", "[0,1000000000000]"), "abcd"),
              StatusIs(kInvalid, HasSubstr("truncated")));
  EXPECT_THAT(ReadWithHeader(entry("C64", "[1]", "[0,8]"), "abcdefgh"),
              StatusIs(kInvalid, HasSubstr("C64")));
  EXPECT_THAT(
      ReadWithHeader("{\"w\":" + std::string(50000, '[') + std::string(50000, ']') + "}", ""),
      StatusIs(kInvalid, HasSubstr("damaged")));
}

TEST_F(Safetensors, NamesFilesThatAreNotWeights) {
  EXPECT_THAT(Read(path_), StatusIs(absl::StatusCode::kNotFound, HasSubstr(path_.string())));
  EXPECT_THAT(Read(scratch_.path()), StatusIs(kInvalid, HasSubstr("directory")));
  EXPECT_THAT(ReadBytes("<html>404 Not Found</html>"), StatusIs(kInvalid, HasSubstr("neither")));
}

TEST_F(Safetensors, ARefusedWriteKeepsTheOldFile) {
  const std::string old = BytesOf(RandomFile(random_));
  EXPECT_THAT(Write(path_, {{{"w", {Type::kF32, {2}, "abcd"}}}, {}}),
              StatusIs(kInvalid, HasSubstr("shape")));
  EXPECT_THAT(Write(path_, {{}, {{"state", "\xff"}}}), StatusIs(kInvalid, HasSubstr("UTF-8")));
  EXPECT_EQ(ReadFile(path_).value(), old);
}

}  // namespace
}  // namespace uelu::weights
