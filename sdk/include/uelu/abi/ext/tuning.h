/* An extension that tells a reporter how far each arm's tuning can be trusted. */
#ifndef UELU_ABI_EXT_TUNING_H_
#define UELU_ABI_EXT_TUNING_H_

#define UELU_EXT_TUNING "uelu.tuning/1"

typedef struct UeluArmTuning {
  /* How much worse the arm may score with the hyperparameters that tuning chose than with the best
   * ones, as a root mean square in the deciding metric's units. More seeds do not shrink this
   * error, so a significance test must allow for it. */
  double error;
  /* Why the arm's tuning rules out a verdict, or empty if it does not. The text is worded to follow
   * "its", as in "its grid is not recorded". */
  const char* fault;
} UeluArmTuning;

typedef struct UeluTuning {
  /* arms[i][j] is about arm j of experiment i of the request. */
  const UeluArmTuning* const* arms;
} UeluTuning;

#endif /* UELU_ABI_EXT_TUNING_H_ */
