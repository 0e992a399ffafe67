#include "plugins/experiments/data/download/download.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>

#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {
namespace {

using testing::FileResponse;
using ::testing::Not;
using testing::Response;
using ::testing::SizeIs;
using ::testing::StartsWith;

struct Downloading : DataFolder {
  Downloading() {
    for (int i = 0; i < 20000; ++i) content += std::to_string(i);
    file = Publish("set", "a.bin", content);
  }

  LoopbackServer::Handler Serve() const {
    return [this](const std::string& head, int) { return FileResponse(head, content); };
  }
  absl::Status From(const LoopbackServer& mirror) {
    GoOnline(mirror);
    return Obtain(file, request, recorder.host()).status();
  }
  void ExpectOnlyTheFile() const {
    EXPECT_THAT(Files(), ElementsAre("set/a.bin"));
    EXPECT_TRUE(ReadFile(scratch / "set/a.bin").value_or("") == content);
  }
  auto SaysWhereToGetIt(const std::string& cause) const {
    return StatusIs(kNotFound, AllOf(HasSubstr(cause), HasSubstr("http://origin.invalid/a.bin"),
                                     HasSubstr((scratch / "set/a.bin").string())));
  }

  std::string content;
  RemoteFile file;
};

TEST_F(Downloading, FetchesOnceAndReportsProgress) {
  const LoopbackServer server(Serve());
  ASSERT_THAT(From(server), IsOk());
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
  EXPECT_THAT(server.requests(), ElementsAre(StartsWith("GET /a.bin ")));
  EXPECT_EQ(recorder.progress, file.bytes);
}

TEST_F(Downloading, UsesTheFilesOwnAddressAndFollowsRedirects) {
  const LoopbackServer store(Serve());
  const LoopbackServer origin([&](const std::string&, int) {
    return Response(302, "moved", "Location: " + store.url() + "blob\r\n");
  });
  file.base_url = origin.url();
  request.offline = false;
  ASSERT_THAT(Obtain(file, request, recorder.host()), IsOk());
  ExpectOnlyTheFile();
}

TEST_F(Downloading, GoesThroughTheEnvironmentsProxy) {
  const LoopbackServer mirror(Serve());
  const LoopbackServer proxy(Serve());
  setenv("http_proxy", proxy.url().c_str(), 1);
  EXPECT_THAT(From(mirror), IsOk());
  unsetenv("http_proxy");
  EXPECT_THAT(proxy.requests(), ElementsAre(StartsWith("GET " + mirror.url() + "a.bin ")));
  EXPECT_THAT(mirror.requests(), IsEmpty());
}

TEST_F(Downloading, AFolderCanBeTheMirror) {
  const testing::ScratchDir shelf;
  request.mirror = shelf.Write("50% #1/a.bin", content).parent_path();
  request.offline = false;
  ASSERT_THAT(Obtain(file, request, recorder.host()), IsOk());
  ExpectOnlyTheFile();
}

TEST_F(Downloading, ResumesForAsLongAsItGetsFurther) {
  const LoopbackServer server([&](const std::string& head, int) {
    const std::string whole = FileResponse(head, content);
    return whole.substr(0, whole.find("\r\n\r\n") + 4 + 10000);
  });
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
  ASSERT_THAT(server.requests(), SizeIs(9));
  EXPECT_THAT(server.requests()[8], HasSubstr("Range: bytes=80000-"));
}

TEST_F(Downloading, RetriesABusyServerButNotForEver) {
  const LoopbackServer server([&](const std::string& head, int number) {
    return number < 5 ? Response(503, "busy") : FileResponse(head, content);
  });
  EXPECT_THAT(From(server), SaysWhereToGetIt("503"));
  EXPECT_THAT(server.requests(), SizeIs(4));
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
}

TEST_F(Downloading, StartsAfreshIfTheServerCannotResume) {
  scratch.Write("set/a.bin.partial", content.substr(0, 100));
  const LoopbackServer server([&](const std::string&, int) { return Response(200, content); });
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
}

TEST_F(Downloading, StartsAfreshIfThePartialFileIsWrong) {
  const LoopbackServer server(Serve());
  for (const std::string& partial : {std::string("<html>"), content + "more"}) {
    std::filesystem::remove(scratch / "set/a.bin");
    scratch.Write("set/a.bin.partial", partial);
    ASSERT_THAT(From(server), IsOk());
    ExpectOnlyTheFile();
  }
}

TEST_F(Downloading, KeepsNothingThatIsNotTheFile) {
  const std::vector<std::pair<std::string, std::string>> answers = {
      {Response(200, "<html>Please sign in</html>"), "checksum"},
      {Response(200, "x" + content.substr(1)), "checksum"},
      {Response(200, content + "x"), "more bytes"},
      {Response(404, "<html>Not found</html>"), "404"},
      {Response(302, "", "Location: /a.bin\r\n"), "redirects"}};
  for (const auto& answer : answers) {
    const LoopbackServer server([&](const std::string&, int) { return answer.first; });
    EXPECT_THAT(From(server), SaysWhereToGetIt(answer.second));
    EXPECT_THAT(Files(), IsEmpty());
  }
}

TEST_F(Downloading, OfflineTouchesNeitherTheNetworkNorTheFolder) {
  const LoopbackServer server(Serve());
  request.mirror = server.url();
  EXPECT_THAT(Obtain(file, request, recorder.host()), SaysWhereToGetIt("downloads are off"));
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(Downloading, AServerThatIsGoneIsNamed) {
  GoOnline(LoopbackServer(Serve()));
  EXPECT_THAT(Obtain(file, request, recorder.host()), SaysWhereToGetIt("connect"));
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Downloading, StopsOnRequestAndGoesOnLater) {
  const LoopbackServer server([&](const std::string& head, int number) {
    return FileResponse(head, content).substr(0, number == 0 ? 5000 : std::string::npos);
  });
  recorder.should_stop = [&] { return recorder.progress > 0; };
  EXPECT_TRUE(absl::IsCancelled(From(server)));
  EXPECT_THAT(Files(), ElementsAre("set/a.bin.partial"));
  recorder.should_stop = [] { return false; };
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
  EXPECT_THAT(server.requests().back(), HasSubstr("Range: bytes="));
}

TEST_F(Downloading, RivalsShareOneTransfer) {
  constexpr int kRivals = 4;
  std::atomic<int> started = 0;
  const LoopbackServer server([&](const std::string& head, int) {
    while (started < kRivals) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return FileResponse(head, content);
  });
  GoOnline(server);
  std::vector<std::jthread> rivals(kRivals);
  for (std::jthread& rival : rivals) {
    rival = std::jthread([&] {
      testing::RecordingHost own;
      own.should_stop = [&started, counted = false]() mutable {
        if (!std::exchange(counted, true)) ++started;
        return false;
      };
      EXPECT_THAT(Obtain(file, request, own.host()), IsOk());
    });
  }
  rivals.clear();
  ExpectOnlyTheFile();
  EXPECT_THAT(server.requests(), ElementsAre(Not(HasSubstr("Range"))));
}

TEST_F(Downloading, WorksWhereThereIsNoLock) {
  std::filesystem::create_directories(scratch / "set/.a.bin.lock");
  ASSERT_THAT(From(LoopbackServer(Serve())), IsOk());
  ExpectOnlyTheFile();
}

}  // namespace
}  // namespace uelu::data
