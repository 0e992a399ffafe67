// Stand-ins for what NVRTC declares itself, so that a C++ compiler or clang-tidy can read the
// kernels. emulation.cpp runs each thread as a fibre, and sets `emulation` before it resumes one.
// NOLINTBEGIN(misc-definitions-in-headers): each source is compiled alone.
#define __CUDACC__
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(...)

struct Dimension {
  unsigned x;
};
struct Emulation {
  Dimension block, blocks, thread;
  void (*wait)(bool for_block);
  void (*refuse_misaligned)();
};

struct alignas(8) uint2 {  // NOLINT(readability-identifier-naming): CUDA's name
  unsigned x, y;
};
struct alignas(16) uint4 {  // NOLINT(readability-identifier-naming): CUDA's name
  unsigned x, y, z, w;
};

extern "C" {
Emulation emulation;
float expf(float), expm1f(float), logf(float), log1pf(float), erff(float), erfcf(float),
    tanhf(float), sinf(float), cosf(float), atanf(float), sqrtf(float), fabsf(float), floorf(float),
    powf(float, float), fmaf(float, float, float);
// With -fsanitize=alignment, the compiler calls this before a misaligned access.
__attribute__((visibility("hidden"))) void __ubsan_handle_type_mismatch_v1(void*, void*) {
  emulation.refuse_misaligned();
}
}
// NOLINTEND(misc-definitions-in-headers)

#define blockIdx emulation.block
#define gridDim emulation.blocks
#define threadIdx emulation.thread

static void __syncthreads() { emulation.wait(true); }

// A lane may run ahead by one shuffle, so the lanes use two sets of places in turn.
static float __shfl_xor_sync(unsigned /*lanes*/, float value, int mask) {
  static float places[2][1024];
  static int turns[1024];
  float* place = places[turns[threadIdx.x] ^= 1];
  place[threadIdx.x] = value;
  emulation.wait(false);
  return place[threadIdx.x ^ mask];
}

static float __expf(float a) { return expf(a); }
static float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

// Clang checks the alignment of a reference, but not of a struct that is copied.
template <typename T>
static T __ldg(const T* address) {
  const T& place = *address;
  return place;
}
#define __ldca __ldg

template <typename T>
static void __stwb(T* address, T value) {
  T& place = *address;
  place = value;
}

template <typename T>
static void atomicAdd(T* sum, T value) {
  *sum += value;
}

// Calls a kernel as the driver does, unless the host's struct has another size than the kernel's.
template <typename Shape, typename Arguments>
static bool call(void (*kernel)(Shape, Arguments), const void* shape, const void* arguments,
                 unsigned long bytes) {
  if (bytes != sizeof(Arguments)) return false;
  kernel(*static_cast<const Shape*>(shape), *static_cast<const Arguments*>(arguments));
  return true;
}
