#include "tests/sdk/train/backends/cuda/emulation.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>
#include <dlfcn.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/cuda/c_library.hpp"
#include "tests/sdk/train/backends/cuda/builtins.cuh.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

using boost::context::fiber;
constexpr unsigned kLanes = cuda::kLanes;
constexpr unsigned kWarps = cuda::kWarps;

// Gives each kernel a function call_NAME, whose type does not depend on the kernel's arguments.
std::string CallersOf(std::string_view source) {
  std::string callers;
  for (const std::string_view line : absl::StrSplit(source, '\n')) {
    if (!line.starts_with("KERNEL ")) continue;
    const std::string_view head = line.substr(0, line.find('('));
    absl::SubstituteAndAppend(
        &callers,
        "extern \"C\" bool call_$0(const void* shape, const void* arguments, unsigned long bytes) {"
        " return call(uelu::cuda::$0, shape, arguments, bytes); }\n",
        head.substr(head.find(' ') + 1));
  }
  return callers;
}

// As builtins.cuh declares it.
struct Emulation {
  unsigned block, blocks, thread;
  void (*wait)(bool for_block);
  void (*refuse_misaligned)();
};

enum class Halt : std::uint8_t { kAtShuffle, kAtBarrier, kAtEnd, kMisaligned };

fiber scheduler;
Halt last_halt = Halt::kAtEnd;

void HaltThread(Halt halt) {
  last_halt = halt;
  fiber resumer = std::move(scheduler).resume();
  scheduler = std::move(resumer);
}

void WaitForOthers(bool for_block) { HaltThread(for_block ? Halt::kAtBarrier : Halt::kAtShuffle); }
void RefuseMisaligned() { HaltThread(Halt::kMisaligned); }

// Takes a warp as far as it can go alone.
Halt RunWarp(unsigned warp, std::vector<fiber>& threads, Emulation& emulation) {
  std::array<Halt, kLanes> halts{};
  while (halts[0] == Halt::kAtShuffle) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      emulation.thread = warp * kLanes + lane;
      fiber& thread = threads[emulation.thread];
      thread = std::move(thread).resume();
      halts.at(lane) = thread ? last_halt : Halt::kAtEnd;
      if (halts.at(lane) == Halt::kMisaligned) throw std::logic_error("an access is misaligned");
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
    // Unless it is hidden, GCC gives all libraries one copy of an inline function's shared memory.
    const std::string file = dir.Write(
        "kernels.cpp", absl::StrCat(cuda::kBuiltinsSource, "#pragma GCC visibility push(hidden)\n",
                                    source, "#pragma GCC visibility pop\n", CallersOf(source)));
    const ProgramOutput output = OrThrow(
        RunProgram({compiler != nullptr ? compiler : UELU_BUILD_COMPILER,
                    {"-std=c++17", "-O1", "-w", "-fno-strict-aliasing", "-fsanitize=alignment",
                     "-shared", "-fPIC", "-nostdlib", file, "-o", name}}));
    if (!output.exit.ok()) throw std::runtime_error(output.err);
    library = dlopen(name.c_str(), RTLD_NOW);
  }
  if (library == nullptr) throw std::runtime_error(dlerror());
  library_ = library;
}

void EmulatedKernels::Run(const char* kernel, const cuda::Grid& grid,
                          const cuda::Arguments& arguments) const {
  static boost::context::pooled_fixedsize_stack stacks(33 << 10);
  const auto run = reinterpret_cast<bool (*)(const void*, const void*, std::size_t)>(
      cuda::FindSymbol(library_, (std::string("call_") + kernel).c_str()));
  bool fits = true;
  Emulation& emulation = *static_cast<Emulation*>(dlsym(library_, "emulation"));
  std::vector<fiber> threads(std::size_t{kWarps} * kLanes);
  for (unsigned block = 0; block < grid.blocks; ++block) {
    emulation = {block, static_cast<unsigned>(grid.blocks), 0, WaitForOthers, RefuseMisaligned};
    for (fiber& thread : threads) {
      thread = fiber(std::allocator_arg, stacks, [&](fiber&& caller) {
        scheduler = std::move(caller);
        fits = run(&grid.shape, arguments.words.data(), 8 * arguments.words.size());
        return std::move(scheduler);
      });
    }
    RunBlock(threads, emulation);
  }
  if (!fits) throw std::logic_error(std::string(kernel) + " takes other arguments");
}

}  // namespace uelu::testing
