// The device and the precision that a request gets, on cards that a mock driver lists.
#include "sdk/train/backends/hardware.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "sdk/base/status.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::train {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Cards : public ::testing::Test {
 protected:
  // As PyTorch's wheel for CUDA 13 describes itself.
  static constexpr const char* kWheel =
      "  - CUDA Runtime 13.0\n  - NVCC architecture flags: -gencode;arch=compute_75,code=sm_75;"
      "-gencode;arch=compute_80,code=sm_80;-gencode;arch=compute_86,code=sm_86;"
      "-gencode;arch=compute_90,code=sm_90;-gencode;arch=compute_100,code=sm_100;"
      "-gencode;arch=compute_120,code=sm_120\n  - CuDNN 92.7\n";

  void SetUp() override {
    UELU_SKIP_ON_A_REAL_GPU();
    const auto driver = testing::BuildDir() / "tests/mock_cuda/libcuda.so.1";
    ASSERT_NE(dlopen(driver.c_str(), RTLD_NOW), nullptr) << driver;
  }
  void TearDown() override { unsetenv("MOCK_CARDS"); }

  static Hardware With(const char* capabilities, const char* libtorch = kWheel) {
    setenv("MOCK_CARDS", capabilities, /*overwrite=*/1);
    return {cuda::ListCards(libtorch)};
  }

  static absl::StatusOr<HardwareChoice> Choose(const Hardware& hardware, const char* device,
                                               const char* precision = "float32",
                                               bool of_our_layers = true) {
    Request request{.settings = Settings::Defaults(BackendSettings()), .device = device};
    request.settings.Set(Value::Text("precision", precision));
    return ChooseHardware(request, hardware, of_our_layers);
  }

  static std::string Refusal(const absl::StatusOr<HardwareChoice>& choice) {
    return IsBadInput(choice.status()) ? std::string(choice.status().message()) : "not refused";
  }
};

TEST_F(Cards, ThoseThatLibTorchHasCodeForAreUsable) {
  EXPECT_THAT(Choose(With("60 61 70 75 80 86 89 90 103 110 120 121 130"), "auto")->gpus,
              ElementsAre(3, 4, 5, 6, 7, 8, 10, 11));
  EXPECT_EQ(With("110").cards[0].obstacle,
            "this LibTorch has code only for 7.5, 8.0, 8.6, 9.0, 10.0, 12.0");
  const char* with_ptx =
      "-gencode;arch=compute_86,code=sm_86;-gencode;arch=compute_90,"
      "code=sm_90a;-gencode;arch=compute_90,code=compute_90";
  EXPECT_THAT(Choose(With("80 89 90 130", with_ptx), "auto")->gpus, ElementsAre(1, 2, 3));
  EXPECT_THAT(Choose(With("75", "a build that names no cards"), "auto")->gpus, ElementsAre(0));
}

TEST_F(Cards, OneThatNvrtcCannotCompileForIsNotUsable) {
  const int least = cuda::LeastCapabilityOfNvrtc();
  if (least == 0) GTEST_SKIP() << "there is no NVRTC";
  EXPECT_EQ(cuda::CompileWithNvrtc("", least).status(), absl::OkStatus());
  EXPECT_THAT(With("30", "-gencode;arch=compute_30,code=sm_30").cards[0].obstacle,
              HasSubstr("NVRTC needs"));
}

TEST(OpenNvrtc, BringsItsBuiltinsAndPrefersACopyThatIsLoaded) {
  EXPECT_EQ(cuda::OpenNvrtc("libnvrtc.so.99"), nullptr);
  void* library = cuda::OpenNvrtc(testing::BuildDir() / "tests/mock_cuda/libnvrtc.so.99");
  ASSERT_NE(library, nullptr);
  EXPECT_NE(dlopen("libnvrtc-builtins.so.99.1", RTLD_NOW), nullptr);  // as NVRTC itself would
  EXPECT_EQ(cuda::OpenNvrtc("libnvrtc.so.99"), library);
}

TEST_F(Cards, AnOldOneBesideGoodOnesGetsNoRunWhereverItIs) {
  for (const char* device : {"auto", "cuda"}) {
    testing::RecordingHost recording;
    Choose(With("61 90 70 90"), device)->Record(recording.host());
    EXPECT_EQ(recording.facts["device"], "cuda:1");
    EXPECT_EQ(recording.facts["usable_gpus"], "1,3");
    EXPECT_THAT(recording.notices,
                ElementsAre("cuda:0 (Mock 61) has compute capability 6.1, and this LibTorch needs "
                            "7.5 or more, so it gets no run",
                            HasSubstr("cuda:2 (Mock 70)")));
  }
  EXPECT_THAT(Choose(With("61 90 90"), "cuda:2")->gpus, ElementsAre(2));
  EXPECT_THAT(Choose(With("61 90 90"), "cuda:2")->notices, IsEmpty());
  EXPECT_THAT(Refusal(Choose(With("61 90"), "cuda:0")), HasSubstr("needs 7.5 or more"));
  EXPECT_THAT(Refusal(Choose(With("61 90"), "cuda:2")), HasSubstr("the last GPU is cuda:1"));
}

TEST_F(Cards, WithOnlyOldOnesAutoIsTheCpuAndSaysWhy) {
  testing::RecordingHost recording;
  Choose(With("70"), "auto")->Record(recording.host());
  EXPECT_THAT(recording.facts, ElementsAre(::testing::Pair("device", "cpu")));
  EXPECT_THAT(recording.notices, ElementsAre(HasSubstr("compute capability 7.0")));
  EXPECT_THAT(Refusal(Choose(With("70"), "cuda")),
              AllOf(HasSubstr("compute capability 7.0"), HasSubstr("--device cpu")));
}

TEST_F(Cards, Bf16AndTf32AreRefusedBelowCapability8) {
  for (const char* precision : {"bf16", "tf32"}) {
    EXPECT_THAT(Refusal(Choose(With("80 75"), "auto", precision)),
                AllOf(HasSubstr(precision), HasSubstr("8.0 or more, and cuda:1 (Mock 75)")));
    EXPECT_EQ(Choose(With("80 75"), "cuda:0", precision)->precision, precision);
    EXPECT_EQ(Choose(With("61 80"), "auto", precision)->precision, precision);
  }
}

TEST_F(Cards, AutoIsBf16WhereAllThatGetRunsHaveIt) {
  const auto settled = [](Hardware hardware, bool cpu_has_bf16, const char* device = "auto") {
    hardware.cpu_has_bf16 = cpu_has_bf16;
    EXPECT_EQ(Choose(hardware, device, "auto", /*of_our_layers=*/false)->precision, "float32");
    return Choose(hardware, device, "auto")->precision;
  };
  EXPECT_EQ(settled(With("80 90"), false), "bf16");
  EXPECT_EQ(settled(With("61 90"), false), "bf16");
  EXPECT_EQ(settled(With("90 75"), true), "float32");
  EXPECT_EQ(settled(With("90 75"), false, "cuda:0"), "bf16");
  EXPECT_EQ(settled(With("90"), false, "cpu"), "float32");
  EXPECT_EQ(settled(With("61"), true), "bf16");
  EXPECT_EQ(settled({}, true), "bf16");
  EXPECT_EQ(settled({}, false), "float32");
  EXPECT_EQ(settled(With("90"), true, /*device=*/""), "float32");
}

}  // namespace
}  // namespace uelu::train
