/* Version 1 of the ABI, asserted as C99 compiles it. Add to this file, and never change a line. */
#include <stddef.h>
#include <uelu/abi.h>

#define FIELD(type, field, offset, bytes) \
  typedef char type##_##field             \
      [offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (bytes) ? 1 : -1]
#define CONSTANT(name, value) typedef char Is_##name[(name) == (value) ? 1 : -1]

/* NOLINTBEGIN(bugprone-sizeof-expression): the size of a pointer is what is meant. */
typedef char UeluNodeIsFrozen[sizeof(UeluNode) == 24 ? 1 : -1];

FIELD(UeluValue, size, 0, 4);
FIELD(UeluValue, type, 4, 4);
FIELD(UeluValue, name, 8, 8);
FIELD(UeluValue, integer, 16, 8);
FIELD(UeluValue, number, 24, 8);
FIELD(UeluValue, text, 32, 8);

FIELD(UeluSetting, size, 0, 4);
FIELD(UeluSetting, flags, 4, 4);
FIELD(UeluSetting, default_value, 8, 8);
FIELD(UeluSetting, help, 16, 8);
FIELD(UeluSetting, minimum, 24, 8);
FIELD(UeluSetting, maximum, 32, 8);
FIELD(UeluSetting, choices, 40, 8);
FIELD(UeluSetting, choice_count, 48, 8);

FIELD(UeluNode, op, 0, 4);
FIELD(UeluNode, operands, 4, 12);
FIELD(UeluNode, constant, 16, 8);

FIELD(UeluParameter, size, 0, 4);
FIELD(UeluParameter, kind, 4, 4);
FIELD(UeluParameter, name, 8, 8);
FIELD(UeluParameter, weight_name, 16, 8);
FIELD(UeluParameter, value, 24, 8);
FIELD(UeluParameter, end_value, 32, 8);
FIELD(UeluParameter, lower_bound, 40, 8);
FIELD(UeluParameter, flags, 48, 4);
FIELD(UeluParameter, schedule, 52, 2);
FIELD(UeluParameter, scope, 54, 2);

FIELD(UeluFormula, size, 0, 4);
FIELD(UeluFormula, flags, 4, 4);
FIELD(UeluFormula, nodes, 8, 8);
FIELD(UeluFormula, node_count, 16, 8);
FIELD(UeluFormula, parameters, 24, 8);
FIELD(UeluFormula, parameter_count, 32, 8);
FIELD(UeluFormula, output, 40, 8);
FIELD(UeluFormula, closed_below, 48, 8);
FIELD(UeluFormula, open_above, 56, 8);

FIELD(UeluActivation, size, 0, 4);
FIELD(UeluActivation, flags, 4, 4);
FIELD(UeluActivation, name, 8, 8);
FIELD(UeluActivation, label, 16, 8);
FIELD(UeluActivation, aliases, 24, 8);
FIELD(UeluActivation, alias_count, 32, 8);
FIELD(UeluActivation, formula, 40, 8);

FIELD(UeluDataset, size, 0, 4);
FIELD(UeluDataset, flags, 4, 4);
FIELD(UeluDataset, fingerprint, 8, 8);
FIELD(UeluDataset, description, 16, 8);

FIELD(UeluHost, size, 0, 4);
FIELD(UeluHost, abi_version, 4, 4);
FIELD(UeluHost, context, 8, 8);
FIELD(UeluHost, error, 16, 8);
FIELD(UeluHost, notice, 24, 8);
FIELD(UeluHost, print, 32, 8);
FIELD(UeluHost, progress, 40, 8);
FIELD(UeluHost, should_stop, 48, 8);
FIELD(UeluHost, describe_dataset, 56, 8);
FIELD(UeluHost, replace_setting, 64, 8);
FIELD(UeluHost, record_row, 72, 8);
FIELD(UeluHost, record_fact, 80, 8);

