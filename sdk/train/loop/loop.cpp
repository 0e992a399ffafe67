#include "sdk/train/loop/loop.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <filesystem>
#include <future>
#include <utility>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/train/loop/resume.hpp"
#include "sdk/train/probes/diagnostics.hpp"
#include "sdk/train/probes/formula_watch.hpp"
#include "sdk/train/probes/histogram.hpp"
#include "sdk/train/probes/parameter_rows.hpp"

namespace uelu::train {
namespace {

// One row: the scores of a pretrained model before its first step.
constexpr const char* kSwapTable = "swap";

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Append(Row& row, const Row& more) { row.insert(row.end(), more.begin(), more.end()); }

// A divergence in which no formula gives an infinity or a NaN on the batch. Often an earlier update
// had already corrupted the weights.
struct Unexplained : Diverged {
  using Diverged::Diverged;
};

// If the loss is not finite, throws Diverged, and names the formula's fault if the batch shows one.
// The learner must have the weights that gave the score.
void RequireFinite(const Score& score, bool training, const Batch& batch, Learner& learner) {
  if (std::isfinite(score.loss)) return;
  std::string message =
      absl::StrCat("the ", training ? "training" : "evaluation", " loss is ",
                   FormatNumber(score.loss), " at step ", learner.steps() + (training ? 1 : 0));
  const std::string finding = FindFormulaFault(learner, batch, training);
  if (finding.empty()) throw Unexplained(message);
  throw Diverged(absl::StrCat(message, ": ", finding));
}

// Calls `pause` before each batch.
Score ScoreAll(Learner& learner, const Batches& batches, const std::function<void()>& pause,
               const Observer& observer = {}) {
  Score score;
  for (std::int64_t i = 0; i < batches.count; ++i) {
    pause();
    const Batch batch = batches.make(i);
    score += learner.Evaluate(batch, observer);
    RequireFinite(score, /*training=*/false, batch, learner);
  }
  return score;
}

bool WantsDiagnostics(const Request& request) {
  return request.settings.Find("diagnostics") != nullptr && request.settings.Bool("diagnostics");
}

// For scoring that has no checkpoint to save when it is interrupted.
auto ScorerThatStops(Learner& learner, const Host& host) {
  return [&](const Batches& batches, const Observer& observer = {}) {
    std::int64_t done = 0;
    const auto pause = [&] {
      host.Progress("scoring", "batch", done++, batches.count);
      if (host.ShouldStop()) throw Interrupted();
    };
    return ScoreAll(learner, batches, pause, observer);
  };
}

// Scores and inspects the learner's present weights, and records `row` with the results.
void RecordFinal(const Task& task, Learner& learner, Row row, const Host& host) {
  const auto score = ScorerThatStops(learner, host);
  Append(row, task.FinalScores(score));
  Histogram histogram(learner);
  score(task.ProbeBatches(), histogram.observer());
  Append(row, histogram.PooledRegions());
  Append(row, TrainedParameters(learner));

  host.RecordRow(UELU_TABLE_FINAL, row);
  histogram.RecordSites(host);
  for (const auto& [table, point] : ShapeRows(learner)) host.RecordRow(table, point);
}

class Loop {
 public:
  Loop(const Task& task, Learner& learner, const Request& request, const Host& host,
       const TrainOptions& options)
      : task_(task),
        learner_(learner),
        request_(request),
        host_(host),
        options_(options),
        journal_(OrThrow(LoadResumePoint(request.path, learner, host)).value_or(Journal{})) {
    for (const auto& [table, row] : journal_.rows) host.RecordRow(table, row);
  }

  void Run() {
    if (options_.load_pretrained && SwapScores() == nullptr) LoadAndScorePretrained();
    try {
      TrainToTheEnd();
    } catch (const Unexplained& error) {
      throw Diverged(error.what() + ExamineLastUpdate());
    }

    // The last weights are saved only if the scoring is interrupted, which spares a short run from
    // writing any checkpoint. Until then they stay here, since the best weights replace them.
    Pause();
    const weights::File last = learner_.ExportModel();
    try {
      WriteAndScoreBest();
    } catch (const Interrupted&) {
      OrThrow(learner_.ImportModel(last));
      Save();
      throw;
    }
  }

 private:
  std::int64_t step() const { return learner_.steps(); }

  // Null until the pretrained model has been scored.
  const Row* SwapScores() const {
    const auto found = std::ranges::find(journal_.rows, kSwapTable, &TableRows::value_type::first);
    return found == journal_.rows.end() ? nullptr : &found->second;
  }

