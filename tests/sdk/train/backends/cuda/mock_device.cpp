#include "tests/sdk/train/backends/cuda/mock_device.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <absl/cleanup/cleanup.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

namespace uelu::testing::mock {
namespace {

using at::Tensor;
using c10::IValue;

constexpr auto kType = c10::DeviceType::PrivateUse1;
constexpr std::uintptr_t kUnmapped = std::uintptr_t{1} << 54;
constexpr std::size_t kGuardBytes = 256;
constexpr char kPoison = '\xff';

struct Graph {
  std::vector<std::pair<std::int64_t, std::function<void()>>> launches;
  std::vector<std::shared_ptr<void>> memory;  // that was freed during the capture
};

struct State {
  Counts counts;
  std::map<char*, std::size_t> blocks;
  Graph* capturing = nullptr;
  bool computes = true;
  std::int64_t timed_events = 0;
  std::int64_t awaited_events = 0;
};

State& TheState() {
  static auto* const state = new State;  // it outlives every tensor
  return *state;
}

void Wait() {
  State& state = TheState();
  TORCH_CHECK(state.capturing == nullptr, "a capture cannot wait for the device");
  ++state.counts.waits;
  state.awaited_events = state.timed_events;
}

struct DeviceMemory final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    auto* block = static_cast<char*>(c10::alloc_cpu(bytes + kGuardBytes));
    if (TheState().computes) std::memset(block, kPoison, bytes);
    std::memset(block + bytes, kPoison, kGuardBytes);
    TheState().blocks[block] = bytes;
    return {block + kUnmapped, block, Free, {kType, 0}};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(OnHost(to), OnHost(const_cast<void*>(from)), bytes);
  }

  static void Free(void* address) {
    State& state = TheState();
    auto* block = static_cast<char*>(address);
    const std::size_t bytes = state.blocks.extract(block).mapped();
    TORCH_CHECK(std::count(block + bytes, block + bytes + kGuardBytes, kPoison) == kGuardBytes,
                "a kernel wrote past an array");
    if (state.computes) std::memset(block, kPoison, bytes);
    const std::shared_ptr<void> owner(address, c10::free_cpu);
    if (state.capturing != nullptr) state.capturing->memory.push_back(owner);
  }
} device_memory;

// The device seems to be two steps behind the host.
struct Guard final : c10::impl::DeviceGuardImplInterface {
  static constexpr std::int64_t kLag = 4;
  static std::int64_t NumberOf(void* event) { return *static_cast<std::int64_t*>(event); }

  c10::DeviceType type() const override { return kType; }
  c10::Device getDevice() const override { return {kType, 0}; }
  c10::Device exchangeDevice(c10::Device) const override { return getDevice(); }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Stream getStream(c10::Device) const override {
    return c10::Stream(c10::Stream::DEFAULT, getDevice());
  }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }

  void record(void** event, const c10::Stream&, c10::DeviceIndex index,
              c10::EventFlag flag) const override {
    destroyEvent(*event, index);
    *event =
        new std::int64_t(flag == c10::EventFlag::BACKEND_DEFAULT ? ++TheState().timed_events : 0);
  }
  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override {
    delete static_cast<std::int64_t*>(event);
  }
  void block(void*, const c10::Stream&) const override {}
  bool queryEvent(void* event) const override {
    return NumberOf(event) <= std::max(TheState().awaited_events, TheState().timed_events - kLag);
  }
  void synchronizeEvent(void*) const override { Wait(); }
  double elapsedTime(void* began, void* ended, c10::DeviceIndex) const override {
    TORCH_CHECK(queryEvent(ended), "the event has not come yet");
    return static_cast<double>(NumberOf(ended) - NumberOf(began));
  }
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
};

bool IsOnDevice(const Tensor& tensor) { return tensor.defined() && tensor.is_privateuseone(); }