FIELD(UeluMetric, size, 0, 4);
FIELD(UeluMetric, flags, 4, 4);
FIELD(UeluMetric, name, 8, 8);
FIELD(UeluMetric, label, 16, 8);
FIELD(UeluMetric, figure, 24, 8);
FIELD(UeluMetric, decimals, 32, 8);

FIELD(UeluSchema, size, 0, 4);
FIELD(UeluSchema, flags, 4, 4);
FIELD(UeluSchema, step_name, 8, 8);
FIELD(UeluSchema, step_label, 16, 8);
FIELD(UeluSchema, curve_file, 24, 8);
FIELD(UeluSchema, curve_metrics, 32, 8);
FIELD(UeluSchema, curve_metric_count, 40, 8);
FIELD(UeluSchema, final_metrics, 48, 8);
FIELD(UeluSchema, final_metric_count, 56, 8);

FIELD(UeluRequest, size, 0, 4);
FIELD(UeluRequest, flags, 4, 4);
FIELD(UeluRequest, settings, 8, 8);
FIELD(UeluRequest, setting_count, 16, 8);
FIELD(UeluRequest, data_dir, 24, 8);
FIELD(UeluRequest, mirror, 32, 8);
FIELD(UeluRequest, device, 40, 8);
FIELD(UeluRequest, threads, 48, 8);
FIELD(UeluRequest, batch_threads, 56, 8);
FIELD(UeluRequest, memory_bytes, 64, 8);
FIELD(UeluRequest, formula, 72, 8);
FIELD(UeluRequest, seed, 80, 8);
FIELD(UeluRequest, path, 88, 8);
FIELD(UeluRequest, checkpoint_seconds, 96, 8);

FIELD(UeluExperiment, size, 0, 4);
FIELD(UeluExperiment, version, 4, 4);
FIELD(UeluExperiment, name, 8, 8);
FIELD(UeluExperiment, help, 16, 8);
FIELD(UeluExperiment, settings, 24, 8);
FIELD(UeluExperiment, setting_count, 32, 8);
FIELD(UeluExperiment, schema, 40, 8);
FIELD(UeluExperiment, self, 48, 8);
FIELD(UeluExperiment, prepare, 56, 8);
FIELD(UeluExperiment, run, 64, 8);
FIELD(UeluExperiment, evaluate, 72, 8);

FIELD(UeluTable, size, 0, 4);
FIELD(UeluTable, flags, 4, 4);
FIELD(UeluTable, name, 8, 8);
FIELD(UeluTable, columns, 16, 8);
FIELD(UeluTable, column_count, 24, 8);
FIELD(UeluTable, row_count, 32, 8);
FIELD(UeluTable, values, 40, 8);
FIELD(UeluTable, present, 48, 8);

FIELD(UeluRunResult, size, 0, 4);
FIELD(UeluRunResult, status, 4, 4);
FIELD(UeluRunResult, seed, 8, 8);
FIELD(UeluRunResult, message, 16, 8);
FIELD(UeluRunResult, tables, 24, 8);
FIELD(UeluRunResult, table_count, 32, 8);
FIELD(UeluRunResult, facts, 40, 8);
FIELD(UeluRunResult, fact_count, 48, 8);

FIELD(UeluArm, size, 0, 4);
FIELD(UeluArm, flags, 4, 4);
FIELD(UeluArm, name, 8, 8);
FIELD(UeluArm, label, 16, 8);
FIELD(UeluArm, formula, 24, 8);
FIELD(UeluArm, sweep, 32, 8);
FIELD(UeluArm, sweep_parameter, 40, 8);
FIELD(UeluArm, runs, 48, 8);
FIELD(UeluArm, run_count, 56, 8);

FIELD(UeluExperimentResults, size, 0, 4);
FIELD(UeluExperimentResults, flags, 4, 4);
FIELD(UeluExperimentResults, name, 8, 8);
FIELD(UeluExperimentResults, label, 16, 8);
FIELD(UeluExperimentResults, schema, 24, 8);
FIELD(UeluExperimentResults, dataset, 32, 8);
FIELD(UeluExperimentResults, settings, 40, 8);
FIELD(UeluExperimentResults, setting_count, 48, 8);
FIELD(UeluExperimentResults, arms, 56, 8);
FIELD(UeluExperimentResults, arm_count, 64, 8);

