/* A whole plugin in C99: softsign, z / (1 + |z|). */
#include <stddef.h>
#include <uelu/abi.h>

static const UeluNode kNodes[] = {{UELU_OP_INPUT, {0}, 0},
                                  {UELU_OP_CONSTANT, {0}, 1},
                                  {UELU_OP_ABS, {0}, 0},
                                  {UELU_OP_ADD, {1, 2}, 0},
                                  {UELU_OP_DIVIDE, {0, 3}, 0}};

static const UeluFormula kFormula = {
    .size = sizeof(UeluFormula), .nodes = kNodes, .node_count = 5, .output = 4};

static const UeluActivation kSoftsign = {
    .size = sizeof(UeluActivation), .name = "softsign", .label = "Softsign", .formula = &kFormula};

static const UeluActivation* const kActivations[] = {&kSoftsign};

static const UeluPlugin kPlugin = {.abi_version = UELU_ABI_VERSION,
                                   .size = sizeof(UeluPlugin),
                                   .activations = kActivations,
                                   .activation_count = 1};

UELU_EXPORT const UeluPlugin* uelu_plugin(const UeluHost* host) {
  (void)host;
  return &kPlugin;
}
