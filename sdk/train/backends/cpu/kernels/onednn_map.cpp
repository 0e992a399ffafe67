// The bf16 LinearMap that uses oneDNN.
#include <array>
#include <cstddef>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/buffer.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"

namespace uelu::kernels {
namespace {

using Layout = dnnl::memory::desc;
using Order = dnnl::memory::format_tag;
constexpr auto kBf16 = dnnl::memory::data_type::bf16;
constexpr auto kFloat32 = dnnl::memory::data_type::f32;

const dnnl::engine& Engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::stream& Stream() {
  thread_local dnnl::stream stream(Engine());
  return stream;
}

enum class Form : std::int64_t { kPlain, kWithBias, kAddTransposed };

// c = a b (+ bias), or c += a' b, for one shape. In the first, b has oneDNN's layout.
class Product {
 public:
  Product(Form form, std::int64_t depth, AnyMatrix result, const Layout& b_layout) {
    const std::int64_t rows = result.rows;
    const std::int64_t columns = result.columns;
    const bool adds = form == Form::kAddTransposed;
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (adds) {
      dnnl::post_ops sum;
      sum.append_sum();
      attributes.set_post_ops(sum);
    }
    const Layout a({rows, depth}, kBf16, adds ? Order::ba : Order::ab);
    const Layout bias =
        form == Form::kWithBias ? Layout({1, columns}, kFloat32, Order::ab) : Layout();
    const Layout c({rows, columns}, result.is_bf16() ? kBf16 : kFloat32, Order::ab);
    const dnnl::matmul::primitive_desc plan(Engine(), a, b_layout, bias, c, attributes);
    primitive_ = dnnl::matmul(plan);
    const auto slot = [&](int argument, const Layout& layout) {
      arguments_.emplace(argument, dnnl::memory(layout, Engine(), DNNL_MEMORY_NONE));
    };
    slot(DNNL_ARG_SRC, a);
    slot(DNNL_ARG_WEIGHTS, b_layout);
    if (form == Form::kWithBias) slot(DNNL_ARG_BIAS, bias);
    slot(DNNL_ARG_DST, c);
    slot(DNNL_ARG_SCRATCHPAD, plan.scratchpad_desc());
    scratch_bytes_ = static_cast<std::int64_t>(plan.scratchpad_desc().get_size());
  }

  // This thread's product of that shape. The layout of b follows from the rest.
  static Product& Of(Form form, std::int64_t depth, AnyMatrix c, const Layout& b_layout) {
    thread_local std::map<std::array<std::int64_t, 5>, Product> products;
    const std::array key = {static_cast<std::int64_t>(form), c.rows, depth, c.columns,
                            c.value_bytes()};
    return products.try_emplace(key, form, depth, c, b_layout).first->second;
  }

  void Run(void* a, void* b, const float* bias, AnyMatrix c) {
    thread_local Buffer<std::byte> scratch;
    arguments_[DNNL_ARG_SRC].set_data_handle(a);
    arguments_[DNNL_ARG_WEIGHTS].set_data_handle(b);
    if (bias != nullptr) arguments_[DNNL_ARG_BIAS].set_data_handle(const_cast<float*>(bias));
    arguments_[DNNL_ARG_DST].set_data_handle(c.data);
    arguments_[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch.Reserve(scratch_bytes_));
    primitive_.execute(Stream(), arguments_);
  }

 private:
  dnnl::matmul primitive_;
  std::unordered_map<int, dnnl::memory> arguments_;
  std::int64_t scratch_bytes_ = 0;
};

// A right-hand factor in the layout that oneDNN prefers.
class Factor {
 public:
  void Load(void* values, std::int64_t depth, std::int64_t columns, Order order) {
    dnnl::memory plain({{depth, columns}, kBf16, order}, Engine(), values);
    if (!packed_) {
      constexpr std::int64_t kTypicalRows = 512;
      const dnnl::matmul::primitive_desc plan(Engine(), {{kTypicalRows, depth}, kBf16, Order::ab},
                                              {{depth, columns}, kBf16, Order::any},
                                              {{kTypicalRows, columns}, kBf16, Order::ab});
      layout_ = plan.weights_desc();
      packed_ = dnnl::memory(layout_, Engine());
    }
    dnnl::reorder(plain, packed_).execute(Stream(), plain, packed_);
  }

  void Multiply(void* a, std::int64_t depth, const float* bias, AnyMatrix c) const {
    Product::Of(bias == nullptr ? Form::kPlain : Form::kWithBias, depth, c, layout_)
        .Run(a, packed_.get_data_handle(), bias, c);
  }

 private:
  Layout layout_;
  dnnl::memory packed_;
};

class OneDnnMap final : public LinearMap {
 public:
  void Load(Matrix weight) override {
    thread_local Buffer<Bf16> room;
    void* rounded = Converted(weight, room).data;
    forward_.Load(rounded, weight.columns, weight.rows, Order::ba);
    backward_.Load(rounded, weight.rows, weight.columns, Order::ab);
  }

  void Forward(AnyMatrix x, const float* bias, AnyMatrix y) const override {
    forward_.Multiply(x.data, x.columns, bias, y);
  }

  void Backward(AnyMatrix x, AnyMatrix dy, AnyMatrix dx, Matrix weight_gradient) const override {
    Product::Of(Form::kAddTransposed, x.rows, weight_gradient,
                {{x.rows, x.columns}, kBf16, Order::ab})
        .Run(dy.data, x.data, nullptr, weight_gradient);
    if (dx.data != nullptr) backward_.Multiply(dy.data, dy.columns, nullptr, dx);
  }

 private:
  Factor forward_;
  Factor backward_;
};

}  // namespace

std::unique_ptr<LinearMap> MakeOneDnnBf16Map() { return std::make_unique<OneDnnMap>(); }

}  // namespace uelu::kernels