FIELD(UeluReportRequest, size, 0, 4);
FIELD(UeluReportRequest, flags, 4, 4);
FIELD(UeluReportRequest, settings, 8, 8);
FIELD(UeluReportRequest, setting_count, 16, 8);
FIELD(UeluReportRequest, experiments, 24, 8);
FIELD(UeluReportRequest, experiment_count, 32, 8);
FIELD(UeluReportRequest, study_dir, 40, 8);
FIELD(UeluReportRequest, output_dir, 48, 8);

FIELD(UeluReporter, size, 0, 4);
FIELD(UeluReporter, flags, 4, 4);
FIELD(UeluReporter, name, 8, 8);
FIELD(UeluReporter, help, 16, 8);
FIELD(UeluReporter, settings, 24, 8);
FIELD(UeluReporter, setting_count, 32, 8);
FIELD(UeluReporter, self, 40, 8);
FIELD(UeluReporter, report, 48, 8);

FIELD(UeluPlugin, abi_version, 0, 4);
FIELD(UeluPlugin, size, 4, 4);
FIELD(UeluPlugin, activations, 8, 8);
FIELD(UeluPlugin, activation_count, 16, 8);
FIELD(UeluPlugin, experiments, 24, 8);
FIELD(UeluPlugin, experiment_count, 32, 8);
FIELD(UeluPlugin, reporters, 40, 8);
FIELD(UeluPlugin, reporter_count, 48, 8);
/* NOLINTEND(bugprone-sizeof-expression) */

