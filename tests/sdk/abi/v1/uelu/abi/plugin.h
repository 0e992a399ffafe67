/* A library's one exported symbol, and the descriptor that it returns. */
#ifndef UELU_ABI_PLUGIN_H_
#define UELU_ABI_PLUGIN_H_

#include <stdint.h>

#include "experiment.h"
#include "formula.h"
#include "host.h"
#include "reporter.h"

/* A host loads the plugins of its own version and of every earlier one. */
#define UELU_ABI_VERSION 1
#define UELU_ENTRY_NAME "uelu_plugin"
#define UELU_EXPORT __attribute__((visibility("default")))

typedef struct UeluPlugin {
  uint32_t abi_version; /* UELU_ABI_VERSION */
  uint32_t size;
  const UeluActivation* const* activations;
  uint64_t activation_count;
  const UeluExperiment* const* experiments;
  uint64_t experiment_count;
  const UeluReporter* const* reporters;
  uint64_t reporter_count;
} UeluPlugin;

/* The type of the exported function:
 *     UELU_EXPORT const UeluPlugin* uelu_plugin(const UeluHost* host);
 * It may be called more than once. On failure it calls host->error and returns null. */
typedef const UeluPlugin* (*UeluEntry)(const UeluHost* host);

#endif /* UELU_ABI_PLUGIN_H_ */
