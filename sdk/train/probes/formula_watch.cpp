#include "sdk/train/probes/formula_watch.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "sdk/formula/inspect/blame.hpp"

namespace uelu::train {

Observer FormulaWatch::observer() {
  return [this](const Observation& seen) {
    const std::string blame = seen.upstream.defined() ? "" : Search(seen);
    const std::scoped_lock lock(mutex_);
    if (blame.empty() || seen.site >= found_at_) return;
    found_at_ = seen.site;
    finding_ = absl::StrCat("at site ", seen.site, ", ", blame);
  };
}

// The kernel finds a faulty row quickly, and the scalar form then explains it.
std::string FormulaWatch::Search(const Observation& seen) const {
  const Tensor z = seen.z.detach().cpu().contiguous();
  const Tensor u = seen.u.defined() ? seen.u.detach().cpu().contiguous() : z;
  const std::int64_t channels = z.size(-1);
  const Formula& watched = sites_[seen.site].slot.formula;
  const formula::Kernel kernel(watched);
  std::vector<formula::Binding> bindings = sites_[seen.site].Bindings();
  std::vector<double> gradients(bindings.size() * channels);
  for (std::size_t i = 0; i < bindings.size(); ++i)
    bindings[i].gradients = &gradients[i * channels];

  const auto all_finite = [](const auto& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  const formula::Inputs<const float> all{z.const_data_ptr<float>(), u.const_data_ptr<float>()};
  std::vector<float> results(3 * channels);
  for (std::int64_t start = 0; start < z.numel(); start += channels) {
    std::ranges::fill(gradients, 0);
    std::ranges::fill(results, 1);
    const formula::Inputs<const float> row = all.From(start);
    kernel.Forward({1, channels}, bindings, row, results.data());
    kernel.Backward({1, channels}, bindings, row, &results[channels],
                    {&results[channels], &results[2 * channels]});
    if (!all_finite(results) || !all_finite(gradients))
      return formula::Blame(watched, channels, bindings, row);
  }
  return "";
}

}  // namespace uelu::train
