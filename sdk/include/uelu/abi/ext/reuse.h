/* An extension with which a plugin lets one process do several runs in turn, so that its libraries
 * and data are loaded only once. The host offers it during `run`. */
#ifndef UELU_ABI_EXT_REUSE_H_
#define UELU_ABI_EXT_REUSE_H_

#define UELU_EXT_REUSE "uelu.reuse/1"

typedef struct UeluReuse {
  /* If the current `run` returns UELU_DONE or UELU_DIVERGED, the host may then call `run` again in
   * this process, for any experiment of this library. Each run must ask anew. By asking, the plugin
   * promises that no result depends on the earlier runs of its process. */
  void (*allow)(void* context);
} UeluReuse;

#endif /* UELU_ABI_EXT_REUSE_H_ */
