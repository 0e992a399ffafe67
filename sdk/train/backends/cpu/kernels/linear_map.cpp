#include "sdk/train/backends/cpu/kernels/linear_map.hpp"

#include <hwy/targets.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"

namespace uelu::kernels {
namespace {

class PanelMap final : public LinearMap {
 public:
  explicit PanelMap(Precision precision) : precision_(precision) {}

  void Load(Matrix weight) override {
    forward_.PackTransposed(weight, precision_);
    backward_.Pack(weight, precision_);
  }

  void Forward(Matrix x, const float* bias, Matrix y) const override {
    Multiply(x, forward_.strips(), y, bias);
  }

  void Backward(Matrix x, Matrix dy, Matrix dx, Matrix weight_gradient) const override {
    MultiplyTransposed(dy, x, weight_gradient, Into::kAdd, precision_);
    if (dx.data != nullptr) Multiply(dy, backward_.strips(), dx);
  }

 private:
  Precision precision_;
  Panels forward_;
  Panels backward_;
};

class UnpackedMap final : public LinearMap {
 public:
  void Load(Matrix weight) override { weight_ = weight; }

  void Forward(Matrix x, const float* bias, Matrix y) const override {
    MultiplyUnpacked(x, weight_, Stored::kTransposed, y, bias);
  }

  void Backward(Matrix x, Matrix dy, Matrix dx, Matrix weight_gradient) const override {
    MultiplyTransposed(dy, x, weight_gradient, Into::kAdd);
    if (dx.data != nullptr) MultiplyUnpacked(dy, weight_, Stored::kAsItIs, dx);
  }

 private:
  Matrix weight_;
};

Matrix Rounded(Matrix matrix, Buffer<float>& buffer) {
  const Matrix rounded{buffer.Reserve(matrix.rows * matrix.columns), matrix.rows, matrix.columns};
  CopyRoundedToBf16(matrix, rounded);
  return rounded;
}

class EmulatedBf16Map final : public LinearMap {
 public:
  void Load(Matrix weight) override { exact_->Load(Rounded(weight, first_buffer)); }

  void Forward(Matrix x, const float* bias, Matrix y) const override {
    exact_->Forward(Rounded(x, first_buffer), bias, y);
  }

  void Backward(Matrix x, Matrix dy, Matrix dx, Matrix weight_gradient) const override {
    exact_->Backward(Rounded(x, first_buffer), Rounded(dy, second_buffer), dx, weight_gradient);
  }

 private:
  static inline thread_local Buffer<float> first_buffer;
  static inline thread_local Buffer<float> second_buffer;

  std::unique_ptr<LinearMap> exact_ = MakeFloat32Map();
};

bool CpuHas(dnnl::cpu_isa set) {
  // oneDNN's value for an instruction set has the bits of all the sets that it includes.
  const auto needed = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

}  // namespace

std::unique_ptr<LinearMap> MakeFloat32Map() {
  return std::make_unique<PanelMap>(Precision::kFloat32);
}

std::unique_ptr<LinearMap> MakeUnpackedFloat32Map() { return std::make_unique<UnpackedMap>(); }

std::unique_ptr<LinearMap> MakePairedBf16Map() {
  return std::make_unique<PanelMap>(Precision::kBf16);
}

std::unique_ptr<LinearMap> MakeEmulatedBf16Map() { return std::make_unique<EmulatedBf16Map>(); }

bool CpuHasBf16() { return CpuHas(dnnl::cpu_isa::avx512_core_bf16); }

std::unique_ptr<LinearMap> MakeBf16Map() {
  if (!CpuHasBf16()) return MakeEmulatedBf16Map();
  // Highway has no target for Cooper Lake's bf16.
  const bool tiles_are_native = (hwy::SupportedTargets() & HWY_AVX3_ZEN4) != 0;
  return tiles_are_native && !CpuHas(dnnl::cpu_isa::avx512_core_amx) ? MakePairedBf16Map()
                                                                     : MakeOneDnnBf16Map();
}

}  // namespace uelu::kernels
