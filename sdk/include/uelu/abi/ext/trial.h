/* An extension that gives `run` the identity of its trial: everything that decides the result. A
 * plugin can write it into a checkpoint, and so recognise a checkpoint of another trial. */
#ifndef UELU_ABI_EXT_TRIAL_H_
#define UELU_ABI_EXT_TRIAL_H_

#include <stdint.h>

#define UELU_EXT_TRIAL "uelu.trial/1"

/* Pairs of a name and a text, in the byte order of their names. */
typedef struct UeluTrial {
  const char* const* names;
  const char* const* texts;
  uint64_t count;
} UeluTrial;

#endif /* UELU_ABI_EXT_TRIAL_H_ */
