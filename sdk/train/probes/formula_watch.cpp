#include "sdk/train/probes/formula_watch.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "sdk/formula/inspect/blame.hpp"

namespace uelu::train {
namespace {

// The kernel finds a faulty row quickly, and the scalar form then explains it.
std::string FaultAt(const SiteState& site, const formula::Kernel& kernel, const Observation& seen) {
  const Tensor z = seen.z.detach().cpu().contiguous();
  const Tensor u = seen.u.defined() ? seen.u.detach().cpu().contiguous() : z;
  const std::int64_t channels = z.size(-1);
  std::vector<formula::Binding> bindings = site.Bindings();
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
      return formula::Blame(site.slot.formula, channels, bindings, row);
  }
  return "";
}

}  // namespace

std::string FindFormulaFault(Learner& learner, const Batch& batch, bool training) {
  const std::vector<SiteState> sites = learner.Sites();
  const std::vector<formula::Kernel> kernels = learner.blueprint().CompileKernels();
  std::mutex mutex;
  std::map<std::size_t, std::size_t> depths;  // of each site: its place in the forward pass
  std::map<std::size_t, std::string> faults;  // the first at each depth
  const Observer watch = [&](const Observation& seen) {
    if (seen.upstream.defined()) return;
    const std::size_t slot = learner.blueprint().sites()[seen.site].slot;
    const std::string fault = FaultAt(sites[seen.site], kernels[slot], seen);
    const std::string& role = sites[seen.site].slot.role;
    const std::scoped_lock lock(mutex);
    const std::size_t depth = depths.emplace(seen.site, depths.size()).first->second;
    if (fault.empty()) return;
    faults.emplace(depth, absl::StrCat("at ", role == UELU_ROLE_MLP ? "" : role + " ", "site ",
                                       sites[seen.site].number, ", ", fault));
  };
  training ? learner.Differentiate(batch, watch) : learner.Evaluate(batch, watch);
  return faults.empty() ? "" : faults.begin()->second;
}

}  // namespace uelu::train
