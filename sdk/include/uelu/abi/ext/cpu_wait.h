/* An extension that tells a reporter whether other work on the machine slowed a run. It comes as
 * one more of the run's facts, so there is nothing to ask get_extension for. */
#ifndef UELU_ABI_EXT_CPU_WAIT_H_
#define UELU_ABI_EXT_CPU_WAIT_H_

/* The host records this fact as a number in text, from 0 to 1: the share of the run's last attempt
 * for which it waited for a processor. An attempt of under two seconds does not have it. */
#define UELU_FACT_CPU_WAIT "cpu_wait"

#endif /* UELU_ABI_EXT_CPU_WAIT_H_ */
