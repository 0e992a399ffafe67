/* An experiment: trains one model with one formula and one seed. */
#ifndef UELU_ABI_EXPERIMENT_H_
#define UELU_ABI_EXPERIMENT_H_

#include <stdint.h>

#include "formula.h"
#include "host.h"
#include "setting.h"

/* The tables that the shipped reporters understand. A run may record others, and the host keeps
 * them too. A site is one place where the model applies the activation. Sites are numbered from 0,
 * in order of depth. */

/* A row for each evaluation: the schema's `step_name`, its curve metrics, and `seconds`. The mean
 * of a formula's parameter NAME goes in `trainable_NAME` or, if it is scheduled, `dynamic_NAME`. */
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
/* A row for each evaluation, which summarises the training steps since the last evaluation: step,
 * gradient_norm (their mean), gradient_norm_max, clipped_fraction. */
#define UELU_TABLE_GRADIENTS "gradients"
/* The activation as it was learned. A row for each site and input: site, z, median, lower, upper.
 * The last three are the median and the first and ninth deciles of the channels' outputs. */
#define UELU_TABLE_SHAPES "shapes"

/* A fact is a named string that a run records with `record_fact`. The shipped reporters understand
 * those below. A plugin records the first four, each as a number written in text. */
#define UELU_FACT_PARAMETERS "parameters"     /* how many the model has */
#define UELU_FACT_STEP_SECONDS "step_seconds" /* the time of an undisturbed training step */
#define UELU_FACT_STEP_FLOPS "step_flops"     /* in a training step's matrix products */
/* The last step that the run reached. Record it only if the plugin cannot tell whether training
 * finished. The run counts as failed while another run of its experiment has reached a later
 * step. */
#define UELU_FACT_LAST_STEP "last_step"
/* The host adds this fact to such a short run, and does not fail it, if an earlier release had
 * already stored the run as done. */
#define UELU_FACT_ENDED_EARLY "ended_early"
/* The host records this fact: a prefix of the SHA-256 of the plugin's library. A run that was
 * resumed by another build has the prefix of each, with spaces between them. */
#define UELU_FACT_LIBRARY "library_sha256"

enum {
  UELU_METRIC_LOWER_IS_BETTER = 1,
  UELU_METRIC_HIGHER_IS_BETTER = 2,
  /* On a final metric: comparisons are decided by it. On a curve metric: it tracks that final
   * metric during training, and is used to detect unstable runs. */
  UELU_METRIC_PRIMARY = 4,
  UELU_METRIC_TABULATED = 8,   /* a column of the results table */
  UELU_METRIC_AGGREGATED = 16, /* averaged over seeds in the paper reporter's aggregate CSV */
  UELU_METRIC_PERCENT = 32,    /* a fraction, shown as a percentage */
  UELU_METRIC_CUMULATIVE = 64, /* `seconds` counts from the run's start, not from the last row */
  /* A final metric that exists only if the dataset has UELU_DATASET_HAS_TEST_SPLIT. If several
   * final metrics are primary, the first that exists decides. */
  UELU_METRIC_NEEDS_TEST_SPLIT = 128,
  UELU_METRIC_VALIDATION = 256 /* the final metric that tuning optimises, whatever its name */
};

typedef struct UeluMetric {
  uint32_t size;
  uint32_t flags;   /* UELU_METRIC_* */
  const char* name; /* the name of its column */
  const char* label;
  /* For a curve metric: plot it, in a figure named EXPERIMENT_FIGURE. If this is null, the shipped
   * reporters plot the metric only if it is primary or its name ends in "loss". */
  const char* figure;
  int64_t decimals; /* how many decimal places tables show */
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
  const UeluValue* const* settings; /* a checked value for every declared setting */
  uint64_t setting_count;
  const char* data_dir;
  const char* mirror; /* a URL to download from in place of the usual hosts; may be empty */
  const char* device; /* "auto", "cpu", "cuda" or "cuda:N"; empty if only the data is wanted */
  int64_t threads;
  int64_t batch_threads; /* threads that prefetch batches; 0 for none */
  int64_t memory_bytes;  /* what one run may use; 0 if unknown */

  /* The rest is for `run` and `evaluate`. */
  const UeluFormula* formula;
  int64_t seed;
  /* For `run`: a folder for checkpoints, which is kept if the run is interrupted. File names that
   * start with "run." are reserved for the host. The host deletes the files whose names start with
   * "resume-" once the run is over.
   * For `evaluate`: the checkpoint to score. */
  const char* path;
  double checkpoint_seconds; /* save a checkpoint at least this often */
} UeluRequest;

/* Flags for an experiment's `takes`: it can train formulas that read u, that have reductions, and
 * whose parameters have random initial values. The host refuses a formula that needs a flag which
 * the experiment lacks. */
enum { UELU_TAKES_GATES = 1, UELU_TAKES_REDUCTIONS = 2, UELU_TAKES_RANDOM_STARTS = 4 };

/* Another flag for `takes`: the experiment runs the user's command, and each protocol entry
 * declares its own settings and metrics. Its requests have three more settings:
 *   "command"         the program and its arguments, one on each line
 *   "directory"       the protocol's folder
 *   "script.metrics"  the deciding metric and then the validation metric, one on each line */
enum { UELU_TAKES_COMMAND = 8 };

/* Facts that the `prepare` of such an experiment may record: the user's source files, and the other
 * files that the command seems to read. Each fact has one path on each line, relative to
 * "directory". The host does not pool runs from before and after an edit to one of these files,
 * unless the runs themselves write that file. */
#define UELU_FACT_CODE_FILES "code_files"
#define UELU_FACT_INPUT_FILES "input_files"
/* A fact that its `run` may record: the files of those two kinds that appeared during the run. */
#define UELU_FACT_CREATED_FILES "created_files"

/* Each call returns one of the outcomes in host.h, such as UELU_DONE. It runs in a process of its
 * own, unless the plugin allows reuse (see ext/reuse.h). */
typedef struct UeluExperiment {
  uint32_t size;
  uint32_t version; /* part of a run's identity: raise it when results change */
  const char* name;
  const char* help;
  const UeluSetting* const* settings;
  uint64_t setting_count;
  const UeluSchema* schema;
  const void* self; /* opaque to the host, which passes it to each call below */

  /* Called once, before the runs. It checks that the settings are consistent, makes the data ready,
   * and calls `describe_dataset`. */
  int32_t (*prepare)(const void* self, const UeluRequest* request, const UeluHost* host);
  /* Trains, and records the tables. It resumes from any checkpoint that an earlier attempt left in
   * the request's `path`. */
  int32_t (*run)(const void* self, const UeluRequest* request, const UeluHost* host);
  /* Scores a checkpoint, and records the final table. May be null. */
  int32_t (*evaluate)(const void* self, const UeluRequest* request, const UeluHost* host);
  uint64_t takes; /* UELU_TAKES_* */
} UeluExperiment;

#endif /* UELU_ABI_EXPERIMENT_H_ */
