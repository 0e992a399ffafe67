/* An extension that gives a reporter the baseline's runs at other lengths of training, from which
 * it can tell how much compute a difference is worth. */
#ifndef UELU_ABI_EXT_LENGTHS_H_
#define UELU_ABI_EXT_LENGTHS_H_

#include <stdint.h>

#include "../reporter.h"

#define UELU_EXT_LENGTHS "uelu.lengths/1"

typedef struct UeluExperimentLengths {
  const char* setting; /* the setting for a run's length, such as "max_iters"; may be empty */
  /* The experiment's results at each other value of that setting. Each has one arm, the design's
   * baseline, which keeps its tuned settings and runs on some of the comparison's seeds. */
  const UeluExperimentResults* const* lengths;
  uint64_t length_count;
} UeluExperimentLengths;

typedef struct UeluLengths {
  const UeluExperimentLengths* experiments; /* one for each experiment of the request */
} UeluLengths;

#endif /* UELU_ABI_EXT_LENGTHS_H_ */
