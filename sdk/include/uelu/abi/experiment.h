/* An experiment: trains one model with one formula and one seed. */
#ifndef UELU_ABI_EXPERIMENT_H_
#define UELU_ABI_EXPERIMENT_H_

#include <stdint.h>

#include "formula.h"
#include "host.h"
#include "setting.h"

/* The tables that reporters understand. A run may record others, which are kept.
 * A site is one place where the model applies the activation, counted from 0 in depth order. */

/* A row for each evaluation: the step axis and the curve metrics, with `seconds`. The mean of a
 * parameter NAME goes in `trainable_NAME` or, if it is scheduled, `dynamic_NAME`. */
#define UELU_TABLE_CURVE "curve"
/* One row: the final metrics, with `total_seconds`, `trainable_NAME`, and `closed_fraction`,
 * `transition_fraction` and `open_fraction` if the formula has regions. */
#define UELU_TABLE_FINAL "final"
/* A row for each evaluation, trainable parameter and site: step, parameter (its index in the
 * formula), site (left out at model scope), mean, minimum, maximum. */
#define UELU_TABLE_PARAMETERS "parameters"
/* A row for each site: site, closed_fraction, transition_fraction, open_fraction. */
#define UELU_TABLE_REGIONS "regions"
/* A row for each site and bin of preactivations: site, lower, upper, fraction. The outermost
 * bins have an infinite edge. */
#define UELU_TABLE_HISTOGRAM "histogram"
/* A row for each evaluation and site: step, site, and what docs/diagnostics.md lists. */
#define UELU_TABLE_DIAGNOSTICS "diagnostics"
/* A row for each evaluation, on the steps since the one before: step, gradient_norm (their mean),
 * gradient_norm_max, clipped_fraction. */
#define UELU_TABLE_GRADIENTS "gradients"
/* The activation as it was learned. A row for each site and input: site, z, and the median, lower
 * and upper deciles of its channels' outputs. */
#define UELU_TABLE_SHAPES "shapes"

/* The facts that reporters understand. A plugin records these four as numbers in text. */
#define UELU_FACT_PARAMETERS "parameters"     /* how many the model has */
#define UELU_FACT_STEP_SECONDS "step_seconds" /* the time of an undisturbed training step */
#define UELU_FACT_STEP_FLOPS "step_flops"     /* in a training step's matrix products */
/* The last step of a run that cannot tell whether its training finished. The run counts as failed
 * while another run of its experiment has reached a later step. */
#define UELU_FACT_LAST_STEP "last_step"
/* The host records this in place of that failure, if an earlier release stored the run as done. */
#define UELU_FACT_ENDED_EARLY "ended_early"
/* The host records the start of the hash of each build of the plugin that worked on the run. */
#define UELU_FACT_LIBRARY "library_sha256"

enum {
  UELU_METRIC_LOWER_IS_BETTER = 1,
  UELU_METRIC_HIGHER_IS_BETTER = 2,
  UELU_METRIC_PRIMARY = 4,     /* the final metric that decides; the curve metric that tracks it */
  UELU_METRIC_TABULATED = 8,   /* a column of the results table */
  UELU_METRIC_AGGREGATED = 16, /* averaged over seeds in the aggregate */
  UELU_METRIC_PERCENT = 32,    /* a fraction, shown as a percentage */
  UELU_METRIC_CUMULATIVE = 64, /* of `seconds`: since the run began, not since the last row */
  /* A final metric that exists only where the dataset has UELU_DATASET_HAS_TEST_SPLIT. Of several
   * primary ones, the first that exists decides. */
  UELU_METRIC_NEEDS_TEST_SPLIT = 128,
  UELU_METRIC_VALIDATION = 256 /* the final metric that chooses in tuning, whatever its name */
};

typedef struct UeluMetric {
  uint32_t size;
  uint32_t flags;   /* UELU_METRIC_* */
  const char* name; /* its column */
  const char* label;
  const char* figure; /* of a curve metric: plot it, as EXPERIMENT_FIGURE; null for no plot */
  int64_t decimals;   /* in tables */
} UeluMetric;

