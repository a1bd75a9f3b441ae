// Times oneDNN on one product or convolution, and prints the seconds of its first call and the mean
// of the later ones. Weights are laid out as oneDNN likes them, once, as part of the first call;
// generating its code is not timed.
//
//   onednn_peer i8|f32 REPEATS BATCHES POSITIONS KERNELS DEPTH
//   onednn_peer i8|f32 REPEATS SIDE CHANNELS KERNELS TAPS STRIDE GROUPS
#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <vector>

namespace {

using Memory = dnnl::memory;
using Tag = Memory::format_tag;
using Type = Memory::data_type;

class Peer {
 public:
  Peer(bool is_float, int64_t repeats)
      : repeats_(repeats),
        x_type_(is_float ? Type::f32 : Type::u8),
        w_type_(is_float ? Type::f32 : Type::s8),
        y_type_(is_float ? Type::f32 : Type::s32) {}

  void product(int64_t batches, int64_t positions, int64_t kernels, int64_t depth) {
    const Memory x = filled({{batches, positions, depth}, x_type_, Tag::abc});
    const Memory w = filled({{batches, depth, kernels}, w_type_, Tag::acb});
    const Memory y({{batches, positions, kernels}, y_type_, Tag::abc}, engine_);
    if (x_type_ == Type::f32 && batches == 1) {
      const auto floats = [](const Memory& of) {
        return static_cast<float*>(of.get_data_handle());
      };
      return report([] {},
                    [&] {
                      dnnl::sgemm('N', 'T', positions, kernels, depth, 1, floats(x), depth,
                                  floats(w), depth, 0, floats(y), kernels);
                    });
    }
    const dnnl::matmul::primitive_desc plan({x.get_desc(), any_layout(w), y.get_desc()}, engine_);
    run(dnnl::matmul(plan), plan.weights_desc(), x, w, y);
  }

  void convolution(int64_t side, int64_t channels, int64_t kernels, int64_t taps, int64_t stride,
                   int64_t groups) {
    const int64_t pad = taps / 2;
    const int64_t out = (side + 2 * pad - taps) / stride + 1;
    const Memory x = filled({{1, channels, side, side}, x_type_, Tag::nhwc});
    const Memory w =
        groups == 1
            ? filled({{kernels, channels, taps, taps}, w_type_, Tag::ohwi})
            : filled(
                  {{groups, kernels / groups, channels / groups, taps, taps}, w_type_, Tag::gohwi});
    const Memory y({{1, kernels, out, out}, y_type_, Tag::nhwc}, engine_);
    const dnnl::convolution_forward::primitive_desc plan({dnnl::prop_kind::forward_inference,
                                                          dnnl::algorithm::convolution_direct,
                                                          x.get_desc(),
                                                          any_layout(w),
                                                          y.get_desc(),
                                                          {stride, stride},
                                                          {pad, pad},
                                                          {pad, pad}},
                                                         engine_);
    run(dnnl::convolution_forward(plan), plan.weights_desc(), x, w, y);
  }

 private:
  /// The bytes make ordinary numbers of any type; the time does not depend on them.
  Memory filled(const Memory::desc& description) const {
    Memory memory(description, engine_);
    std::memset(memory.get_data_handle(), 0x3D, description.get_size());
    return memory;
  }

  Memory::desc any_layout(const Memory& w) const {
    return {w.get_desc().dims(), w_type_, Tag::any};
  }

  void run(const dnnl::primitive& primitive, const Memory::desc& layout, const Memory& x, Memory w,
           const Memory& y) {
    Memory packed(layout, engine_);
    const dnnl::reorder reorder(w, packed);
    const std::unordered_map<int, Memory> operands{
        {DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, y}};
    report([&] { reorder.execute(stream_, w, packed); },
           [&] { primitive.execute(stream_, operands); });
  }

  void report(const std::function<void()>& prepare, const std::function<void()>& call) {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;
    const auto start = Clock::now();
    prepare();
    call();
    const auto first_end = Clock::now();
    for (int64_t i = 0; i < repeats_; ++i) call();
    stream_.wait();
    fmt::print("{} {}\n", Seconds(first_end - start).count(),
               Seconds(Clock::now() - first_end).count() / repeats_);
  }

  int64_t repeats_;
  Type x_type_;
  Type w_type_;
  Type y_type_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 7 && count != 9) {
    fmt::print(stderr, "onednn_peer takes a type, a number of repeats, and four or six sizes\n");
    return 2;
  }
  Peer peer(std::string_view(arguments[1]) == "f32", std::stoll(arguments[2]));
  const auto size = [&](int index) { return std::stoll(arguments[3 + index]); };
  if (count == 7) {
    peer.product(size(0), size(1), size(2), size(3));
  } else {
    peer.convolution(size(0), size(1), size(2), size(3), size(4), size(5));
  }
}
