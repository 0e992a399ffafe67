/* A whole plugin in C99: an activation, an experiment and a reporter. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <uelu/abi.h>

/* The activation: softsign, z / (1 + |z|). */

static const UeluNode kNodes[] = {{UELU_OP_INPUT, {0}, 0},
                                  {UELU_OP_CONSTANT, {0}, 1},
                                  {UELU_OP_ABS, {0}, 0},
                                  {UELU_OP_ADD, {1, 2}, 0},
                                  {UELU_OP_DIVIDE, {0, 3}, 0}};

static const UeluFormula kFormula = {
    .size = sizeof(UeluFormula), .nodes = kNodes, .node_count = 5, .output = 4};

static const UeluActivation kSoftsign = {
    .size = sizeof(UeluActivation), .name = "softsign", .label = "Softsign", .formula = &kFormula};

/* The experiment: records the activation's value at seed * z. */

static double Evaluate(const UeluFormula* formula, uint64_t index, double z) {
  const UeluNode* node = &formula->nodes[index];
  if (node->op == UELU_OP_INPUT) return z;
  if (node->op == UELU_OP_CONSTANT) return node->constant;
  if (node->op == UELU_OP_PARAMETER) return formula->parameters[node->operands[0]]->value;
  const double a = Evaluate(formula, node->operands[0], z);
  if (node->op == UELU_OP_ABS) return a < 0 ? -a : a;
  const double b = Evaluate(formula, node->operands[1], z);
  return node->op == UELU_OP_ADD ? a + b : node->op == UELU_OP_MULTIPLY ? a * b : a / b;
}

static int32_t Prepare(const void* self, const UeluRequest* request, const UeluHost* host) {
  const UeluDataset dataset = {
      .size = offsetof(UeluDataset, title), .fingerprint = "point-1", .description = "one point"};
  (void)self;
  (void)request;
  host->describe_dataset(host->context, &dataset);
  return UELU_DONE;
}

static int32_t Run(const void* self, const UeluRequest* request, const UeluHost* host) {
  const double z = request->settings[0]->number * (double)request->seed;
  const char* const columns[] = {"value", "step"};
  const double values[] = {Evaluate(request->formula, request->formula->output, z), 1};
  (void)self;
  host->record_row(host->context, UELU_TABLE_CURVE, columns, values, 2);
  host->record_row(host->context, UELU_TABLE_FINAL, columns, values, 1);
  return UELU_DONE;
}

static const UeluValue kDefault = {
    .size = sizeof(UeluValue), .type = UELU_TYPE_NUMBER, .name = "z", .number = 1};
static const UeluSetting kInput = {
    .size = sizeof(UeluSetting), .default_value = &kDefault, .help = "The input"};
static const UeluSetting* const kSettings[] = {&kInput};

static const UeluMetric kValue = {
    .size = sizeof(UeluMetric), .flags = UELU_METRIC_PRIMARY, .name = "value", .label = "Value"};
static const UeluMetric* const kMetrics[] = {&kValue};
static const UeluSchema kSchema = {.size = sizeof(UeluSchema),
                                   .step_name = "step",
                                   .step_label = "Step",
                                   .curve_file = "steps.csv",
                                   .curve_metrics = kMetrics,
                                   .curve_metric_count = 1,
                                   .final_metrics = kMetrics,
                                   .final_metric_count = 1};

/* This struct and the dataset's have the shortest sizes that version 1 of the ABI has had. */
static const UeluExperiment kPoint = {.size = offsetof(UeluExperiment, takes),
                                      .version = 1,
                                      .name = "point",
                                      .help = "The activation's value at seed * z",
                                      .settings = kSettings,
                                      .setting_count = 1,
                                      .schema = &kSchema,
                                      .prepare = Prepare,
                                      .run = Run};

/* The reporter: prints each run's final value. */

static void PrintRun(const UeluArm* arm, const UeluRunResult* run, const UeluHost* host) {
  for (uint64_t i = 0; run->status == UELU_RUN_DONE && i < run->table_count; ++i) {
    char line[100];
    if (strcmp(run->tables[i]->name, UELU_TABLE_FINAL) != 0) continue;
    snprintf(line, sizeof(line), "%s %f\n", arm->label, run->tables[i]->values[0]);
    host->print(host->context, line);
  }
}

static int32_t Report(const void* self, const UeluReportRequest* request, const UeluHost* host) {
  const UeluExperimentResults* experiment = request->experiments[0];
  (void)self;
  for (uint64_t a = 0; a < experiment->arm_count; ++a) {
    const UeluArm* arm = experiment->arms[a];
    for (uint64_t r = 0; r < arm->run_count; ++r) PrintRun(arm, arm->runs[r], host);
  }
  return UELU_DONE;
}

static const UeluReporter kValues = {
    .size = sizeof(UeluReporter), .name = "values", .help = "Prints each value", .report = Report};

static const UeluActivation* const kActivations[] = {&kSoftsign};
static const UeluExperiment* const kExperiments[] = {&kPoint};
static const UeluReporter* const kReporters[] = {&kValues};

static const UeluPlugin kPlugin = {.abi_version = UELU_ABI_VERSION,
                                   .size = sizeof(UeluPlugin),
                                   .activations = kActivations,
                                   .activation_count = 1,
                                   .experiments = kExperiments,
                                   .experiment_count = 1,
                                   .reporters = kReporters,
                                   .reporter_count = 1};

UELU_EXPORT const UeluPlugin* uelu_plugin(const UeluHost* host) {
  (void)host;
  return &kPlugin;
}
