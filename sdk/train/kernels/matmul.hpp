// float32 matrix products on the calling thread.
//
// These are our own because a BLAS call lays out both its operands anew each time, whereas a weight
// serves many products between updates. matmul_bench compares them with the libraries'.
#ifndef UELU_SDK_TRAIN_KERNELS_MATMUL_HPP_
#define UELU_SDK_TRAIN_KERNELS_MATMUL_HPP_

#include <cstdint>

#include "sdk/train/kernels/buffer.hpp"
#include "sdk/train/kernels/matrix.hpp"

namespace uelu::kernels {

// A right-hand factor, cut into strips of columns that a product reads from end to end.
class Panels {
 public:
  void Pack(Matrix b);
  void PackTransposed(Matrix b);

  std::int64_t width() const { return width_; }
  // The strip that starts at `column`, from `row` down. Its rows are width() apart.
  float* At(std::int64_t row, std::int64_t column) const {
    return buffer_.data() + column * rows_ + row * width_;
  }

 private:
  void Shape(std::int64_t rows, std::int64_t columns);

  Buffer<float> buffer_;
  std::int64_t rows_ = 0;
  std::int64_t width_ = 0;
};

// c = a b, plus `bias` on each row unless that is null. It uses as many of b's leading rows and
// columns as a and c call for.
void Multiply(Matrix a, const Panels& b, Matrix c, const float* bias = nullptr);

// c += a' b.
void AddTransposedProduct(Matrix a, Matrix b, Matrix c);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_KERNELS_MATMUL_HPP_
