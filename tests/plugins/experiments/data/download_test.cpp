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

std::chrono::milliseconds slept;

// Sets a variable for as long as it lives.
struct Variable {
  Variable(const char* variable, const std::string& value) : name(variable) {
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { unsetenv(name); }
  const char* name;
};

struct Downloading : DataFolder {
  Downloading() {
    slept = {};
    for (const char* variable :
         {"REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE", "CURL_CA_BUNDLE"})
      unsetenv(variable);
    for (int i = 0; i < 20000; ++i) content += std::to_string(i);
    file = Publish("set", "a.bin", content);
  }

  LoopbackServer::Handler Serve() const {
    return [this](const std::string& head, int) { return FileResponse(head, content); };
  }
  absl::Status From(const LoopbackServer& mirror) {
    GoOnline(mirror);
    return Obtain(file, request, recorder.host(), "",
                  [](std::chrono::milliseconds time) { slept += time; })
        .status();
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
  EXPECT_THAT(recorder.progress, ::testing::ElementsAre(::testing::Pair(::testing::_, file.bytes)));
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
    return number < 8 ? Response(503, "busy") : FileResponse(head, content);
  });
  EXPECT_THAT(From(server), SaysWhereToGetIt("503"));
  EXPECT_THAT(server.requests(), SizeIs(7));
  EXPECT_EQ(slept, std::chrono::seconds(63));
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
}

TEST_F(Downloading, WaitsForAsLongAsTheServerAsksAndSaysSo) {
  const std::vector<std::string> asks = {
      "Retry-After: 40\r\n", "RateLimit: \"resolvers\";r=0;t=200\r\n", "Retry-After: 7200\r\n"};
  const LoopbackServer server(
      [&](const std::string&, int number) { return Response(429, "", asks.at(number)); });
  EXPECT_THAT(From(server), SaysWhereToGetIt("asks to be left for 7200 s"));
  EXPECT_EQ(slept, std::chrono::seconds(240));
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("429; trying again in 40 s"), HasSubstr("in 200 s")));
}

TEST_F(Downloading, ForgetsItsSetbacksAfterProgress) {
  const LoopbackServer server([&](const std::string& head, int number) {
    return number % 3 < 2 ? Response(503, "") : FileResponse(head, content).substr(0, 20000);
  });
  ASSERT_THAT(From(server), IsOk());
  ExpectOnlyTheFile();
  EXPECT_EQ(slept, std::chrono::seconds(5 * (1 + 2)));
}

TEST_F(Downloading, GivesHuggingFacesTokenToItsEndpointAlone) {
  const LoopbackServer store(Serve());
  const LoopbackServer hub([&](const std::string&, int) {
    return Response(302, "", "Location: " + store.url() + "blob\r\n");
  });
  const Variable endpoint("HF_ENDPOINT", hub.url());
  const Variable token("HF_TOKEN", "hf_secret\n");
  const Variable no_way_out("https_proxy", store.url());
  request.offline = false;
  for (const std::string& base : {std::string("https://huggingface.co/datasets/x/"), store.url()}) {
    file.base_url = base;
    ASSERT_THAT(Obtain(file, request, recorder.host()), IsOk());
    std::filesystem::remove(scratch / "set/a.bin");
  }
  file.base_url = "https://huggingface.co/datasets/x/";
  ASSERT_THAT(From(store), IsOk());
  EXPECT_THAT(hub.requests(), ElementsAre(AllOf(StartsWith("GET /datasets/x/a.bin "),
                                                HasSubstr("Bearer hf_secret\r\n"))));
  EXPECT_THAT(store.requests(), AllOf(SizeIs(3), ::testing::Each(Not(HasSubstr("secret")))));
}

TEST_F(Downloading, TrustsTheEnvironmentsCertificatesForAServerAndAProxy) {
  const testing::Certificate certificate;
  const testing::ScratchDir trusted;
  const std::string pem = trusted.Write(certificate.hashed_name, certificate.pem);
  const LoopbackServer secure(Serve(), &certificate);
  const LoopbackServer plain(Serve());
  EXPECT_THAT(From(secure), SaysWhereToGetIt("SSL_CERT_FILE"));
  for (const std::string name :
       {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"}) {
    const Variable trust(name.c_str(), name == "SSL_CERT_DIR" ? trusted.path().string() : pem);
    EXPECT_THAT(From(secure), IsOk()) << name;
    std::filesystem::remove(scratch / "set/a.bin");
    const Variable proxy("http_proxy", secure.url());
    EXPECT_THAT(From(plain), IsOk()) << name;
    std::filesystem::remove(scratch / "set/a.bin");
  }
  EXPECT_THAT(secure.requests(), SizeIs(8));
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
  recorder.should_stop = [&] {
    return !recorder.progress.empty() && recorder.progress.begin()->second > 0;
  };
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