  // This scoring saves no checkpoint, and does not count towards the run's time.
  void LoadAndScorePretrained() {
    options_.load_pretrained(learner_);
    Record(kSwapTable, task_.SwapScores(ScorerThatStops(learner_, host_)));
    counted_until_ = Now();
  }

  void WriteAndScoreBest() {
    if (host_.ShouldStop()) throw Interrupted();
    weights::File& best = journal_.best_model;
    best.metadata = host_.TrialIdentity();
    best.metadata.insert(options_.metadata.begin(), options_.metadata.end());
    OrThrow(learner_.ImportModel(best));
    for (const FormulaSlot& slot : learner_.blueprint().slots()) {
      best.metadata[formula::Learned::MetadataKey(slot.role)] =
          LearnedFormula(learner_, slot).Serialise();
    }
    OrThrow(weights::Write(std::filesystem::path(request_.path) / "best.safetensors", best));

    if (const std::optional<double> seconds = journal_.step_times.Typical()) {
      host_.RecordFact(UELU_FACT_STEP_SECONDS, absl::StrCat(*seconds));
    }
    Row row = journal_.best_row;
    if (const Row* at_swap = SwapScores()) Append(row, *at_swap);
    row.emplace_back("total_seconds", journal_.seconds_at_evaluation);
    RecordFinal(task_, learner_, row, host_);
  }

  void TrainToTheEnd() {
    while (journal_.evaluated_after < task_.steps()) {
      if (step() > journal_.evaluated_after && task_.EvaluatesAfter(step())) {
        Evaluate();
      } else {
        Pause();
        TakeStep();
      }
    }
  }

  // A gradient that is not finite corrupts the weights, but only the next step's loss shows it.
  // Training is deterministic, so this repeats the steps since the last checkpoint, and examines
  // the one that made that gradient.
  std::string ExamineLastUpdate() {
    const std::int64_t last = step();
    if (last == 0 || !Rewind(request_.path, last - 1, learner_)) return "";
    if (step() == 0 && options_.load_pretrained) options_.load_pretrained(learner_);
    while (!host_.ShouldStop()) {
      const std::int64_t next = step() + 1;
      ScheduleNextStep();
      if (next == last) {
        const std::string finding =
            FindFormulaFault(learner_, task_.TrainingBatch(next), /*training=*/true);
        return finding.empty() ? "" : absl::StrCat(": in step ", last, ", ", finding);
      }
      learner_.Differentiate(task_.TrainingBatch(next));
      learner_.Step(task_.LearningRate(next));
      host_.Progress("finding the cause", "step", next, last);
    }
    return "";
  }

  Batch NextBatch() {
    const auto wanted = static_cast<std::size_t>(request_.batch_threads) + 1;
    const auto policy = request_.batch_threads > 0 ? std::launch::async : std::launch::deferred;
    for (auto next = step() + 1 + std::ssize(ahead_);
         ahead_.size() < wanted && next <= task_.steps(); ++next) {
      ahead_.push_back(std::async(policy, [this, next] { return task_.TrainingBatch(next); }));
    }
    Batch batch = ahead_.front().get();
    ahead_.pop_front();
    return batch;
  }

  void ScheduleNextStep() {
    const Tick tick = task_.TickOf(step() + 1);
    learner_.Schedule(tick.number, tick.last);
  }

  void TakeStep() {
    ScheduleNextStep();
    const double learning_rate = task_.LearningRate(step() + 1);
    Account(learner_.Train(NextBatch(), learning_rate));
    ReportFailedCapture();
  }

  void ReportFailedCapture() {
    const std::string cause = learner_.backend().CaptureFailure();
    if (cause.empty() || std::exchange(capture_has_failed_, true)) return;
    const std::string failure = "a step could not be captured as a CUDA graph: " + cause;
    host_.Notice(failure + "; the run goes on as with kernels = \"eager\", with the same results");
    host_.RecordFact("kernels", learner_.backend().Describe());
    host_.RecordFact("self_check", "passed, but then " + failure);
  }

  void Account(const std::vector<StepResult>& results) {
    for (const StepResult& result : results) {
      if (!std::isfinite(result.score.loss)) {
        ScheduleNextStep();
        RequireFinite(result.score, /*training=*/true, task_.TrainingBatch(result.step), learner_);
      }
      journal_.norms.Add(result.gradient);
      journal_.step_times.Add(result.seconds);
      journal_.trained += result.score;
      host_.Progress("training", "step", result.step, task_.steps(), result.score.MeanLoss());
    }
  }

