/* An activation: its forward expression, as a graph of plain data. */
#ifndef UELU_ABI_FORMULA_H_
#define UELU_ABI_FORMULA_H_

#include <stdint.h>

/* a, b and c are a node's operands. A comparison gives 1 or 0, and has no gradient. */
enum {
  UELU_OP_INPUT = 1,     /* the input with index a: UELU_INPUT_* */
  UELU_OP_PARAMETER = 2, /* the parameter with index a */
  UELU_OP_CONSTANT = 3,
  UELU_OP_ADD = 4,
  UELU_OP_SUBTRACT = 5,
  UELU_OP_MULTIPLY = 6,
  UELU_OP_DIVIDE = 7,
  UELU_OP_NEGATE = 8,
  UELU_OP_LESS = 9,
  UELU_OP_LESS_EQUAL = 10,
  UELU_OP_EQUAL = 11,
  UELU_OP_NOT_EQUAL = 12,
  UELU_OP_WHERE = 13, /* b where a is not 0, else c */
  UELU_OP_MIN = 14,   /* on a tie the gradient goes to b */
  UELU_OP_MAX = 15,   /* on a tie the gradient goes to b, so max(z, 0) has slope 0 at 0 */
  UELU_OP_CLAMP = 16, /* a within [b, c]; the gradient goes to a at both ends */
  UELU_OP_ABS = 17,
  UELU_OP_POW = 18,
  UELU_OP_SQRT = 19,
  UELU_OP_EXP = 20,
  UELU_OP_EXPM1 = 21,
  UELU_OP_LOG = 22,
  UELU_OP_LOG1P = 23,
  UELU_OP_ERF = 24,
  UELU_OP_NORMAL_CDF = 25,
  UELU_OP_TANH = 26,
  UELU_OP_SIGMOID = 27,
  UELU_OP_SOFTPLUS = 28,
  UELU_OP_SIN = 29,
  UELU_OP_COS = 30,
  UELU_OP_ATAN = 31,
  UELU_OP_STOP_GRADIENT = 32,
  /* Reductions: each reduces a over all the channels, and gives every channel the result. */
  UELU_OP_MEAN = 33,
  UELU_OP_AMAX = 34, /* the largest; ties share the gradient equally */
  UELU_OP_SUM = 35
};

/* A gated formula reads u, a second linear projection of the layer's input. */
enum { UELU_INPUT_Z = 0, UELU_INPUT_U = 1 };

typedef struct UeluNode {
  uint32_t op;          /* UELU_OP_* */
  uint32_t operands[3]; /* indices of earlier nodes; unused ones are 0 */
  double constant;      /* of UELU_OP_CONSTANT; else 0 */
} UeluNode;

enum { UELU_PARAMETER_FIXED = 0, UELU_PARAMETER_SCHEDULED = 1, UELU_PARAMETER_TRAINABLE = 2 };
enum { UELU_SCHEDULE_LINEAR = 0, UELU_SCHEDULE_COSINE = 1, UELU_SCHEDULE_CONSTANT = 2 };
enum { UELU_SCOPE_MODEL = 0, UELU_SCOPE_LAYER = 1, UELU_SCOPE_CHANNEL = 2 };
enum {
  /* The value must exceed `lower_bound`. A trainable one is lower_bound + softplus(weight). */
  UELU_PARAMETER_BOUNDED_BELOW = 1,
  UELU_PARAMETER_NO_WEIGHT_DECAY = 2,
  UELU_PARAMETER_UNIFORM_START = 4 /* the random initial value is uniform; see `spread` */
};

/* A named scalar in a formula. An activation plugin gives its defaults. An experiment receives it
 * with the values that the protocol chose for that run. */
typedef struct UeluParameter {
  uint32_t size;
  uint32_t kind; /* UELU_PARAMETER_FIXED, _SCHEDULED or _TRAINABLE */
  const char* name;
  const char* weight_name; /* a trainable one's name in checkpoints; null for "activation.NAME" */
  double value;            /* at the start of training */
  double end_value;        /* of a scheduled parameter, at the end of training */
  double lower_bound;
  uint32_t flags;
  uint16_t schedule; /* UELU_SCHEDULE_* */
  uint16_t scope;    /* UELU_SCOPE_* */
  /* If this is not 0, a trainable parameter's initial value is random, with the mean `value`. It is
   * normal with this standard deviation or, with UELU_PARAMETER_UNIFORM_START, uniform with this
   * half-width. */
  double spread;
} UeluParameter;

enum { UELU_FORMULA_HAS_REGIONS = 1 };

typedef struct UeluFormula {
  uint32_t size;
  uint32_t flags; /* UELU_FORMULA_* */
  const UeluNode* nodes;
  uint64_t node_count;
  const UeluParameter* const* parameters;
  uint64_t parameter_count;
  uint64_t output; /* the index of the node that gives the result */
  /* With UELU_FORMULA_HAS_REGIONS: the indices of two nodes that depend on neither z nor u. An
   * input counts as closed if it is below the first node's value, as open if it is above the
   * second's, and otherwise as in transition. Runs record the fraction of inputs in each region. */
  uint64_t closed_below;
  uint64_t open_above;
} UeluFormula;

typedef struct UeluActivation {
  uint32_t size;
  uint32_t flags; /* none yet */
  const char* name;
  const char* label; /* for tables and figures */
  const char* const* aliases;
  uint64_t alias_count;
  const UeluFormula* formula;
  const char* citation; /* may be null */
} UeluActivation;

#endif /* UELU_ABI_FORMULA_H_ */
