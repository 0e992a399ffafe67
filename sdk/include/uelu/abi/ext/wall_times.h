/* An extension that tells a reporter when each step of a run was measured. It comes as one more of
 * the run's tables, so there is nothing to ask get_extension for. */
#ifndef UELU_ABI_EXT_WALL_TIMES_H_
#define UELU_ABI_EXT_WALL_TIMES_H_

/* The host records this table, and no experiment should. It has a row for each step at which the
 * run recorded anything: step, and unix_seconds, the time at which that step's first row arrived.
 * Imported runs, and those that an earlier release finished, do not have it. */
#define UELU_TABLE_WALL_TIMES "uelu.wall_times/1"

#endif /* UELU_ABI_EXT_WALL_TIMES_H_ */
