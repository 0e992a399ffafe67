// Loads and stores of PACK neighbouring values at once, which a kernel needs to reach the memory's
// speed. The address must be a multiple of the pack's size, or of 16 bytes if that is less.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_PACKS_CUH_
#define UELU_SDK_FORMULA_EMIT_CUDA_PACKS_CUH_

#include "sdk/formula/emit/cuda/arguments.hpp"

// The host defines PACK as a factor of the rows' length. This default suits any length.
#ifndef PACK
#define PACK 1
#endif

// A loop that is unrolled, so that the arrays which it indexes stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

namespace uelu::cuda {

// The bits of a pack of float32 or bf16 values. Either kind is read as float32.
template <int kValueBytes>
struct Pack {
  __device__ float operator[](int i) const {
    if (kValueBytes == 4) return __uint_as_float(words[i]);
    return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xffff0000u);
  }
  unsigned words[(kValueBytes * PACK + 3) / 4];
};

// Two values in one word, each rounded to the nearest bf16, with ties to even.
__device__ inline unsigned bf16_pair(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned word;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
#else
  const auto rounded = [](float value) {
    const unsigned bits = __float_as_uint(value);
    return value != value ? 0x7fffu : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
  };
  return rounded(low) | rounded(high) << 16;
#endif
}

// Nothing writes to a const array while a kernel runs, so __ldg tells the compiler that no store
// can alias it. __restrict__ would say the same, but is ignored on a struct's members.
template <typename Word, typename T>
__device__ inline Word fetch(const T* address) {
  return __ldg((const Word*)address);
}
// A pack of more than one value is always in global memory. There __ldca and __stwb are an ordinary
// load and store, but ones that the compiler cannot split.
template <typename Word, typename T>
__device__ inline Word fetch(T* address) {
  return PACK == 1 ? *(Word*)address : __ldca((const Word*)address);
}

template <typename T>
__device__ inline Pack<sizeof(T)> load(T* address) {
  constexpr int kBytes = sizeof(T) * PACK;
  Pack<sizeof(T)> pack;
  if constexpr (kBytes == 2) {
    pack.words[0] = fetch<unsigned short>(address);
  } else if constexpr (kBytes == 4) {
    pack.words[0] = fetch<unsigned>(address);
  } else if constexpr (kBytes == 8) {
    const uint2 two = fetch<uint2>(address);
    pack = {{two.x, two.y}};
  } else {
    EACH(i, kBytes / 16) {
      const uint4 four = fetch<uint4>(address + 16 / sizeof(T) * i);
      unsigned* words = pack.words + 4 * i;
      words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
    }
  }
  return pack;
}

// Returns what it stored, which in bf16 is rounded.
template <typename T>
__device__ inline Pack<sizeof(T)> store(T* address, const float* values) {
  constexpr int kBytes = sizeof(T) * PACK;
  Pack<sizeof(T)> pack;
  unsigned* words = pack.words;
  if constexpr (sizeof(T) == 4) {
    EACH(i, PACK) words[i] = __float_as_uint(values[i]);
  } else {
    EACH(i, (PACK + 1) / 2) words[i] = bf16_pair(values[2 * i], values[(2 * i + 1) % PACK]);
  }
  if constexpr (kBytes == 2) {
    *(unsigned short*)address = (unsigned short)words[0];
  } else if constexpr (kBytes == 4) {
    *(unsigned*)address = words[0];
  } else if constexpr (kBytes == 8) {
    __stwb((uint2*)address, uint2{words[0], words[1]});
  } else {
    EACH(i, kBytes / 16) {
      const unsigned* four = words + 4 * i;
      __stwb((uint4*)address + i, uint4{four[0], four[1], four[2], four[3]});
    }
  }
  return pack;
}

template <int kValueBytes>
__device__ inline void accumulate(float* sums, Pack<kValueBytes> pack) {
  EACH(i, PACK) sums[i] += pack[i];
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_PACKS_CUH_
