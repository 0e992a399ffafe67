/* An extension that tells a reporter what each arm changes besides the MLP's formula. */
#ifndef UELU_ABI_EXT_ARMS_H_
#define UELU_ABI_EXT_ARMS_H_

#include <stdint.h>

#include "../setting.h"
#include "roles.h"

#define UELU_EXT_ARMS "uelu.arms/1"

typedef struct UeluArmParts {
  const UeluRoleFormula* formulas; /* for the other roles */
  uint64_t formula_count;
  const UeluValue* const* settings; /* which override the experiment's */
  uint64_t setting_count;
} UeluArmParts;

typedef struct UeluArms {
  /* arms[i][j] is about arm j of experiment i of the request. */
  const UeluArmParts* const* arms;
} UeluArms;

#endif /* UELU_ABI_EXT_ARMS_H_ */
