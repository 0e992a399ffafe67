/* A flag for a text setting whose value "auto" leaves the choice to the experiment. There is no
 * struct to ask for. */
#ifndef UELU_ABI_EXT_SETTLED_H_
#define UELU_ABI_EXT_SETTLED_H_

/* `prepare` replaces "auto" with its choice. If the output folder already holds the experiment, on
 * the same data, the host gives `prepare` the value that is recorded there in place of "auto". So a
 * study goes on as it began.
 *
 * Unless the setting has UELU_SETTING_CHANGES_DATA_OR_METRIC, the choice is the whole study's: it
 * holds for other data too, and an experiment that is added later is given that of the others. */
enum { UELU_SETTING_SETTLED_ONCE = 128 };

#endif /* UELU_ABI_EXT_SETTLED_H_ */
