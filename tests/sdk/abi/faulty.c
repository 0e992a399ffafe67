/* A plugin with the fault that the environment variable VARIANT names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <uelu/abi.h>

static int Has(const char* fault) {
  const char* chosen = getenv("VARIANT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

__attribute__((constructor)) static void Initialise(void) {
  if (Has("initialiser")) abort();
}

static UeluNode nodes[] = {{UELU_OP_INPUT, {0}, 0}, {UELU_OP_TANH, {0}, 0}};
static UeluFormula formula = {
    .size = sizeof(UeluFormula), .nodes = nodes, .node_count = 2, .output = 1};
static UeluActivation activation = {
    .size = sizeof(UeluActivation), .name = "faulty", .formula = &formula};
static const UeluActivation* const kTwice[] = {&activation, &activation};
static UeluPlugin plugin = {.abi_version = UELU_ABI_VERSION,
                            .size = sizeof(UeluPlugin),
                            .activations = kTwice,
                            .activation_count = 1};

UELU_EXPORT const UeluPlugin* uelu_plugin(const UeluHost* host) {
  if (Has("newer")) plugin.abi_version = UELU_ABI_VERSION + 1;
  if (Has("cycle")) nodes[1].operands[0] = 1;
  if (Has("operation")) nodes[1].op = 999;
  if (Has("output")) formula.output = 2;
  if (Has("nan")) nodes[1].op = UELU_OP_LOG;
  if (Has("twice")) plugin.activation_count = 2;
  if (Has("name")) activation.name = "../up";
  if (Has("null")) activation.formula = NULL;
  if (Has("short")) activation.size = 4;
  if (Has("refusal")) {
    host->error(host->context, "no licence");
    return NULL;
  }
  return &plugin;
}
