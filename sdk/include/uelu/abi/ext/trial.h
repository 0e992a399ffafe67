/* An extension that gives `run` its identity: everything that decides the run's result. A plugin
 * may copy it into the metadata of a safetensors checkpoint whose name starts with "resume-". The
 * host then sets that file aside before a run with another identity can resume from it. */
#ifndef UELU_ABI_EXT_TRIAL_H_
#define UELU_ABI_EXT_TRIAL_H_

#include <stdint.h>

#define UELU_EXT_TRIAL "uelu.trial/1"

/* The identity, as `count` pairs of a name and a value, sorted by the bytes of their names. */
typedef struct UeluTrial {
  const char* const* names;
  const char* const* texts;
  uint64_t count;
} UeluTrial;

#endif /* UELU_ABI_EXT_TRIAL_H_ */
