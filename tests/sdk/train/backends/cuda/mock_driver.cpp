// A libcuda.so.1 that can only list cards. MOCK_CARDS has their compute capabilities: "61 90".
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

std::vector<int> Capabilities() {
  const char* cards = std::getenv("MOCK_CARDS");
  std::istringstream words(cards == nullptr ? "" : cards);
  return {std::istream_iterator<int>(words), {}};
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  return Capabilities().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(Capabilities().size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::snprintf(name, length, "Mock %d", Capabilities().at(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const int capability = Capabilities().at(device);
  *value =
      attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10 : capability % 10;
  return CUDA_SUCCESS;
}
