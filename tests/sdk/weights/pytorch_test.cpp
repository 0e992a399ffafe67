#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

#include "sdk/archive/reader.hpp"
#include "sdk/weights/layout.hpp"
#include "tests/sdk/weights/reading.hpp"
#include "tests/support/archives.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::weights {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::IsOk;
using testing::kInvalid;
using testing::StatusIs;

std::string Text(const std::string& text) {
  return "\x8c"s + static_cast<char>(text.size()) + text;
}

std::string Integer(std::int64_t value) {
  return "\x8a\x08" + std::string(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string Dictionary(const std::string& value) { return "}" + Text("w") + value + "s"; }

// A view with one axis, of the floats in storage "0".
std::string Tensor(std::int64_t offset, std::int64_t size, std::int64_t stride) {
  return "ctorch._utils\n_rebuild_tensor_v2\n((" + Text("storage") + "ctorch\nFloatStorage\n" +
         Text("0") + "tQ" + Integer(offset) + Integer(size) + "\x85" + Integer(stride) + "\x85tR";
}

testing::ArchiveEntries EntriesOf(const std::filesystem::path& path) {
  ArchiveReader zip = ArchiveReader::Open(path, ArchiveReader::Format::kZip).value();
  testing::ArchiveEntries entries;
  while (const auto name = zip.Next().value()) {
    std::string content(1 << 16, '\0');
    content.resize(zip.Read(content).value());
    entries.emplace_back(name->substr(name->find('/')), content);
  }
  return entries;
}

class PyTorch : public ::testing::Test {
 protected:
  absl::StatusOr<File> ReadBytes(const std::string& bytes) {
    std::ofstream(path_, std::ios::binary) << bytes;
    return Read(path_);
  }
  absl::StatusOr<File> ReadPickle(const std::string& body) {
    return ReadBytes(testing::Zip({{"m/data.pkl", body + "."}, {"m/data/0", std::string(16, 0)}}));
  }

  testing::ScratchDir scratch_;
  std::filesystem::path path_ = scratch_ / "best.pt";
  std::mt19937 random_{1};
};

TEST_F(PyTorch, ResolvesSharedStoragesOffsetsAndStrides) {
  const auto file = Read(Fixture("views.pt"));
  ASSERT_THAT(file, IsOk());
  const auto& arrays = file->arrays;
  EXPECT_THAT(Floats(arrays.at("whole")), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(arrays.at("tied").bytes, arrays.at("whole").bytes);
  EXPECT_THAT(arrays.at("transposed").shape, ElementsAre(4, 3));
  EXPECT_THAT(Floats(arrays.at("transposed")), ElementsAre(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11));
  EXPECT_THAT(Floats(arrays.at("slice")), ElementsAre(5, 7, 9, 11));
  EXPECT_THAT(Floats(arrays.at("expanded")), ElementsAre(2, 3, 2, 3));
  EXPECT_THAT(arrays.at("scalar").shape, ElementsAre());
  EXPECT_THAT(Floats(arrays.at("scalar")), ElementsAre(11));
  EXPECT_THAT(arrays.at("empty").shape, ElementsAre(0, 4));
  EXPECT_THAT(Floats(arrays.at("parameter")), ElementsAre(0.5));
  EXPECT_EQ(arrays.at("nested.steps").bytes, "\7\0\0\0\0\0\0\0"s);
  EXPECT_EQ(arrays.at("nested.mask").type, Type::kBool);
  EXPECT_EQ(arrays.at("half").type, Type::kF16);

  const auto later_protocol = Read(Fixture("views_protocol4.pt"));
  ASSERT_THAT(later_protocol, IsOk());
  EXPECT_TRUE(SameArrays(*later_protocol, *file));
}

TEST_F(PyTorch, ReadsThePythonStudysCheckpoint) {
  UELU_SKIP_WITHOUT_REFERENCE_DATA();
  const auto file =
      Read(testing::ReferenceDir() / "reference/study_outputs/mixer/best_tuelu_seed1.pt");
  ASSERT_THAT(file, IsOk());
  EXPECT_THAT(file->arrays.at("head.weight").shape, ElementsAre(100, 192));
  const double rho = Floats(file->arrays.at("raw_uelu_beta")).at(0);
  EXPECT_NEAR(0.001 + std::log1p(std::exp(rho)), 1.131094, 1e-6);
}

TEST_F(PyTorch, RefusesAllButTensorsInDictionaries) {
  EXPECT_THAT(Read(Fixture("module.pt")),
              StatusIs(kInvalid, AllOf(HasSubstr("ReLU"), HasSubstr("state_dict"))));
  EXPECT_THAT(ReadPickle(Dictionary("cbuiltins\nprint\n" + Text("hello") + "\x85R")),
              StatusIs(kInvalid, HasSubstr("\"w\" holds builtins.print")));
  EXPECT_THAT(ReadPickle(Dictionary(Integer(3))), StatusIs(kInvalid, HasSubstr("an integer")));
  EXPECT_THAT(ReadPickle("]"), StatusIs(kInvalid, HasSubstr("a list")));
  EXPECT_THAT(ReadBytes(testing::Zip({{"notes.txt", "a"}})),
              StatusIs(kInvalid, HasSubstr("no data.pkl")));
}

TEST_F(PyTorch, PassesOverAllElseInATrainingState) {
  const std::string set = "\x8f(" + Integer(1) + "\x90";
  const std::string object = "cargparse\nNamespace\n)}\x92}b";
  const std::string call_of_a_call = "cbuiltins\ngetattr\n)R(" + std::string(40, 'N') + "tR";
  const auto file =
      ReadPickle("}(" + Text("seen") + set + Text("args") + object + "NC\2ab" + Text("hook") +
                 call_of_a_call + Text("model") + Dictionary(Tensor(0, 4, 1)) + "u");
  ASSERT_THAT(file, IsOk());
  EXPECT_THAT(file->arrays, ElementsAre(::testing::Key("model.w")));
}

TEST_F(PyTorch, ReadsAFileWhoseChecksumsAreAllZero) {
  std::string bytes = ReadFile(Fixture("views.pt")).value();
  for (const auto& [signature, offset] :
       {std::pair{"PK\3\4", 14}, {"PK\7\10", 4}, {"PK\1\2", 16}}) {
    for (auto at = bytes.find(signature); at != std::string::npos;
         at = bytes.find(signature, at + 1))
      bytes.replace(at + offset, 4, 4, '\0');
  }
  const auto file = ReadBytes(bytes);
  ASSERT_THAT(file, IsOk());
  EXPECT_TRUE(SameArrays(*file, Read(Fixture("views.pt")).value()));
}

TEST_F(PyTorch, ViewsStayWithinTheirStorage) {
  EXPECT_THAT(ReadPickle(Dictionary(Tensor(1, 2, 2))), IsOk());
  for (const std::string& tensor : {Tensor(2, 2, 2), Tensor(0, 5, 1), Tensor(0, 5, 1LL << 62)}) {
    EXPECT_THAT(ReadPickle(Dictionary(tensor)), StatusIs(kInvalid, HasSubstr("past the end")));
  }
  EXPECT_THAT(ReadPickle(Dictionary(Tensor(3, 2, -1))), StatusIs(kInvalid, HasSubstr("damaged")));
}

TEST_F(PyTorch, ASmallFileCannotDescribeAnEndlessOne) {
  EXPECT_THAT(ReadPickle(Dictionary(Tensor(0, 1LL << 40, 0))),
              StatusIs(kInvalid, HasSubstr("expand")));
  EXPECT_THAT(ReadPickle("}q\1" + Text("self") + "h\1s"), StatusIs(kInvalid, HasSubstr("nest")));
}

TEST_F(PyTorch, EveryTruncationIsNamed) {
  const std::string bytes = ReadFile(Fixture("views.pt")).value();
  for (std::size_t size = 0; size < bytes.size(); size += 1 + random_() % 8) {
    ASSERT_THAT(ReadBytes(bytes.substr(0, size)),
                StatusIs(kInvalid, AllOf(HasSubstr(path_.string()), HasSubstr("truncated"))))
        << size;
  }
}

TEST_F(PyTorch, NoMutationChangesTheArraysUnnoticed) {
  const File file = Read(Fixture("views.pt")).value();
  const std::string bytes = ReadFile(Fixture("views.pt")).value();
  for (int trial = 0; trial < 1500; ++trial) {
    const auto back = ReadBytes(Mutated(bytes, random_));
    ASSERT_TRUE(back.ok() ? SameArrays(*back, file) : absl::IsInvalidArgument(back.status()))
        << trial;
  }
}

// Zipped again, so that the checksums hold and the damage reaches the pickle's reader.
TEST_F(PyTorch, AMutatedPickleIsRefusedOrGivesWholeArrays) {
  const testing::ArchiveEntries original = EntriesOf(Fixture("views.pt"));
  ASSERT_EQ(original.front().first, "/data.pkl");
  for (int trial = 0; trial < 1500; ++trial) {
    testing::ArchiveEntries entries = original;
    entries.front().second = Mutated(entries.front().second, random_);
    const auto back = ReadBytes(testing::Zip(entries));
    ASSERT_TRUE(back.ok() || absl::IsInvalidArgument(back.status()));
    for (const auto& [name, array] : back.value_or(File()).arrays) {
      ASSERT_EQ(ByteCount(array.type, array.shape), std::ssize(array.bytes));
    }
  }
}

}  // namespace
}  // namespace uelu::weights
