/* An extension that tells a reporter how far each arm's tuning can be trusted. */
#ifndef UELU_ABI_EXT_TUNING_H_
#define UELU_ABI_EXT_TUNING_H_

#define UELU_EXT_TUNING "uelu.tuning/1"

typedef struct UeluArmTuning {
  /* The root mean square of what the arm's tuned settings may fall short of its best settings, in
   * the deciding metric's units. More seeds do not shrink it, so a test must allow for it. */
  double error;
  /* Why its tuning allows no verdict, in words that can follow "its". Empty if it allows one. */
  const char* fault;
} UeluArmTuning;

typedef struct UeluTuning {
  /* arms[i][j] is about arm j of experiment i of the request. */
  const UeluArmTuning* const* arms;
} UeluTuning;

#endif /* UELU_ABI_EXT_TUNING_H_ */
