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
};

extern "C" {
Emulation emulation;
float expf(float), expm1f(float), logf(float), log1pf(float), erff(float), erfcf(float),
    tanhf(float), sinf(float), cosf(float), atanf(float), sqrtf(float), fabsf(float), floorf(float),
    powf(float, float), fmaf(float, float, float);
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

static float __int_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }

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
