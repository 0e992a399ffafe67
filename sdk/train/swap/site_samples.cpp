#include "sdk/train/swap/site_samples.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>
#include <vector>

namespace uelu::train {
namespace {

constexpr std::int64_t kRowsOfASite = 1024;
constexpr std::int64_t kMostRowsOfASample = 256;  // so that no one text or image decides

struct SampledRows {
  std::vector<Tensor> z;
  std::vector<Tensor> u;
  std::int64_t count = 0;

  bool IsFull() const { return count >= kRowsOfASite; }

  void Add(const Observation& at) {
    const auto thinned = [this](const Tensor& x) {
      const Tensor rows = x.reshape({-1, x.size(-1)});
      const std::int64_t step = (rows.size(0) + kMostRowsOfASample - 1) / kMostRowsOfASample;
      return rows.slice(0, std::ssize(z) % step, rows.size(0), step).cpu().clone();
    };
    if (at.u.defined()) u.push_back(thinned(at.u));
    z.push_back(thinned(at.z));
    count += z.back().size(0);
  }
};

SiteSample WithOutputs(const SampledRows& rows, const SiteState& site) {
  SiteSample sample{at::cat(rows.z).contiguous(), {}, {}};
  if (!rows.u.empty()) sample.u = at::cat(rows.u).contiguous();
  sample.y = at::empty_like(sample.z);
  formula::Kernel(site.slot.formula)
      .Forward({rows.count, site.channels}, site.Bindings(),
               {sample.z.const_data_ptr<float>(),
                sample.u.defined() ? sample.u.const_data_ptr<float>() : nullptr},
               sample.y.data_ptr<float>());
  return sample;
}

}  // namespace

SiteSamples SampleSites(Learner& learner, const std::set<std::string>& roles,
                        const Batches& batches) {
  const std::vector<SiteState> sites = learner.Sites();
  std::map<std::size_t, SampledRows> by_site;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    if (roles.contains(sites[site].slot.role)) by_site[site] = {};
  }
  const Observer observer = [&by_site](const Observation& at) {
    const auto rows = by_site.find(at.site);
    if (rows != by_site.end() && !rows->second.IsFull()) rows->second.Add(at);
  };
  const auto wants_more = [&by_site] {
    return !std::ranges::all_of(by_site, [](const auto& site) { return site.second.IsFull(); });
  };
  // One sample goes through the model on one thread, so the rows come in a fixed order.
  for (std::int64_t index = 0; index < batches.count && wants_more(); ++index) {
    const Batch batch = batches.make(index);
    for (std::int64_t i = 0; i < batch.inputs.size(0) && wants_more(); ++i)
      learner.Evaluate({batch.inputs.narrow(0, i, 1), batch.targets.narrow(0, i, 1)}, observer);
  }
  SiteSamples samples;
  for (const auto& [site, rows] : by_site) {
    if (rows.count > 0)
      samples[learner.blueprint().sites()[site].name] = WithOutputs(rows, sites[site]);
  }
  return samples;
}

}  // namespace uelu::train
