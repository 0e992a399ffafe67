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
    thread_local Buffer<Bf16> room;
    const AnyMatrix factor =
        precision_ == Precision::kBf16 ? AnyMatrix(Converted(weight, room)) : weight;
    forward_.PackTransposed(factor);
    backward_.Pack(factor);
  }

  void Forward(AnyMatrix x, const float* bias, AnyMatrix y) const override {
    Multiply(x, forward_.strips(), y, bias);
  }

  void Backward(AnyMatrix x, AnyMatrix dy, AnyMatrix dx, Matrix weight_gradient) const override {
    MultiplyTransposed(dy, x, weight_gradient, Into::kAdd);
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

  void Forward(AnyMatrix x, const float* bias, AnyMatrix y) const override {
    MultiplyUnpacked(x.As<float>(), weight_, Stored::kTransposed, y.As<float>(), bias);
  }

  void Backward(AnyMatrix x, AnyMatrix dy, AnyMatrix dx, Matrix weight_gradient) const override {
    MultiplyTransposed(dy, x, weight_gradient, Into::kAdd);
    if (dx.data != nullptr)
      MultiplyUnpacked(dy.As<float>(), weight_, Stored::kAsItIs, dx.As<float>());
  }

 private:
  Matrix weight_;
};

class EmulatedBf16Map final : public LinearMap {
 public:
  void Load(Matrix weight) override {
    thread_local Buffer<Bf16> room;
    exact_->Load(Converted(Converted(weight, room), input_room));
  }

  void Forward(AnyMatrix x, const float* bias, AnyMatrix y) const override {
    const Matrix sums = RoomFor(y, output_room);
    exact_->Forward(Converted(x, input_room), bias, sums);
    Copy(sums, y);
  }

  void Backward(AnyMatrix x, AnyMatrix dy, AnyMatrix dx, Matrix weight_gradient) const override {
    thread_local Buffer<float> room;
    const Matrix sums = dx.data != nullptr ? RoomFor(dx, room) : Matrix{};
    exact_->Backward(Converted(x, input_room), Converted(dy, output_room), sums, weight_gradient);
    Copy(sums, dx);
  }

 private:
  static inline thread_local Buffer<float> input_room;
  static inline thread_local Buffer<float> output_room;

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
