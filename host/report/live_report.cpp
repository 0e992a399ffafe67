#include "host/report/live_report.hpp"

#include <absl/strings/str_cat.h>

#include <utility>

#include "host/report/reporters.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"

namespace uelu::host {

LiveReport::LiveReport(std::filesystem::path root, const std::vector<ReporterChoice>& choices,
                       const Catalog& catalog)
    : root_(std::move(root)) {
  for (const ChosenReporter& reporter :
       ChooseReporters(choices, catalog).value_or(std::vector<ChosenReporter>())) {
    if (reporter.listed->plugin.live) calls_.push_back(ReporterCall(reporter, root_, {}, root_));
  }
}

void LiveReport::Follow(bool news) {
  stale_ = stale_ || news;
  if (worker_ != nullptr) {
    if (!worker_->Ended()) return void(lock_->Refresh());
    FinishCall();
  }
  if (waiting_.empty()) {
    if (calls_.empty() || !stale_ || !pacer_.IsDue()) return;
    pacer_.Begin();
    lock_ = Lock::Try(root_, kReportLock).value_or(nullptr);
    if (lock_ == nullptr) return pacer_.End();
    stale_ = false;
    waiting_.assign(calls_.begin(), calls_.end());
  }
  worker_ = Worker::Start(waiting_.front()).value_or(nullptr);
}

void LiveReport::FinishCall() {
  const std::string name = waiting_.front().plugin;
  const absl::Status status = StatusOf(std::exchange(worker_, nullptr)->TakeReply());
  if (!status.ok() && !absl::IsCancelled(status)) {
    Warn(absl::StrCat("the reporter ", name, " no longer follows the runs: ", status.message()));
    std::erase_if(calls_, [&](const Call& call) { return call.plugin == name; });
  }
  waiting_.pop_front();
  if (!waiting_.empty()) return;
  lock_.reset();
  pacer_.End();
}

}  // namespace uelu::host