  // Pause may save a checkpoint in the middle of an evaluation. The journal changes only once the
  // scoring is over, so a run that resumes from there repeats the whole evaluation.
  void Evaluate() {
    Account(learner_.Await());
    const Tick tick = task_.TickOf(step());
    const Evaluation evaluation =
        task_.Evaluate(step(), journal_.trained, [this](const Batches& batches) {
          return ScoreAll(learner_, batches, [this] { Pause(); });
        });
    CountTime();

    Row row = evaluation.curve;
    for (const FormulaSlot& slot : learner_.blueprint().slots()) {
      for (const Parameter& parameter : slot.formula.parameters) {
        if (parameter.kind != UELU_PARAMETER_SCHEDULED) continue;
        row.emplace_back("dynamic_" + slot.Qualified(parameter.name),
                         formula::ScheduledValue(parameter, tick.number, tick.last));
      }
    }
    Append(row, TrainedParameters(learner_));
    row.emplace_back(
        "seconds",
        journal_.seconds - (task_.SecondsAccumulate() ? 0 : journal_.seconds_at_evaluation));
    Record(UELU_TABLE_CURVE, row);
    for (const auto& [table, values] : ParameterRows(learner_, tick.number)) Record(table, values);
    if (WantsDiagnostics(request_)) RecordDiagnostics(tick.number);

    if (evaluation.merit > journal_.best_merit) {
      journal_.best_merit = evaluation.merit;
      journal_.best_row = evaluation.if_best;
      journal_.best_model = learner_.ExportModel();
    }
    journal_.evaluated_after = step();
    journal_.trained = {};
    journal_.norms = {};
    journal_.seconds_at_evaluation = journal_.seconds;
  }

  void RecordDiagnostics(std::int64_t tick) {
    const auto record = [&](const std::string& table, Row row) {
      row.emplace(row.begin(), "step", tick);
      Record(table, row);
    };
    if (journal_.norms.steps > 0) record(UELU_TABLE_GRADIENTS, journal_.norms.ToRow());
    for (const auto& [table, site] : Diagnose(learner_, task_.ProbeBatches().make(0)).sites)
      record(table, site);
    counted_until_ = Now();  // the diagnostics do not count towards the run's time
  }

  void Record(const std::string& table, const Row& row) {
    journal_.rows.emplace_back(table, row);
    host_.RecordRow(table, row);
  }

  // Returns the time since it was last called.
  double CountTime() {
    const double before = std::exchange(counted_until_, Now());
    journal_.seconds += counted_until_ - before;
    return counted_until_ - before;
  }

  // A point at which the run can be interrupted. Saves a checkpoint if the host asks it to stop, or
  // if waiting for the next such point could put more than `checkpoint_seconds` of work at risk.
  void Pause() {
    const double stride = CountTime();
    const bool stop = host_.ShouldStop();
    if (stop || counted_until_ + 2 * stride >= saved_at_ + request_.checkpoint_seconds) Save();
    if (stop) throw Interrupted();
  }

  void Save() {
    Account(learner_.Await());
    CountTime();
    OrThrow(SaveResumePoint(request_.path, learner_, journal_, host_));
    saved_at_ = counted_until_ = Now();  // saving does not count towards the run's time
  }

  const Task& task_;
  Learner& learner_;
  const Request& request_;
  const Host& host_;
  const TrainOptions& options_;
  Journal journal_;
  std::deque<std::future<Batch>> ahead_;
  double counted_until_ = Now();
  double saved_at_ = Now();
  bool capture_has_failed_ = false;
};

}  // namespace

std::vector<Setting> LoopSettings() {
  return {Setting::Bool("diagnostics", true,
                        "Measure each site's outputs and gradients at each evaluation")
              .NotIdentity()};
}

void Train(const Task& task, Learner& learner, const Request& request, const Host& host,
           const TrainOptions& options) {
  Loop(task, learner, request, host, options).Run();
}

void ScoreWeights(const Task& task, Learner& learner, const Request& request, const Host& host) {
  RecordFinal(task, learner, {}, host);
  if (!WantsDiagnostics(request)) return;
  const Diagnostics diagnostics = Diagnose(learner, task.ProbeBatches().make(0));
  host.RecordRow(UELU_TABLE_GRADIENTS, {{"gradient_norm", diagnostics.gradient_norm}});
  for (const auto& [table, site] : diagnostics.sites) host.RecordRow(table, site);
}

}  // namespace uelu::train
