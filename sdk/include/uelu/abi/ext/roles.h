/* An extension for formulas in other places of a model than its MLPs. Such a place is a role. */
#ifndef UELU_ABI_EXT_ROLES_H_
#define UELU_ABI_EXT_ROLES_H_

#include <stdint.h>

#include "../formula.h"

#define UELU_EXT_ROLES "uelu.roles/1"

/* The activation of the model's MLPs. It is the role of a request's own `formula`. */
#define UELU_ROLE_MLP "mlp"
/* In place of a norm's normalising. The norm's weight and bias stay. It has no input u. */
#define UELU_ROLE_NORM "norm"
/* On attention's output, before its projection. u is a new projection of attention's input. */
#define UELU_ROLE_ATTENTION_GATE "attention_gate"
/* On the logits, before the loss. It has no input u. */
#define UELU_ROLE_LOGITS "logits"

/* Further flags for an experiment's `takes`: the roles that its model has. The host refuses an arm
 * with a formula for any other. */
enum { UELU_TAKES_NORM = 16, UELU_TAKES_ATTENTION_GATE = 32, UELU_TAKES_LOGITS = 64 };

/* A run counts each role's sites from 0. For these three roles it puts "ROLE_" before the name of
 * each table of sites or parameters, and of each parameter: "norm_shapes", "trainable_norm_alpha".
 */
typedef struct UeluRoleFormula {
  const char* role; /* UELU_ROLE_* */
  const UeluFormula* formula;
} UeluRoleFormula;

typedef struct UeluRoles {
  /* In the library's entry function: says that the activation of that name is for that role. */
  void (*assign)(void* context, const char* activation, const char* role);
  /* In `run` and `evaluate`: the arm's formulas besides the MLP's, one for each role at most. */
  const UeluRoleFormula* formulas;
  uint64_t formula_count;
} UeluRoles;

#endif /* UELU_ABI_EXT_ROLES_H_ */
