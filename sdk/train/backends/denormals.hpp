// Denormal numbers arise late in training, and a CPU computes with them very slowly.
#ifndef UELU_SDK_TRAIN_BACKENDS_DENORMALS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_DENORMALS_HPP_

namespace uelu::train {

// While an instance exists, its thread reads and writes denormals as zero.
class DenormalsAsZero {
#ifdef __x86_64__
 public:
  DenormalsAsZero() { __builtin_ia32_ldmxcsr(saved_ | kFlushResults | kFlushOperands); }
  ~DenormalsAsZero() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x40;
  unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_DENORMALS_HPP_
