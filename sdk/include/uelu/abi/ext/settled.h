/* A flag for a text setting whose value "auto" leaves the choice to the experiment. There is no
 * struct to ask for. */
#ifndef UELU_ABI_EXT_SETTLED_H_
#define UELU_ABI_EXT_SETTLED_H_

/* `prepare` replaces "auto" with its choice, through `replace_setting`. If the output folder
 * already holds the experiment, with the same data, the host passes the recorded choice in place of
 * "auto". So the value cannot change when a study is resumed or extended.
 *
 * Unless the setting also has UELU_SETTING_CHANGES_DATA_OR_METRIC, one choice serves the whole
 * study. It then holds for other data too, and an experiment that is added later inherits it. */
enum { UELU_SETTING_SETTLED_ONCE = 128 };

#endif /* UELU_ABI_EXT_SETTLED_H_ */