Tensor Alias(const Tensor& tensor) {
  if (!IsOnDevice(tensor)) return tensor;
  if (tensor.numel() == 0) return at::empty(tensor.sizes(), tensor.scalar_type());
  return at::from_blob(OnHost(tensor.data_ptr()), tensor.sizes(), tensor.strides(),
                       tensor.scalar_type());
}

// A broadcast value is read once.
std::int64_t BytesOf(const Tensor& tensor) {
  auto bytes = static_cast<std::int64_t>(tensor.itemsize());
  for (std::int64_t i = 0; i < tensor.dim(); ++i)
    bytes *= tensor.stride(i) == 0 ? 1 : tensor.size(i);
  return bytes;
}

Tensor Empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout>,
             std::optional<c10::Device>, std::optional<bool>,
             std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &device_memory,
                                   c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   type.value_or(at::kFloat), format);
}

Tensor EmptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides,
                    std::optional<at::ScalarType> type, std::optional<at::Layout> = {},
                    std::optional<c10::Device> = {}, std::optional<bool> = {}) {
  return at::detail::empty_strided_generic(sizes, strides, &device_memory,
                                           c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                           type.value_or(at::kFloat));
}

const Tensor& Resize(const Tensor& tensor, c10::IntArrayRef sizes,
                     std::optional<at::MemoryFormat> format) {
  if (tensor.sizes() != sizes) {
    const Tensor room = Empty(sizes, tensor.scalar_type(), {}, {}, {}, format);
    tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(room.storage());
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, room.strides(), 0);
  }
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): LibTorch's signature
}

Tensor Copy(const Tensor& from, const Tensor& to, bool non_blocking) {
  if (!IsOnDevice(from) || !IsOnDevice(to)) {
    TORCH_CHECK(TheState().capturing == nullptr, "a capture cannot copy to or from the host");
    if (!non_blocking) Wait();
  }
  Launch(BytesOf(from) + BytesOf(to), [from = Alias(from), to = Alias(to)] {
    if (TheState().computes || !to.is_floating_point()) to.copy_(from);
  });
  return to;
}

// CUDA alone has products of bf16 factors with a float32 result. `sum` may be undefined.
void WideProduct(const Tensor& sum, const Tensor& left, const Tensor& right, const Tensor& result) {
  TORCH_CHECK(IsOnDevice(left) && IsOnDevice(right), "a product mixes the device with the CPU");
  TORCH_CHECK(left.scalar_type() == at::kBFloat16 && right.scalar_type() == at::kBFloat16 &&
                  result.scalar_type() == at::kFloat,
              "a product with an out_dtype has other types than bf16 and float32");
  Launch((sum.defined() ? BytesOf(sum) : 0) + BytesOf(left) + BytesOf(right) + BytesOf(result),
         [sum = Alias(sum), left = Alias(left), right = Alias(right), result = Alias(result)] {
           if (!TheState().computes) return;
           const Tensor product = left.to(at::kFloat).matmul(right.to(at::kFloat));
           result.copy_(sum.defined() ? product.add_(sum) : product);
         });
}

Tensor NewWideProduct(const Tensor& left, const Tensor& right, at::ScalarType type) {
  std::vector<std::int64_t> shape = left.sizes().vec();
  shape.back() = right.size(-1);
  Tensor result = left.new_empty(shape, type);
  WideProduct({}, left, right, result);
  return result;
}

Tensor& AddWideProduct(const Tensor& sum, const Tensor& left, const Tensor& right, at::ScalarType,
                       const at::Scalar& beta, const at::Scalar& alpha, Tensor& result) {
  TORCH_CHECK(beta.equal(1) && alpha.equal(1), "the mock device cannot scale a product");
  WideProduct(sum, left, right, result);
  return result;
}

// As on CUDA, attention is one operation each way, and stores no scores.
Tensor FusedAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                      const std::optional<Tensor>& mask, double dropout, bool causal,
                      std::optional<double> scale, bool /*grouped*/) {
  TORCH_CHECK(query.stride(3) == 1 && key.stride(3) == 1 && value.stride(3) == 1,
              "CUDA's fused attention needs each head's values side by side");
  return std::get<0>(at::_scaled_dot_product_flash_attention_for_cpu(query, key, value, dropout,
                                                                     causal, mask, scale));
}

