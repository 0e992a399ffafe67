#include <hwy/targets.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "sdk/train/backends/cpu/kernels/linear_map.hpp"

namespace uelu::kernels {
namespace {

bool CpuHas(dnnl::cpu_isa set) {
  // Each of oneDNN's instruction sets has the bits of those that it includes.
  const auto needed = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

}  // namespace

bool CpuHasBf16() { return CpuHas(dnnl::cpu_isa::avx512_core_bf16); }

std::unique_ptr<LinearMap> MakeBf16Map() {
  if (!CpuHasBf16()) return MakeEmulatedBf16Map();
  // Highway has no target for Cooper Lake's bf16.
  const bool tiles_are_native = (hwy::SupportedTargets() & HWY_AVX3_ZEN4) != 0;
  return tiles_are_native && !CpuHas(dnnl::cpu_isa::avx512_core_amx) ? MakePairedBf16Map()
                                                                     : MakeOneDnnBf16Map();
}

}  // namespace uelu::kernels
