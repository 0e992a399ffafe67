/* A reporter: turns the results of a whole study into files. */
#ifndef UELU_ABI_REPORTER_H_
#define UELU_ABI_REPORTER_H_

#include <stdint.h>

#include "experiment.h"
#include "formula.h"
#include "host.h"
#include "setting.h"

typedef struct UeluTable {
  uint32_t size;
  uint32_t flags; /* none yet */
  const char* name;
  const char* const* columns;
  uint64_t column_count;
  uint64_t row_count;
  const double* values;   /* row after row */
  const uint8_t* present; /* one for each value: 0 if that cell is empty */
} UeluTable;

enum {
  UELU_RUN_PENDING = 0, /* planned or interrupted, and not being worked on */
  UELU_RUN_RUNNING = 1,
  UELU_RUN_DONE = 2, /* the only status with final metrics */
  UELU_RUN_DIVERGED = 3,
  UELU_RUN_FAILED = 4
};

typedef struct UeluRunResult {
  uint32_t size;
  uint32_t status; /* UELU_RUN_* */
  int64_t seed;
  const char* message; /* why it diverged or failed */
  const UeluTable* const* tables;
  uint64_t table_count;
  const UeluValue* const* facts; /* strings, such as versions and hardware; see UELU_FACT_* */
  uint64_t fact_count;
} UeluRunResult;

/* The first two flags describe the seeds that an arm shares with the design's baseline. For the
 * baseline itself, or if there is none, they describe all of the arm's seeds. */
enum {
  /* The seeds have changed since the arm was first reported, so a plain t-test is not valid. */
  UELU_ARM_SEEDS_CHANGED = 1,
  /* Seeds were dropped or not selected after their results were seen, so no test is valid. */
  UELU_ARM_SEEDS_LEFT_OUT = 2,
  /* In an earlier report, tuning chose hyperparameters for the arm that are no longer among the
   * experiment's `candidates`. */
  UELU_ARM_CHOICE_LEFT_OUT = 4
};

/* One of the things that an experiment compares, which is usually an activation. */
typedef struct UeluArm {
  uint32_t size;
  uint32_t flags; /* UELU_ARM_* */
  const char* name;
  const char* label;
  /* With this experiment's parameter values. An imported arm's may have no nodes. */
  const UeluFormula* formula;
  const char* sweep;                /* a name that all arms of a sweep share; empty if none */
  const char* sweep_parameter;      /* the parameter whose value differs between them */
  const UeluRunResult* const* runs; /* by ascending seed */
  uint64_t run_count;
  const UeluValue* const* tuned; /* tuning's choices, which override the experiment's settings */
  uint64_t tuned_count;
} UeluArm;

/* How an experiment's runs are chosen and judged. */
typedef struct UeluDesign {
  uint32_t size;
  uint32_t flags; /* none yet */
  /* The seeds on which a tuned or sequential experiment may compare its arms, in order of use. */
  const int64_t* seeds;
  uint64_t seed_count;
  /* How many of those seeds a sequential test begins with; 0 if the test is not sequential. */
  int64_t first_look;
  /* How many tests share the error rate. It is one fewer than the number of arms ever tested,
   * including those that were dropped. */
  int64_t comparisons;
  const char* baseline; /* the arm that the others were planned to be compared with; may be empty */
  /* Arms that differ by less than this count as equivalent; 0 for no margin. */
  double margin;
  /* The fewest seeds that any arm with UELU_ARM_SEEDS_CHANGED had when it was first reported. */
  int64_t seeds_when_reported;
  const char* const* tuned; /* the names of the settings that are tuned */
  uint64_t tuned_count;
  const int64_t* tune_seeds; /* the seeds that tuning runs use */
  uint64_t tune_seed_count;
  /* A name shared by the experiments that differ only in one swept setting, or that are the rungs
   * of one ladder. */
  const char* sweep;
  const char* sweep_setting; /* the setting to plot them against */
} UeluDesign;

enum {
  UELU_RESULTS_DRY_RUN = 1,
  /* The results were read from another program's CSV files. A reporter that writes into the same
   * folder must not overwrite those files. */
  UELU_RESULTS_IMPORTED = 2,
  /* The runs come from builds of the plugin that may differ in results. */
  UELU_RESULTS_MIXED_BUILDS = 4
};

typedef struct UeluExperimentResults {
  uint32_t size;
  uint32_t flags;   /* UELU_RESULTS_* */
  const char* name; /* safe as a file name */
  const char* label;
  const UeluSchema* schema;
  const UeluDataset* dataset;
  const UeluValue* const* settings;
  uint64_t setting_count;
  const UeluArm* const* arms; /* in the order of a table's rows */
  uint64_t arm_count;
  const UeluDesign* design;
  /* The tuning runs. A candidate is one combination of values of the tuned settings, and each
   * appears here as an experiment of its own, in the grid's order. */
  const struct UeluExperimentResults* const* candidates;
  uint64_t candidate_count;
} UeluExperimentResults;

typedef struct UeluReportRequest {
  uint32_t size;
  uint32_t flags;                   /* none yet */
  const UeluValue* const* settings; /* a checked value for every declared setting */
  uint64_t setting_count;
  const UeluExperimentResults* const* experiments;
  uint64_t experiment_count;
  const char* study_dir;  /* where the results were read */
  const char* output_dir; /* where to write; it exists, and may be `study_dir` */
} UeluReportRequest;

/* The host also calls a live reporter every few seconds while runs record rows, and may kill such a
 * call at any moment. It uses a live reporter only if the user names it. */
enum { UELU_REPORTER_LIVE = 1 };

typedef struct UeluReporter {
  uint32_t size;
  uint32_t flags; /* UELU_REPORTER_* */
  const char* name;
  const char* help;
  const UeluSetting* const* settings;
  uint64_t setting_count;
  const void* self; /* opaque to the host, which passes it to `report` */
  int32_t (*report)(const void* self, const UeluReportRequest* request, const UeluHost* host);
} UeluReporter;

#endif /* UELU_ABI_REPORTER_H_ */