// An operation's results without their values, if they are floats whose shapes are known.
std::optional<torch::jit::Stack> Uncomputed(const c10::FunctionSchema& schema,
                                            const torch::jit::Stack& arguments) {
  const auto like_heads = [&](std::size_t i) {
    const Tensor& heads = arguments[i].toTensor();
    return heads.new_empty(heads.transpose(1, 2).sizes()).transpose(1, 2);
  };
  if (schema.name().ends_with("attention_for_cpu_backward"))
    return {{like_heads(1), like_heads(2), like_heads(3)}};
  if (schema.name().ends_with("attention_for_cpu"))
    return {{like_heads(0), at::empty(arguments[0].toTensor().sizes().slice(0, 3))}};
  if (schema.returns().size() != 1 || !schema.is_mutable()) return {};
  const IValue& written = schema.arguments().back().is_out() ? arguments.back() : arguments.front();
  if (written.toTensor().numel() == 0 || !written.toTensor().is_floating_point()) return {};
  return torch::jit::Stack{written};
}

IValue MapTensors(const IValue& value, const std::function<Tensor(const Tensor&)>& change) {
  if (value.isTensor())
    return value.toTensor().defined() ? IValue(change(value.toTensor())) : value;
  if (!value.isList()) return value;
  c10::impl::GenericList list = value.toList().copy();
  for (std::size_t i = 0; i < list.size(); ++i) list.set(i, MapTensors(list.get(i), change));
  return list;
}

// Every other operation is the CPU's, on the same memory.
void OnCpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = operation.schema();
  const torch::jit::Stack given = torch::jit::pop(*stack, schema.arguments().size());
  std::int64_t bytes = 0;
  torch::jit::Stack arguments;
  for (std::size_t i = 0; i < given.size(); ++i) {
    arguments.push_back(given[i].isDevice() ? IValue(c10::Device(c10::kCPU))
                                            : MapTensors(given[i], [&](const Tensor& tensor) {
                                                TORCH_CHECK(IsOnDevice(tensor) || tensor.dim() == 0,
                                                            schema.name(),
                                                            " mixes the device with the CPU");
                                                if (!schema.arguments()[i].is_out())
                                                  bytes += BytesOf(tensor);
                                                return Alias(tensor);
                                              }));
  }
  const auto compute = [operation, arguments] {
    torch::jit::Stack results = arguments;
    operation.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &results);
    return results;
  };

  const auto uncomputed = TheState().computes ? std::nullopt : Uncomputed(schema, arguments);
  const torch::jit::Stack results = uncomputed ? *uncomputed : compute();
  std::vector<std::pair<std::size_t, Tensor>> copies;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].isTensor()) Wait();
    if (!results[i].isTensor() || !results[i].toTensor().defined()) {
      stack->push_back(results[i]);
      continue;
    }
    const Tensor& result = results[i].toTensor();
    Tensor kept;
    if (const c10::AliasInfo* alias = schema.returns()[i].alias_info()) {
      TORCH_CHECK(alias->isWrite(), "the mock device lacks the view ", schema.name());
      const auto same =
          std::ranges::find_if(schema.arguments(), [alias](const c10::Argument& argument) {
            return argument.alias_info() != nullptr &&
                   argument.alias_info()->beforeSets() == alias->beforeSets();
          });
      kept = Resize(given[same - schema.arguments().begin()].toTensor(), result.sizes(), {});
    } else {
      kept = EmptyStrided(result.sizes(), result.strides(), result.scalar_type());
    }
    bytes += BytesOf(kept);
    if (!uncomputed && OnHost(kept.data_ptr()) != result.data_ptr())
      copies.emplace_back(i, Alias(kept).copy_(result));
    stack->emplace_back(kept);
  }
  // It has just been done, to learn the results' shapes, so only a replay does it again.
  Launch(bytes, [compute, copies, captured = TheState().capturing != nullptr] {
    if (!captured) return;
    const torch::jit::Stack fresh = compute();
    for (const auto& [i, kept] : copies) kept.copy_(fresh[i].toTensor());
  });
}

