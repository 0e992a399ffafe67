/* An extension for formulas that go elsewhere in a model than in its MLPs. Each kind of place is
 * called a role. */
#ifndef UELU_ABI_EXT_ROLES_H_
#define UELU_ABI_EXT_ROLES_H_

#include <stdint.h>

#include "../formula.h"

#define UELU_EXT_ROLES "uelu.roles/1"

/* The activation of the model's MLPs. It is the role of a request's own `formula`. */
#define UELU_ROLE_MLP "mlp"
/* Replaces a norm layer's normalisation, and keeps its weight and bias. It has no input u. */
#define UELU_ROLE_NORM "norm"
/* On attention's output, before its projection. u is a new projection of attention's input. */
#define UELU_ROLE_ATTENTION_GATE "attention_gate"
/* On the logits, before the loss. It has no input u. */
#define UELU_ROLE_LOGITS "logits"

/* Further flags for an experiment's `takes`: the roles that its model has. The host refuses an arm
 * with a formula for any other. */
enum { UELU_TAKES_NORM = 16, UELU_TAKES_ATTENTION_GATE = 32, UELU_TAKES_LOGITS = 64 };

/* A run numbers each role's sites from 0. For any role but the MLP's, it puts "ROLE_" before the
 * names of the tables by site or by parameter, and before the parameters' names. So it records
 * "norm_shapes" and "trainable_norm_alpha". */
typedef struct UeluRoleFormula {
  const char* role; /* UELU_ROLE_* */
  const UeluFormula* formula;
} UeluRoleFormula;

typedef struct UeluRoles {
  /* Call this from the library's entry function, to give a role to the activation of that name. An
   * activation that is given none is for the MLP. */
  void (*assign)(void* context, const char* activation, const char* role);
  /* In `run` and `evaluate`: the arm's formulas besides the MLP's, one for each role at most. */
  const UeluRoleFormula* formulas;
  uint64_t formula_count;
} UeluRoles;

#endif /* UELU_ABI_EXT_ROLES_H_ */
