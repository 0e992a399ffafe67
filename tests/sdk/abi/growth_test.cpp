// A plugin of today's SDK, called by a host of another release.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstring>
#include <uelu/experiment.hpp>

#include "tests/support/recording_host.hpp"

namespace uelu::testing {
namespace {

// The first `size` bytes of a struct, as another version has it. Any that it adds are rubbish.
template <typename Struct>
std::vector<char> AtSize(Struct current, std::size_t size) {
  current.size = size;
  std::vector<char> bytes(size, '\x7F');
  std::memcpy(bytes.data(), &current, std::min(size, sizeof(Struct)));
  return bytes;
}

class Growth : public ::testing::Test {
 protected:
  std::int32_t Call(std::size_t request_size, std::size_t host_size) {
    const Experiment experiment{.run = [](const Request& request, const Host& host) {
      for (const auto& [name, text] : host.TrialIdentity()) host.RecordFact(name, text);
      host.AllowProcessReuse();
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
}

TEST_F(Growth, APluginRefusesAnEarlierHost) {
  EXPECT_EQ(Call(sizeof(UeluRequest), offsetof(UeluHost, get_extension)), UELU_BAD_INPUT);
  EXPECT_THAT(recording.error, ::testing::HasSubstr("built for a later release of uelu"));
  EXPECT_TRUE(recording.tables.empty());
}

TEST_F(Growth, APluginUsesTheExtensionsThatTheHostHas) {
  recording.identity = {{"seed", "7"}, {"data", "abc"}};
  ASSERT_EQ(Call(sizeof(UeluRequest), sizeof(UeluHost)), UELU_DONE);
  EXPECT_EQ(recording.facts, recording.identity);
  EXPECT_TRUE(recording.reuse_allowed);
}

TEST_F(Growth, APluginRunsWithoutTheExtensionsThatTheHostLacks) {
  recording.identity = {{"seed", "7"}};
  recording.abi.get_extension = [](void*, const char*) -> const void* { return nullptr; };
  ASSERT_EQ(Call(sizeof(UeluRequest), sizeof(UeluHost)), UELU_DONE);
  EXPECT_TRUE(recording.facts.empty());
  EXPECT_FALSE(recording.reuse_allowed);
}

}  // namespace
}  // namespace uelu::testing
