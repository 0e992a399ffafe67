#include "sdk/train/formula_watch.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "sdk/formula/blame.hpp"

namespace uelu::train {

FormulaWatch::FormulaWatch(const Learner& learner)
    : formula_(learner.formula()),
      kernel_(formula_),
      sites_(learner.Sites()),
      found_at_(sites_.size()) {}

Observer FormulaWatch::observer() {
  return [this](std::size_t site, const Tensor& z) {
    const std::string blame = Search(sites_[site], z.detach().cpu().contiguous());
    const std::scoped_lock lock(mutex_);
    if (blame.empty() || site >= found_at_) return;
    found_at_ = site;
    finding_ = absl::StrCat("at site ", site, ", ", blame);
  };
}

// The kernel finds a faulty row quickly, and the scalar form then explains it.
std::string FormulaWatch::Search(const SiteState& site, const Tensor& z) const {
  const std::int64_t channels = z.size(-1);
  const std::size_t count = site.parameters.size();
  std::vector<double> gradients(count * channels);
  std::vector<formula::Binding> bindings;
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor& values = site.parameters[i];
    const bool trains = formula_.parameters[i].kind == UELU_PARAMETER_TRAINABLE;
    bindings.push_back({values.const_data_ptr<float>(),
                        values.dim() == 0 ? formula::Varies::kNever : formula::Varies::kByColumn,
                        trains ? &gradients[i * channels] : nullptr});
  }
  const auto all_finite = [](const auto& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };

  std::vector<float> results(2 * channels);
  for (const float* row = z.const_data_ptr<float>(); row < z.const_data_ptr<float>() + z.numel();
       row += channels) {
    std::ranges::fill(gradients, 0);
    std::ranges::fill(results, 1);
    kernel_.Forward({1, channels}, bindings, row, results.data());
    kernel_.Backward({1, channels}, bindings, row, &results[channels], &results[channels]);
    if (all_finite(results) && all_finite(gradients)) continue;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      std::vector<double> parameters;
      for (const formula::Binding& binding : bindings) {
        parameters.push_back(
            binding.values[binding.varies == formula::Varies::kNever ? 0 : channel]);
      }
      if (!std::isfinite(row[channel]) || !all_finite(parameters))
        return "";  // the fault lies before
      if (std::string blame = formula::Blame(formula_, row[channel], parameters); !blame.empty())
        return blame;
    }
  }
  return "";
}

}  // namespace uelu::train
