// The machine's NVIDIA cards, and which of them can run uelu.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_CARDS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_CARDS_HPP_

#include <string>
#include <vector>

namespace uelu::cuda {

struct Card {
  int index = 0;  // as in "cuda:1"
  std::string name;
  int capability = 0;      // such as 86, for compute capability 8.6
  std::string obstacle{};  // why it cannot run uelu; empty if it can

  bool HasBf16AndTf32() const { return capability >= 80; }
  // Such as "cuda:1 (Tesla T4) has compute capability 7.5".
  std::string Describe() const;
};

// Asks the driver about one card. It does not check the card, so `obstacle` is left empty.
Card CardAt(int index);

// The cards that the driver shows to this process, in CUDA's order. None of their memory is taken.
// `libtorch_config` is LibTorch's account of its build, which names the cards that it has code for.
std::vector<Card> ListCards(const std::string& libtorch_config);

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_CARDS_HPP_
