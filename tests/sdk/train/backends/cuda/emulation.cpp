#include "tests/sdk/train/backends/cuda/emulation.hpp"

#include <dlfcn.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

using boost::context::fiber;
constexpr unsigned kLanes = formula::kCudaLanes;
constexpr unsigned kWarps = formula::kCudaWarps;

// A lane may run ahead by one shuffle, so the lanes use two sets of places in turn.
constexpr std::string_view kCudaShim = R"(
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(...)
struct Index { unsigned x; };
struct { Index block, blocks, thread; void (*wait)(bool); } typedef Emulation;
extern "C" {
Emulation emulation;
float expf(float), expm1f(float), logf(float), log1pf(float), erff(float), erfcf(float),
    tanhf(float), sinf(float), cosf(float), atanf(float), sqrtf(float), fabsf(float),
    floorf(float), powf(float, float), fmaf(float, float, float);
}
#define blockIdx emulation.block
#define gridDim emulation.blocks
#define threadIdx emulation.thread
static void __syncthreads() { emulation.wait(true); }
static float __shfl_xor_sync(unsigned, float value, int mask) {
  static float places[2][1024];
  static int turns[1024];
  float* place = places[turns[threadIdx.x] ^= 1];
  place[threadIdx.x] = value;
  emulation.wait(false);
  return place[threadIdx.x ^ mask];
}
static float __int_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
template <typename T> static void atomicAdd(T* sum, T value) { *sum += value; }
)";

// As the shim declares it.
struct Emulation {
  unsigned block, blocks, thread;
  void (*wait)(bool for_block);
};

enum class Halt : std::uint8_t { kAtShuffle, kAtBarrier, kAtEnd };

fiber scheduler;
Halt last_halt = Halt::kAtEnd;

void WaitForOthers(bool for_block) {
  last_halt = for_block ? Halt::kAtBarrier : Halt::kAtShuffle;
  fiber resumer = std::move(scheduler).resume();
  scheduler = std::move(resumer);
}

// Takes a warp as far as it can go alone.
Halt RunWarp(unsigned warp, std::vector<fiber>& threads, Emulation& emulation) {
  std::array<Halt, kLanes> halts{};
  while (halts[0] == Halt::kAtShuffle) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      emulation.thread = warp * kLanes + lane;
      fiber& thread = threads[emulation.thread];
      thread = std::move(thread).resume();
      halts.at(lane) = thread ? last_halt : Halt::kAtEnd;
      if (halts.at(lane) != halts[0]) throw std::logic_error("a warp's lanes wait for each other");
    }
  }
  return halts[0];
}

// The warps go in either order, so that a missing barrier shows.
void RunBlock(std::vector<fiber>& threads, Emulation& emulation) {
  const auto nth = [&](unsigned i) { return emulation.block % 2 == 0 ? i : kWarps - 1 - i; };
  for (Halt halt = Halt::kAtBarrier; halt != Halt::kAtEnd;) {
    halt = RunWarp(nth(0), threads, emulation);
    for (unsigned i = 1; i < kWarps; ++i) {
      if (RunWarp(nth(i), threads, emulation) != halt)
        throw std::logic_error("a block's warps wait for each other");
    }
  }
}

}  // namespace

EmulatedKernels::EmulatedKernels(const std::string& source) {
  static std::map<std::string, void*> libraries;
  static const ScratchDir dir;
  void*& library = libraries[source];
  if (library == nullptr) {
    const char* compiler = std::getenv("UELU_TEST_COMPILER");
    const std::string name = dir / (std::to_string(libraries.size()) + ".so");
    const std::string file = dir.Write("kernels.cpp", std::string(kCudaShim) + source);
    const ProgramOutput output =
        OrThrow(RunProgram({compiler != nullptr ? compiler : UELU_BUILD_COMPILER,
                            {"-O1", "-w", "-shared", "-fPIC", "-nostdlib", file, "-o", name}}));
    if (!output.exit.ok()) throw std::runtime_error(output.err);
    library = dlopen(name.c_str(), RTLD_NOW);
  }
  if (library == nullptr) throw std::runtime_error(dlerror());
  library_ = library;
}

void EmulatedKernels::Run(const char* kernel, std::int64_t blocks,
                          const formula::CudaArguments& arguments) const {
  static boost::context::pooled_fixedsize_stack stacks(33 << 10);
  const auto run = reinterpret_cast<void (*)(formula::CudaArguments)>(dlsym(library_, kernel));
  Emulation& emulation = *static_cast<Emulation*>(dlsym(library_, "emulation"));
  std::vector<fiber> threads(std::size_t{kWarps} * kLanes);
  for (unsigned block = 0; block < blocks; ++block) {
    emulation = {block, static_cast<unsigned>(blocks), 0, WaitForOthers};
    for (fiber& thread : threads) {
      thread = fiber(std::allocator_arg, stacks, [&](fiber&& caller) {
        scheduler = std::move(caller);
        run(arguments);
        return std::move(scheduler);
      });
    }
    RunBlock(threads, emulation);
  }
}

}  // namespace uelu::testing
