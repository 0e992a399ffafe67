// A plugin of today's SDK, called by a host whose structs are shorter or longer.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstring>
#include <uelu/experiment.hpp>

#include "tests/support/recording_host.hpp"

namespace uelu::testing {
namespace {

// The first `size` bytes of a struct, as another version has it. Any that it adds are rubbish.
template <typename Struct>
std::vector<char> AtSize(Struct whole, std::size_t size) {
  whole.size = size;
  std::vector<char> bytes(size, '\x7F');
  std::memcpy(bytes.data(), &whole, std::min(size, sizeof(Struct)));
  return bytes;
}

class Growth : public ::testing::Test {
 protected:
  std::int32_t Call(std::size_t request_size, std::size_t host_size) {
    const Experiment experiment{.run = [](const Request& request, const Host& host) {
      host.RecordFact("library", "1.0");
      host.RecordRow("got", {{"seed", request.seed}, {"seconds", request.checkpoint_seconds}});
    }};
    Loan loan;
    const Request request{.seed = 7, .checkpoint_seconds = 30};
    return detail::NamedExperiment::Run(
        &experiment,
        reinterpret_cast<UeluRequest*>(AtSize(*request.Lend(loan), request_size).data()),
        reinterpret_cast<UeluHost*>(AtSize(recording.abi, host_size).data()));
  }

  RecordingHost recording;
};

TEST_F(Growth, APluginIgnoresWhatALaterHostAdds) {
  ASSERT_EQ(Call(sizeof(UeluRequest) + 16, sizeof(UeluHost) + 16), UELU_DONE);
  EXPECT_THAT(recording.tables["got"].values, ::testing::ElementsAre(7, 30));
  EXPECT_EQ(recording.facts["library"], "1.0");
}

TEST_F(Growth, APluginReadsWhatAnEarlierHostLacksAsZero) {
  ASSERT_EQ(Call(offsetof(UeluRequest, path), offsetof(UeluHost, record_fact)), UELU_DONE);
  EXPECT_THAT(recording.tables["got"].values, ::testing::ElementsAre(7, 0));
  EXPECT_TRUE(recording.facts.empty());
}

TEST_F(Growth, APluginNamesACallThatItNeedsAndAnEarlierHostLacks) {
  EXPECT_EQ(Call(sizeof(UeluRequest), offsetof(UeluHost, record_row)), UELU_FAILED);
  EXPECT_THAT(recording.error, ::testing::HasSubstr("`record_row`, which this host lacks"));
}

}  // namespace
}  // namespace uelu::testing
