/* One activation, in structs of other sizes than today's: as an earlier SDK would have laid them
 * out if the environment variable VARIANT is "shorter", and otherwise as a later one would. What
 * lies past the fields that both sides know is rubbish. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <uelu/abi.h>

enum { kAdded = 24 };

/* A copy of the struct, whose earlier version ended at `old_size`. It is never freed. */
static void* Resized(const void* whole, size_t size, size_t old_size, size_t size_offset) {
  const char* variant = getenv("VARIANT");
  const int shorter = variant != NULL && strcmp(variant, "shorter") == 0;
  const uint32_t new_size = shorter ? old_size : size + kAdded;
  char* copy = memset(malloc(size + kAdded), 0x7F, size + kAdded);
  memcpy(copy, whole, shorter ? old_size : size);
  memcpy(copy + size_offset, &new_size, sizeof(new_size));
  return copy;
}

#define RESIZED(Struct, first_new_field, ...)                                        \
  Resized(&(Struct){__VA_ARGS__}, sizeof(Struct), offsetof(Struct, first_new_field), \
          offsetof(Struct, size))

static const UeluNode kNodes[] = {
    {UELU_OP_INPUT, {0}, 0}, {UELU_OP_PARAMETER, {0}, 0}, {UELU_OP_MULTIPLY, {1, 0}, 0}};
static const UeluParameter* parameter;
static UeluActivation activation = {
    .size = sizeof(UeluActivation), .name = "gain", .label = "Gain"};
static const UeluActivation* const kActivations[] = {&activation};
static const UeluPlugin* plugin;

UELU_EXPORT const UeluPlugin* uelu_plugin(const UeluHost* host) {
  (void)host;
  if (plugin != NULL) return plugin;
  parameter = RESIZED(UeluParameter, end_value, .name = "k", .value = 2);
  activation.formula = RESIZED(UeluFormula, closed_below, .nodes = kNodes, .node_count = 3,
                               .parameters = &parameter, .parameter_count = 1, .output = 2);
  plugin = RESIZED(UeluPlugin, experiments, .abi_version = UELU_ABI_VERSION,
                   .activations = kActivations, .activation_count = 1);
  return plugin;
}
