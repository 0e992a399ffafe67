// Compiles the vector kernels once for each instruction set. They are one unit because reading
// Highway's headers takes longer than compiling most of them.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdk/train/backends/cpu/kernels/each_target.cpp"
#include <hwy/foreach_target.h>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "sdk/train/backends/cpu/kernels/adamw.cpp"
#include "sdk/train/backends/cpu/kernels/arrange.cpp"
#include "sdk/train/backends/cpu/kernels/attention.cpp"
#include "sdk/train/backends/cpu/kernels/cross_entropy.cpp"
#include "sdk/train/backends/cpu/kernels/dropout.cpp"
#include "sdk/train/backends/cpu/kernels/layer_norm.cpp"
#include "sdk/train/backends/cpu/kernels/matmul.cpp"
#include "sdk/train/backends/cpu/kernels/muon.cpp"
#include "sdk/train/backends/cpu/kernels/query_key.cpp"
// NOLINTEND(bugprone-suspicious-include)
