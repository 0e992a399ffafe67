// An NVRTC of a version that no machine has. It does not say where its builtins are.
#include <nvrtc.h>

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 99;
  *minor = 1;
  return NVRTC_SUCCESS;
}
