#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/buffer.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"

namespace uelu::kernels {
namespace {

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

}  // namespace

std::unique_ptr<LinearMap> MakeEmulatedBf16Map() { return std::make_unique<EmulatedBf16Map>(); }

}  // namespace uelu::kernels