CONSTANT(UELU_TYPE_BOOL, 1);
CONSTANT(UELU_TYPE_INTEGER, 2);
CONSTANT(UELU_TYPE_NUMBER, 3);
CONSTANT(UELU_TYPE_TEXT, 4);
CONSTANT(UELU_TYPE_PATH, 5);
CONSTANT(UELU_SETTING_HAS_MINIMUM, 1);
CONSTANT(UELU_SETTING_HAS_MAXIMUM, 2);
CONSTANT(UELU_SETTING_EXCLUDES_MINIMUM, 4);
CONSTANT(UELU_SETTING_EXCLUDES_MAXIMUM, 8);
CONSTANT(UELU_SETTING_NOT_IDENTITY, 16);
CONSTANT(UELU_SETTING_FOLLOWS, 32);
CONSTANT(UELU_OP_INPUT, 1);
CONSTANT(UELU_OP_PARAMETER, 2);
CONSTANT(UELU_OP_CONSTANT, 3);
CONSTANT(UELU_OP_ADD, 4);
CONSTANT(UELU_OP_SUBTRACT, 5);
CONSTANT(UELU_OP_MULTIPLY, 6);
CONSTANT(UELU_OP_DIVIDE, 7);
CONSTANT(UELU_OP_NEGATE, 8);
CONSTANT(UELU_OP_LESS, 9);
CONSTANT(UELU_OP_LESS_EQUAL, 10);
CONSTANT(UELU_OP_EQUAL, 11);
CONSTANT(UELU_OP_NOT_EQUAL, 12);
CONSTANT(UELU_OP_WHERE, 13);
CONSTANT(UELU_OP_MIN, 14);
CONSTANT(UELU_OP_MAX, 15);
CONSTANT(UELU_OP_CLAMP, 16);
CONSTANT(UELU_OP_ABS, 17);
CONSTANT(UELU_OP_POW, 18);
CONSTANT(UELU_OP_SQRT, 19);
CONSTANT(UELU_OP_EXP, 20);
CONSTANT(UELU_OP_EXPM1, 21);
CONSTANT(UELU_OP_LOG, 22);
CONSTANT(UELU_OP_LOG1P, 23);
CONSTANT(UELU_OP_ERF, 24);
CONSTANT(UELU_OP_NORMAL_CDF, 25);
CONSTANT(UELU_OP_TANH, 26);
CONSTANT(UELU_OP_SIGMOID, 27);
CONSTANT(UELU_OP_SOFTPLUS, 28);
CONSTANT(UELU_OP_SIN, 29);
CONSTANT(UELU_OP_COS, 30);
CONSTANT(UELU_OP_ATAN, 31);
CONSTANT(UELU_OP_STOP_GRADIENT, 32);
CONSTANT(UELU_PARAMETER_FIXED, 0);
CONSTANT(UELU_PARAMETER_SCHEDULED, 1);
CONSTANT(UELU_PARAMETER_TRAINABLE, 2);
CONSTANT(UELU_SCHEDULE_LINEAR, 0);
CONSTANT(UELU_SCHEDULE_COSINE, 1);
CONSTANT(UELU_SCHEDULE_CONSTANT, 2);
CONSTANT(UELU_SCOPE_MODEL, 0);
CONSTANT(UELU_SCOPE_LAYER, 1);
CONSTANT(UELU_SCOPE_CHANNEL, 2);
CONSTANT(UELU_PARAMETER_BOUNDED_BELOW, 1);
CONSTANT(UELU_PARAMETER_NO_WEIGHT_DECAY, 2);
CONSTANT(UELU_FORMULA_HAS_REGIONS, 1);
CONSTANT(UELU_DONE, 0);
CONSTANT(UELU_FAILED, 1);
CONSTANT(UELU_BAD_INPUT, 2);
CONSTANT(UELU_DIVERGED, 3);
CONSTANT(UELU_INTERRUPTED, 4);
CONSTANT(UELU_DATASET_SYNTHETIC, 1);
CONSTANT(UELU_DATASET_UNOFFICIAL, 2);
CONSTANT(UELU_METRIC_LOWER_IS_BETTER, 1);
CONSTANT(UELU_METRIC_HIGHER_IS_BETTER, 2);
CONSTANT(UELU_METRIC_PRIMARY, 4);
CONSTANT(UELU_METRIC_TABULATED, 8);
CONSTANT(UELU_METRIC_AGGREGATED, 16);
CONSTANT(UELU_METRIC_PERCENT, 32);
CONSTANT(UELU_METRIC_CUMULATIVE, 64);
CONSTANT(UELU_REQUEST_OFFLINE, 1);
CONSTANT(UELU_REQUEST_DRY_RUN, 2);
CONSTANT(UELU_RUN_PENDING, 0);
CONSTANT(UELU_RUN_RUNNING, 1);
CONSTANT(UELU_RUN_DONE, 2);
CONSTANT(UELU_RUN_DIVERGED, 3);
CONSTANT(UELU_RUN_FAILED, 4);
CONSTANT(UELU_RESULTS_DRY_RUN, 1);
CONSTANT(UELU_RESULTS_IMPORTED, 2);

/* NOLINTBEGIN(bugprone-sizeof-expression): the size of a pointer is what is meant. */
FIELD(UeluParameter, spread, 56, 8);
FIELD(UeluActivation, citation, 48, 8);
FIELD(UeluDataset, title, 24, 8);
FIELD(UeluHost, get_extension, 88, 8);
FIELD(UeluExperiment, takes, 80, 8);
FIELD(UeluArm, tuned, 64, 8);
FIELD(UeluArm, tuned_count, 72, 8);
FIELD(UeluExperimentResults, design, 72, 8);
FIELD(UeluExperimentResults, candidates, 80, 8);
FIELD(UeluExperimentResults, candidate_count, 88, 8);

FIELD(UeluDesign, size, 0, 4);
FIELD(UeluDesign, flags, 4, 4);
FIELD(UeluDesign, seeds, 8, 8);
FIELD(UeluDesign, seed_count, 16, 8);
FIELD(UeluDesign, first_look, 24, 8);
FIELD(UeluDesign, comparisons, 32, 8);
FIELD(UeluDesign, baseline, 40, 8);
FIELD(UeluDesign, margin, 48, 8);
FIELD(UeluDesign, seeds_when_reported, 56, 8);
FIELD(UeluDesign, tuned, 64, 8);
FIELD(UeluDesign, tuned_count, 72, 8);
FIELD(UeluDesign, tune_seeds, 80, 8);
FIELD(UeluDesign, tune_seed_count, 88, 8);
FIELD(UeluDesign, sweep, 96, 8);
FIELD(UeluDesign, sweep_setting, 104, 8);

