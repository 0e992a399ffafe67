// Running a study's live reporters while its runs go on.
#ifndef UELU_HOST_REPORT_LIVE_REPORT_HPP_
#define UELU_HOST_REPORT_LIVE_REPORT_HPP_

#include <deque>
#include <filesystem>
#include <memory>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/executor/pacer.hpp"
#include "host/store/lock.hpp"
#include "host/study/specs.hpp"
#include "host/worker/worker.hpp"

namespace uelu::host {

class LiveReport {
 public:
  // It ignores the choices that are not live, or that the catalog lacks.
  LiveReport(std::filesystem::path root, const std::vector<ReporterChoice>& choices,
             const Catalog& catalog);

  // For Execution::follow. A reporter that fails is warned of, and not called again.
  void Follow(bool news);

 private:
  void FinishCall();

  std::filesystem::path root_;
  std::vector<Call> calls_;
  std::deque<Call> waiting_;  // the calls left in this pass; the first is under way
  bool stale_ = false;
  Pacer pacer_{3};
  std::unique_ptr<Lock> lock_;
  std::unique_ptr<Worker> worker_;  // after the lock, so that it dies before the lock goes
};

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_LIVE_REPORT_HPP_
