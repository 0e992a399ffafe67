#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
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

}  // namespace

std::unique_ptr<LinearMap> MakeFloat32Map() {
  return std::make_unique<PanelMap>(Precision::kFloat32);
}

std::unique_ptr<LinearMap> MakePairedBf16Map() {
  return std::make_unique<PanelMap>(Precision::kBf16);
}

}  // namespace uelu::kernels