FIELD(UeluReuse, allow, 0, 8);
FIELD(UeluTrial, names, 0, 8);
FIELD(UeluTrial, texts, 8, 8);
FIELD(UeluTrial, count, 16, 8);
FIELD(UeluRoleFormula, role, 0, 8);
FIELD(UeluRoleFormula, formula, 8, 8);
FIELD(UeluRoles, assign, 0, 8);
FIELD(UeluRoles, formulas, 8, 8);
FIELD(UeluRoles, formula_count, 16, 8);
/* NOLINTEND(bugprone-sizeof-expression) */

CONSTANT(UELU_METRIC_NEEDS_TEST_SPLIT, 128);
CONSTANT(UELU_METRIC_VALIDATION, 256);
CONSTANT(UELU_TAKES_GATES, 1);
CONSTANT(UELU_TAKES_REDUCTIONS, 2);
CONSTANT(UELU_TAKES_RANDOM_STARTS, 4);
CONSTANT(UELU_TAKES_COMMAND, 8);
CONSTANT(UELU_TAKES_NORM, 16);
CONSTANT(UELU_TAKES_ATTENTION_GATE, 32);
CONSTANT(UELU_TAKES_LOGITS, 64);
CONSTANT(UELU_SETTING_CHANGES_DATA_OR_METRIC, 64);
CONSTANT(UELU_OP_MEAN, 33);
CONSTANT(UELU_OP_AMAX, 34);
CONSTANT(UELU_OP_SUM, 35);
CONSTANT(UELU_INPUT_Z, 0);
CONSTANT(UELU_INPUT_U, 1);
CONSTANT(UELU_PARAMETER_UNIFORM_START, 4);
CONSTANT(UELU_DATASET_HAS_TEST_SPLIT, 4);
CONSTANT(UELU_ARM_SEEDS_CHANGED, 1);
CONSTANT(UELU_ARM_SEEDS_LEFT_OUT, 2);
CONSTANT(UELU_ARM_CHOICE_LEFT_OUT, 4);
CONSTANT(UELU_RESULTS_MIXED_BUILDS, 4);
CONSTANT(UELU_REPORTER_LIVE, 1);

#define CALL(type, field, signature) \
  typedef char type##_##field##_call \
      [__builtin_types_compatible_p(__typeof__(*((type*)0)->field), signature) ? 1 : -1]

CALL(UeluHost, error, void(void*, const char*));
CALL(UeluHost, notice, void(void*, const char*));
CALL(UeluHost, print, void(void*, const char*));
CALL(UeluHost, progress, void(void*, const char*, const char*, int64_t, int64_t, double));
CALL(UeluHost, should_stop, int32_t(void*));
CALL(UeluHost, describe_dataset, void(void*, const UeluDataset*));
CALL(UeluHost, replace_setting, void(void*, const UeluValue*));
CALL(UeluHost, record_row, void(void*, const char*, const char* const*, const double*, uint64_t));
CALL(UeluHost, record_fact, void(void*, const char*, const char*));
CALL(UeluHost, get_extension, const void*(void*, const char*));
CALL(UeluExperiment, prepare, int32_t(const void*, const UeluRequest*, const UeluHost*));
CALL(UeluExperiment, run, int32_t(const void*, const UeluRequest*, const UeluHost*));
CALL(UeluExperiment, evaluate, int32_t(const void*, const UeluRequest*, const UeluHost*));
CALL(UeluReporter, report, int32_t(const void*, const UeluReportRequest*, const UeluHost*));
CALL(UeluReuse, allow, void(void*));
CALL(UeluRoles, assign, void(void*, const char*, const char*));
