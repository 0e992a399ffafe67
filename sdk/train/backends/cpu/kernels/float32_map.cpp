#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"

namespace uelu::kernels {
namespace {

class Float32Map final : public LinearMap {
 public:
  void Load(Matrix weight) override {
    forward_.PackTransposed(weight);
    backward_.Pack(weight);
  }

  void Forward(Matrix x, const float* bias, Matrix y) const override {
    Multiply(x, forward_.strips(), y, bias);
  }

  void Backward(Matrix x, Matrix dy, Matrix dx, Matrix weight_gradient) const override {
    MultiplyTransposed(dy, x, weight_gradient, Into::kAdd);
    if (dx.data != nullptr) Multiply(dy, backward_.strips(), dx);
  }

 private:
  Panels forward_;
  Panels backward_;
};

}  // namespace

std::unique_ptr<LinearMap> MakeFloat32Map() { return std::make_unique<Float32Map>(); }

}  // namespace uelu::kernels
