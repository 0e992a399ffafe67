/* What a plugin may ask of the host during a call. */
#ifndef UELU_ABI_HOST_H_
#define UELU_ABI_HOST_H_

#include <stdint.h>

#include "setting.h"

/* What a call into a plugin returns. Call `error` before returning any but the first and last. */
enum {
  UELU_DONE = 0,
  UELU_FAILED = 1,
  UELU_BAD_INPUT = 2,  /* the user can put it right */
  UELU_DIVERGED = 3,   /* the loss stopped being finite */
  UELU_INTERRUPTED = 4 /* stopped on request; the same call again will go on */
};

enum {
  UELU_DATASET_SYNTHETIC = 1,
  UELU_DATASET_UNOFFICIAL = 2,
  UELU_DATASET_HAS_TEST_SPLIT = 4 /* see UELU_METRIC_NEEDS_TEST_SPLIT */
};

typedef struct UeluDataset {
  uint32_t size;
  uint32_t flags;          /* UELU_DATASET_* */
  const char* fingerprint; /* of the content and its tokenizer; part of a run's identity */
  const char* description; /* one line for people, without paths */
  /* The model and its data in a few words. It is the label of an experiment whose protocol gives
   * no `label`. May be null. */
  const char* title;
} UeluDataset;

/* Call these only from the thread that the host called, with `context` first. None is null. A host
 * whose `size` is less than this struct's is older than these headers, and lacks the last calls. */
typedef struct UeluHost {
  uint32_t size;
  uint32_t abi_version;
  void* context;

  /* Why the call is about to fail: the place, the cause and the way out. */
  void (*error)(void* context, const char* message);
  /* Something that the user should read, on standard error. */
  void (*notice)(void* context, const char* message);
  /* A result for standard output. Only reporters have any. */
  void (*print)(void* context, const char* text);
  /* `done` of `total` units, such as "step" or "byte", of `task`. `total` is 0 when unknown and
   * `loss` is NaN when there is none. Cheap enough to call at every step. */
  void (*progress)(void* context, const char* task, const char* unit, int64_t done, int64_t total,
                   double loss);
  /* Not 0 once the call should save its state and return UELU_INTERRUPTED. If another host has
   * taken over the run's folder, this ends the process, so call it just before writing there. */
  int32_t (*should_stop)(void* context);

  /* In `prepare`: names the data. Required. */
  void (*describe_dataset)(void* context, const UeluDataset* dataset);
  /* In `prepare`: replaces a setting, as a dry run's caps do. Runs receive the new value. */
  void (*replace_setting)(void* context, const UeluValue* value);

  /* In `run` and `evaluate`: appends a row to a table (see UELU_TABLE_*). Leave out the columns
   * that do not apply. A resumed run records all its rows again, from the first. */
  void (*record_row)(void* context, const char* table, const char* const* columns,
                     const double* values, uint64_t count);
  /* In `run`: what it ran on, such as a library's version. Facts are not part of the identity, but
   * the run fails if the fact `dataset_fingerprint` is not the one that `prepare` described. */
  void (*record_fact)(void* context, const char* name, const char* value);

  /* The struct of the extension with that name (see ext/), valid until the plugin's call returns.
   * Null if the host does not know the name, or does not offer the extension in this call. */
  const void* (*get_extension)(void* context, const char* name);
} UeluHost;

#endif /* UELU_ABI_HOST_H_ */
