/* An extension that gives a reporter the results of `uelu-host search`. A search races many
 * candidate formulas through rungs of longer and longer runs, and then confirms the finalists
 * against the best rival. docs/search.md describes it.
 *
 * The host offers this extension only for a search's folder. The request's experiments then hold
 * only the confirmation, with the best rival as the baseline. There are no experiments until the
 * race has chosen its finalists. */
#ifndef UELU_ABI_EXT_SEARCH_H_
#define UELU_ABI_EXT_SEARCH_H_

#include <stdint.h>

#include "../experiment.h"

#define UELU_EXT_SEARCH "uelu.search/1"

/* What one candidate scored on one rung. All the candidates of a rung have the same seeds. */
typedef struct UeluRungScore {
  double score;      /* the mean over those seeds; NaN if a run diverged, was unstable or failed */
  double seconds;    /* the mean time of those runs */
  int64_t race_runs; /* how many runs the race had done when these ended, including these */
} UeluRungScore;

enum {
  UELU_CANDIDATE_RIVAL = 1,    /* one of the protocol's activations, which runs on every rung */
  UELU_CANDIDATE_BASELINE = 2, /* the best rival, with which the finalists are compared */
  UELU_CANDIDATE_FINALIST = 4
};

typedef struct UeluSearchCandidate {
  uint32_t size;
  uint32_t flags;             /* UELU_CANDIDATE_* */
  const char* name;           /* for a finalist, also the name of its arm */
  const char* text;           /* the formula, as a line of a --formulas file would have it */
  const UeluFormula* formula; /* as written, without `gain` */
  double gain;                /* the input gain of its latest runs, which used f(gain * z) */
  double cost;                /* the work for one value and its gradient, relative to GELU's */
  const char* origin;         /* "rival", "catalogue", "evolved" or "given" */
  const char* const* parents; /* the names of the candidates that it was bred from */
  uint64_t parent_count;
  const char* published;       /* the published activation that it is a rescaling of, or empty */
  const char* dropped;         /* why it was never trained, such as "it is linear", or empty */
  const UeluRungScore* scores; /* for each rung that it has finished, from the first */
  uint64_t score_count;
} UeluSearchCandidate;

enum {
  UELU_SEARCH_RACE_IS_OVER = 1, /* no more of the race's runs are due */
  /* The experiment has no test split, so the confirmation scores the data that chose its arms. */
  UELU_SEARCH_NO_TEST_SPLIT = 2
};

typedef struct UeluSearch {
  uint32_t size;
  uint32_t flags;           /* UELU_SEARCH_* */
  const char* experiment;   /* the name of the experiment that the race used */
  const UeluMetric* metric; /* the validation metric that gives the scores */
  /* Each rung in words, such as "max_iters = 120, 1 seed". */
  const char* const* rungs;
  uint64_t rung_count;
  const UeluSearchCandidate* const* candidates; /* in the order in which they entered */
  uint64_t candidate_count;
  int64_t race_runs;      /* done so far */
  uint32_t results_flags; /* these two are the experiment's UELU_RESULTS_* and UELU_DATASET_* */
  uint32_t dataset_flags;
  /* The UELU_ROLE_* that the candidates are for. In any role but the MLP's, each candidate's
   * formula already includes its gain, and a rival that has no formula in that role is given one
   * with no nodes. */
  const char* role;
} UeluSearch;

#endif /* UELU_ABI_EXT_SEARCH_H_ */
