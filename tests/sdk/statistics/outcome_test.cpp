#include "sdk/statistics/outcome.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace uelu::statistics {
namespace {

TEST(PrimaryMetric, IsTheFlaggedOneOrElseTheFirstTabulatedOrElseTheFirst) {
  Schema schema;
  EXPECT_EQ(PrimaryMetric(schema).name, "");
  for (const Metric& metric : {Metric{"plain"}, Metric{"shown", "", UELU_METRIC_TABULATED},
                               Metric{"flagged", "", UELU_METRIC_PRIMARY}}) {
    schema.final_metrics.insert(schema.final_metrics.end(), {metric, {"later", "", metric.flags}});
    EXPECT_EQ(PrimaryMetric(schema).name, metric.name);
  }
}

TEST(PrimaryMetric, AloneDecidesWhetherAFinishedRunDiverged) {
  RunResult run{.status = UELU_RUN_DONE, .tables = {{UELU_TABLE_FINAL}}};
  run.tables[0].Append({{"loss", 2}, {"perplexity", INFINITY}});
  EXPECT_EQ(StatusOf(run, {"loss"}), UELU_RUN_DONE);
  EXPECT_EQ(StatusOf(run, {"perplexity"}), UELU_RUN_DIVERGED);
}

}  // namespace
}  // namespace uelu::statistics
