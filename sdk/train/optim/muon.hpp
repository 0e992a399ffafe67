// Muon, as torch.optim.Muon computes it, except that the orthogonalisation is float32, not bf16.
#ifndef UELU_SDK_TRAIN_OPTIM_MUON_HPP_
#define UELU_SDK_TRAIN_OPTIM_MUON_HPP_

#include <algorithm>
#include <cmath>

#include "sdk/train/optim/adamw.hpp"

namespace uelu::train {

// For each hidden matrix, with gradient g, learning rate `rate` and keep = 1 - rate * weight_decay:
//   m += (1 - momentum)(g - m);  u = g + momentum (m - g)
//   weight = weight * keep - rate * sqrt(max(1, rows / columns)) * orthogonalised u
//
// To orthogonalise u is to divide it by its norm, and then to take Newton-Schulz steps, which bring
// its singular values near 1:
//   A = X X';  X = kLinear X + (kCubic A + kQuintic A A) X
class Muon final : public Optimiser {
 public:
  static constexpr int kNewtonSchulzSteps = 5;
  static constexpr double kLinear = 3.4445, kCubic = -4.7750, kQuintic = 2.0315;
  static constexpr double kLeastNorm = 1e-7;
  // The order of the coefficients.
  enum Coefficient : std::uint8_t { kRate, kKeep };

  // One matrix in the flat tensors. A convolution's has a row for each output channel.
  struct Matrix {
    double RateFactor() const {
      return std::sqrt(std::max(1.0, static_cast<double>(rows) / static_cast<double>(columns)));
    }

    std::int64_t offset, rows, columns;
  };

  // Each of the group's weights must hold hidden matrices.
  Muon(const ParameterGroup& group, double its_momentum);

  std::vector<double> Coefficients(double learning_rate, std::int64_t step) const override;
  const Tensor& momenta() const { return state.at(kMomenta); }

  // Matrices of one shape are multiplied as a batch, which saves most of a GPU's kernel launches.
  std::vector<std::vector<Matrix>> MatricesByShape() const;
  // Takes and gives a contiguous batch of matrices.
  static Tensor Orthogonalised(const Tensor& stacked);

  const double momentum;
  const std::vector<Matrix> matrices;

 private:
  static constexpr const char* kMomenta = "muon/m/";

  void Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) override;
};

// Muon for the hidden matrices, and AdamW for the other weights. The maker throws BadInput if the
// model has no hidden matrix.
OptimisersMaker MuonWithAdamW(double momentum, const AdamWOptions& adamw);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_MUON_HPP_
