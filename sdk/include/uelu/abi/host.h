/* What a plugin may ask of the host during a call. */
#ifndef UELU_ABI_HOST_H_
#define UELU_ABI_HOST_H_

#include <stdint.h>

#include "setting.h"

/* The outcome of a call into a plugin. Call `error` before returning any but UELU_DONE and
 * UELU_INTERRUPTED. */
enum {
  UELU_DONE = 0,
  UELU_FAILED = 1,
  UELU_BAD_INPUT = 2,  /* the user can put it right */
  UELU_DIVERGED = 3,   /* the loss stopped being finite */
  UELU_INTERRUPTED = 4 /* stopped on request; repeating the call resumes the work */
};

enum {
  UELU_DATASET_SYNTHETIC = 1,     /* reports carry the caveat "synthetic data" */
  UELU_DATASET_UNOFFICIAL = 2,    /* a standard dataset, but not verified as its official files */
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

/* Call these functions only from the thread on which the host called the plugin, and pass `context`
 * first. None is null. But if `size` is less than sizeof(UeluHost), the host is older than these
 * headers, and the functions past `size` do not exist. */
typedef struct UeluHost {
  uint32_t size;
  uint32_t abi_version;
  void* context;

  /* Says why the plugin's call is about to fail. Give the place, the cause and the remedy. */
  void (*error)(void* context, const char* message);
  /* Shows the user a message, on standard error. */
  void (*notice)(void* context, const char* message);
  /* Writes a result to standard output. It is for reporters only. */
  void (*print)(void* context, const char* text);
  /* Reports that `task` has done `done` of `total` units, such as "step" or "byte". `total` is 0 if
   * it is unknown, and `loss` is NaN if there is none. It is cheap enough to call at every step. */
  void (*progress)(void* context, const char* task, const char* unit, int64_t done, int64_t total,
                   double loss);
  /* Returns non-zero once the plugin should save its state and return UELU_INTERRUPTED. If another
   * host has taken over the run's folder, this function ends the process. So call it just before
   * each write to that folder too. */
  int32_t (*should_stop)(void* context);

  /* In `prepare`: identifies the data. Every `prepare` must call it. */
  void (*describe_dataset)(void* context, const UeluDataset* dataset);
  /* In `prepare`: replaces a setting's value, for example to shorten a dry run. The runs receive
   * the new value. */
  void (*replace_setting)(void* context, const UeluValue* value);

  /* In `run` and `evaluate`: appends a row to a table (see UELU_TABLE_*). Leave out the columns
   * that do not apply. A resumed run records all its rows again, from the first. */
  void (*record_row)(void* context, const char* table, const char* const* columns,
                     const double* values, uint64_t count);
  /* In `run`: records a named string, such as a library's version (see UELU_FACT_*). Facts are not
   * part of the run's identity. But if the fact `dataset_fingerprint` is recorded and differs from
   * the fingerprint that `prepare` gave, the run fails. */
  void (*record_fact)(void* context, const char* name, const char* value);

  /* The struct of the extension with that name (see ext/), valid until the plugin's call returns.
   * Null if the host does not know the name, or does not offer the extension in this call. */
  const void* (*get_extension)(void* context, const char* name);
} UeluHost;

#endif /* UELU_ABI_HOST_H_ */
