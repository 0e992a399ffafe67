/* An extension that gives `run` the identity of its trial: everything that decides the result. If
 * the plugin writes it into the metadata of a safetensors file whose name starts with "resume-",
 * the host sets that file aside before a run of any other trial can go on from it. */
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