void Register() {
  c10::register_privateuse1_backend("mock");
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  c10::impl::DeviceGuardImplRegistrar(kType, new Guard);
  c10::SetAllocator(kType, &device_memory);
  const auto library = [](const char* space,
                          c10::DispatchKey key = c10::DispatchKey::PrivateUse1) -> torch::Library& {
    return *new torch::Library(torch::Library::IMPL, space, key, __FILE__, __LINE__);
  };
  library("aten", c10::DispatchKey::AutogradPrivateUse1)
      .impl("scaled_dot_product_attention", FusedAttention);
  library("_").fallback(torch::CppFunction::makeFromBoxedFunction<OnCpu>());
  torch::Library& aten = library("aten");
  aten.impl("empty.memory_format", Empty);
  aten.impl("empty_strided", EmptyStrided);
  aten.impl("resize_", Resize);
  aten.impl("_copy_from", Copy);
  aten.impl("mm.dtype", NewWideProduct);
  aten.impl("bmm.dtype", NewWideProduct);
  aten.impl("addmm.dtype_out", AddWideProduct);
  aten.impl("_has_compatible_shallow_copy_type", [](const Tensor&, const Tensor&) { return true; });
  aten.impl("view", at::native::view);
  aten.impl("as_strided", at::native::as_strided_tensorimpl);
  aten.impl("_reshape_alias", at::native::_reshape_alias);
  // LibTorch would otherwise take these apart, as it does not for CUDA.
  for (const char* whole : {"convolution", "convolution_backward", "native_layer_norm"})
    aten.impl(whole, torch::CppFunction::makeFromBoxedFunction<OnCpu>());
}

}  // namespace

c10::Device Device() {
  static std::once_flag once;
  std::call_once(once, Register);
  return {kType, 0};
}

Counts TakeCounts() { return std::exchange(TheState().counts, {}); }

OnlyCounting::OnlyCounting() { TheState().computes = false; }
OnlyCounting::~OnlyCounting() { TheState().computes = true; }

void* OnHost(void* address) {
  return address == nullptr ? nullptr : static_cast<char*>(address) - kUnmapped;
}

std::int64_t AllocationAt(std::uintptr_t address) {
  const std::map<char*, std::size_t>& blocks = TheState().blocks;
  char* const on_host = std::bit_cast<char*>(address - kUnmapped);
  const auto next = blocks.upper_bound(on_host);
  if (next == blocks.begin()) return 0;
  const auto [block, bytes] = *std::prev(next);
  return std::less()(on_host, block + bytes) ? static_cast<std::int64_t>(bytes) : 0;
}

void Launch(std::int64_t bytes, const std::function<void()>& work) {
  State& state = TheState();
  if (state.capturing != nullptr) {
    state.capturing->launches.emplace_back(bytes, work);
    return;
  }
  ++state.counts.launches;
  state.counts.bytes += bytes;
  work();
}

std::function<void()> Capture(const std::function<void()>& work) {
  State& state = TheState();
  const auto graph = std::make_shared<Graph>();
  std::map<char*, std::string> before;
  for (const auto& [block, bytes] : state.blocks) before[block].assign(block, bytes);
  state.capturing = graph.get();
  const absl::Cleanup undo = [&] {
    state.capturing = nullptr;
    for (const auto& [block, content] : before) content.copy(block, content.size());
  };
  work();
  return [graph] {
    const c10::NoGradGuard below_autograd;
    ++TheState().counts.replays;
    for (const auto& [bytes, launch] : graph->launches) Launch(bytes, launch);
  };
}

}  // namespace uelu::testing::mock