/* All that a reporter needs to know about a kind of experiment. CSV columns come in the declared
 * order; recorded columns that were not declared follow. */
typedef struct UeluSchema {
  uint32_t size;
  uint32_t flags;        /* none yet */
  const char* step_name; /* the curve's first column, such as "epoch" */
  const char* step_label;
  const char* curve_file; /* such as "epoch_metrics.csv" */
  const UeluMetric* const* curve_metrics;
  uint64_t curve_metric_count;
  const UeluMetric* const* final_metrics;
  uint64_t final_metric_count;
} UeluSchema;

enum {
  UELU_REQUEST_OFFLINE = 1, /* use no network; always set for `run` */
  UELU_REQUEST_DRY_RUN = 2  /* `prepare` should replace settings so that a run takes seconds */
};

typedef struct UeluRequest {
  uint32_t size;
  uint32_t flags;                   /* UELU_REQUEST_* */
  const UeluValue* const* settings; /* every declared one, checked */
  uint64_t setting_count;
  const char* data_dir;
  const char* mirror; /* a URL to download from in place of the usual hosts; may be empty */
  const char* device; /* "auto", "cpu", "cuda" or "cuda:N"; empty if only the data is wanted */
  int64_t threads;
  int64_t batch_threads; /* that prepare batches ahead; 0 for none */
  int64_t memory_bytes;  /* what one run may use; 0 if unknown */

  /* The rest is for `run` and `evaluate`. */
  const UeluFormula* formula;
  int64_t seed;
  /* `run`: a folder for checkpoints, kept between attempts. Names that start with "run." are the
   * host's, and it deletes those that start with "resume-" once the run is over.
   * `evaluate`: the checkpoint to score. */
  const char* path;
  double checkpoint_seconds; /* the most work that a kill may cost */
} UeluRequest;

/* Features of a formula that an experiment can train. The host refuses one that needs more. */
enum { UELU_TAKES_GATES = 1, UELU_TAKES_REDUCTIONS = 2, UELU_TAKES_RANDOM_STARTS = 4 };

/* The experiment runs the user's command, and each protocol entry declares its settings and
 * metrics. Its requests have three more settings: "command", with a word on each line; "directory",
 * the protocol's folder; and "script.metrics", with the deciding and then the validation metric. */
enum { UELU_TAKES_COMMAND = 8 };

/* Facts that the `prepare` of such an experiment may record: the user's code, and the other files
 * that the command seems to read. Each has a path on each line, relative to "directory". The host
 * does not pool runs across an edit to one of these files, unless the runs themselves write it. */
#define UELU_FACT_CODE_FILES "code_files"
#define UELU_FACT_INPUT_FILES "input_files"
/* A fact that its `run` may record: the files of those two kinds that appeared during the run. */
#define UELU_FACT_CREATED_FILES "created_files"

/* Each call returns UELU_DONE or another outcome. It has a process to itself, unless the plugin
 * asks otherwise (see ext/reuse.h). */
typedef struct UeluExperiment {
  uint32_t size;
  uint32_t version; /* part of a run's identity: raise it when results change */
  const char* name;
  const char* help;
  const UeluSetting* const* settings;
  uint64_t setting_count;
  const UeluSchema* schema;
  const void* self; /* the plugin's own, passed back first */

  /* Once before the runs: checks the settings together, readies the data and describes it. */
  int32_t (*prepare)(const void* self, const UeluRequest* request, const UeluHost* host);
  /* Trains, or goes on from what an earlier attempt left in `path`, and records the tables. */
  int32_t (*run)(const void* self, const UeluRequest* request, const UeluHost* host);
  /* Scores a checkpoint, and records the final table. May be null. */
  int32_t (*evaluate)(const void* self, const UeluRequest* request, const UeluHost* host);
  uint64_t takes; /* UELU_TAKES_* */
} UeluExperiment;

#endif /* UELU_ABI_EXPERIMENT_H_ */
