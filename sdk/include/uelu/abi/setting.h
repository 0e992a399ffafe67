/* Settings: what a plugin declares, and the values that the host gives back. */
#ifndef UELU_ABI_SETTING_H_
#define UELU_ABI_SETTING_H_

#include <stdint.h>

enum {
  UELU_TYPE_BOOL = 1,    /* in `integer`, 0 or 1 */
  UELU_TYPE_INTEGER = 2, /* in `integer` */
  UELU_TYPE_NUMBER = 3,  /* in `number` */
  UELU_TYPE_TEXT = 4,    /* in `text` */
  /* In `text`. The host makes the path absolute, unless it is empty or one of the setting's
   * `choices`. An absolute path is never part of a run's identity, since the dataset's fingerprint
   * identifies the content. */
  UELU_TYPE_PATH = 5
};

typedef struct UeluValue {
  uint32_t size;
  uint32_t type; /* UELU_TYPE_* */
  const char* name;
  int64_t integer;
  double number;
  const char* text;
} UeluValue;

enum {
  UELU_SETTING_HAS_MINIMUM = 1,
  UELU_SETTING_HAS_MAXIMUM = 2,
  UELU_SETTING_EXCLUDES_MINIMUM = 4,
  UELU_SETTING_EXCLUDES_MAXIMUM = 8,
  /* The setting does not change the result. It is recorded, but is not part of a run's identity, so
   * runs that differ only in this setting are pooled. */
  UELU_SETTING_NOT_IDENTITY = 16,
  /* The setting is a number that keeps its ratio to another setting while that one is swept or
   * tuned, as the final learning rate does to the peak learning rate. `choices` has one item, which
   * is the other setting's name. */
  UELU_SETTING_FOLLOWS = 32,
  /* The setting changes the data, or what a metric measures. Scores with different values of it
   * cannot be compared, so the host does not let an arm have a value of its own. */
  UELU_SETTING_CHANGES_DATA_OR_METRIC = 64
};

/* A setting added in a later version of a plugin must default to the earlier behaviour: runs
 * recorded without it count as having had the default. */
typedef struct UeluSetting {
  uint32_t size;
  uint32_t flags;                 /* UELU_SETTING_* */
  const UeluValue* default_value; /* also gives the name and the type */
  const char* help;               /* one line */
  double minimum;
  double maximum;
  /* For a text, the only values that it may have. For a path, keywords that it may have instead of
   * a path. None means no restriction. */
  const char* const* choices;
  uint64_t choice_count;
} UeluSetting;

#endif /* UELU_ABI_SETTING_H_ */
