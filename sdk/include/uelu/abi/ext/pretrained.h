/* Names for an experiment that can start from a pretrained model. There is no struct to ask for. */
#ifndef UELU_ABI_EXT_PRETRAINED_H_
#define UELU_ABI_EXT_PRETRAINED_H_

/* The path setting that names the model. If it is set, `evaluate` may be given an empty `path`, and
 * then scores that model with the request's formulas swapped in. */
#define UELU_SETTING_PRETRAINED "pretrained"

/* A further UELU_DATASET_* flag: the fingerprint also covers the pretrained weights. */
enum { UELU_DATASET_PRETRAINED = 8 };

/* A further UELU_METRIC_* flag: this final metric exists only if the dataset has the flag above. */
enum { UELU_METRIC_NEEDS_PRETRAINED = 512 };

#endif /* UELU_ABI_EXT_PRETRAINED_H_ */
