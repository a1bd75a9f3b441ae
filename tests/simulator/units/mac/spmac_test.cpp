// Seeded random problems against the reference loops: values and work, in every pair of formats, on
// every host target, with one thread and with several.
#include "simulator/units/mac/spmac.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "isa/host_target.h"
#include "tests/simulator/units/mac/reference.h"

namespace lacuna {
namespace {

using enum ElementType;
using reference::Problem;

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint32_t between(uint32_t low, uint32_t high) { return low + engine_() % (high - low + 1); }
  bool percent(double chance) { return engine_() % 10000 < chance * 100; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }
  /// Mostly short, and seldom 0.
  uint32_t length(uint32_t longest) {
    return percent(2) ? 0 : between(1, percent(50) ? std::min(longest, 9U) : longest);
  }

  DenseTensor tensor(ElementType type, const Shape& shape, double density_percent) {
    DenseTensor result{type, shape};
    const ElementTraits& range = traits_of(type);
    if (!is_float(type) && type != i32 && percent(50)) {
      result.zero = range.lowest + static_cast<int32_t>(between(0, range.highest - range.lowest));
    }
    const double odd_percent = percent(30) ? 2 : 0;
    const bool is_extreme = percent(20);
    for (size_t i = 0; i < shape.elements(); ++i) {
      uint32_t bits = is_extreme ? among({range.lowest, range.highest}) : engine_();
      if (is_float(type)) bits = float_bits(type, odd_percent);
      if (!percent(density_percent)) {
        bits = is_float(type) ? element_bits(type, among({0.0, -0.0})) : result.zero;
      }
      store_bits(type, result.bytes.data(), i, bits);
    }
    return result;
  }

 private:
  uint32_t float_bits(ElementType type, double odd_percent) {
    if (!percent(odd_percent)) return element_bits(type, engine_() * 0x1p-30 - 2);
    if (percent(20)) return UINT32_MAX;
    return element_bits(type, among({HUGE_VAL, -HUGE_VAL, 1e-6, -1e-40, 3e38}));
  }

  std::mt19937 engine_;
};

/// Storage of exactly the size needed, so that the sanitizer sees any access outside an operand.
class Placed {
 public:
  /// Dense, in a random order of axes, with gaps and reversals.
  Placed(const DenseTensor& tensor, Random& random) {
    Descriptor& descriptor = describe(tensor);
    std::array<unsigned, max_rank> order{};
    const unsigned rank = tensor.shape.rank;
    std::iota(order.begin(), order.end(), 0);
    const bool is_plain = random.percent(50) || tensor.bytes.empty();
    if (!is_plain && rank > 1 && random.percent(30)) {
      std::swap(order[random.between(0, rank - 1)], order[random.between(0, rank - 1)]);
    }
    int64_t stride = is_plain || random.percent(80) ? 1 : 2;
    int64_t first = 0;
    int64_t last = 0;
    for (unsigned i = rank; i-- > 0;) {
      const int64_t length = tensor.shape[order[i]];
      const bool is_reversed = !is_plain && random.percent(15);
      descriptor.strides[order[i]] = is_reversed ? -stride : stride;
      (is_reversed ? first : last) += (length - 1) * stride;
      stride = stride * length + (is_plain || random.percent(60) ? 0 : 3);
    }
    storage = Bytes(tensor.bytes.empty() ? 0 : bytes_of(tensor.type, first + last + 1), 0xA5);
    operand.data = storage.data() + bytes_of(tensor.type, first);
    copy_elements(operand.view(), tensor.view());
  }

  Placed(const DenseTensor& tensor, const Format& format)
      : storage(pack(tensor.view(), format, Pruning::allow)) {
    describe(tensor).format = kind_of(format);
    operand.data = storage.data();
    operand.image = storage;
  }

  Bytes storage;
  Operand operand;

 private:
  Descriptor& describe(const DenseTensor& tensor) {
    operand.descriptor = {.type = tensor.type, .zero = tensor.zero, .shape = tensor.shape};
    return operand.descriptor;
  }
};

struct Shapes {
  Shape x;
  Shape w;
  Shape y;
  Window window;
};

Shapes product_shapes(Shape rows, uint32_t kernels, uint32_t depth) {
  Shapes shapes{rows, {kernels, depth}, rows};
  shapes.x.push_back(depth);
  shapes.y.push_back(kernels);
  return shapes;
}

Shapes convolution_shapes(const Shape& x, const Shape& w, const Window& window) {
  Shape y = x;
  for (unsigned axis = 0; axis < 2; ++axis) {
    y[x.rank - 3 + axis] = window.positions(axis, x[x.rank - 3 + axis], w[1 + axis]);
  }
  y[x.rank - 1] = w[0];
  return {x, w, y, window};
}

Shapes random_convolution(Random& random, uint32_t groups, uint32_t kernels, uint32_t channels) {
  Window window;
  for (unsigned axis = 0; axis < 2; ++axis) {
    window.stride[axis] = random.among({1, 1, 2, 3});
    window.dilation[axis] = random.among({1, 1, 1, 2, 3});
    window.pad_before[axis] = random.among({0, 1, 1, 4});
    window.pad_after[axis] = random.among({0, 1, 1, 4});
  }
  Shape x;
  if (random.percent(40)) x.push_back(random.length(2));
  for (const uint32_t length : {random.length(10), random.length(20), groups * channels}) {
    x.push_back(length);
  }
  return convolution_shapes(x, {groups * kernels, random.length(3), random.length(4), channels},
                            window);
}

NmFormat random_nm(Random& random) {
  NmFormat format;
  for (const NmAxis axis : {NmAxis::kernel, NmAxis::tap, NmAxis::channel}) {
    if (!random.percent(axis == NmAxis::channel ? 80 : 30)) continue;
    const uint32_t group = random.between(2, 5);
    format.stages.push_back({axis, random.between(1, group - 1), group});
  }
  return format;
}

class Trial {
 public:
  Trial(Random& random, const Shapes& shapes) : random_(random) {
    const bool floats = random.percent(40);
    const auto factor = [&](const Shape& shape) {
      const ElementType type =
          floats ? random.among({f16, bf16, f32, f32}) : random.among({i8, u8, i8, u8, i16});
      return random.tensor(type, shape, random.among({100., 60., 30., 8., 2., 0.3}));
    };
    problem_ = {factor(shapes.x), factor(shapes.w), shapes.window, {floats ? f32 : i32, shapes.y}};
    grid_ = {random.among({1U, 3U, 4U, 32U}), random.among({1U, 5U, 8U, 32U})};
    if (shapes.w.rank != 3 && random.percent(40)) {
      nm_image_.emplace(problem_.w, random_nm(random));
      expand(nm_image_->operand.image, problem_.w.view());
    }

    fill_with_zero(problem_.start.view());
    accumulates_ = random.percent(30);
    if (accumulates_ || random.percent(60)) {
      Shape shape;
      for (unsigned axis = accumulates_ ? 0 : random.between(0, shapes.y.rank);
           axis < shapes.y.rank; ++axis) {
        shape.push_back(accumulates_ || random.percent(75) ? shapes.y[axis] : 1);
      }
      bias_ = random.tensor(problem_.start.type, shape, 90);
      copy_elements(problem_.start.view(), broadcast(bias_->view(), shapes.y));
    }
    answer_ = reference::solve(problem_);
  }

  void check_every_pair() {
    std::vector<Placed> activations;
    std::vector<Placed> weights;
    activations.emplace_back(problem_.x, random_);
    weights.emplace_back(problem_.w, random_);
    if (problem_.w.shape.rank != 3) {
      activations.emplace_back(problem_.x, CscFormat{random_.among({0U, 50U})});
      weights.emplace_back(problem_.w, CscFormat{random_.among({0U, 50U})});
    }
    if (nm_image_) weights.push_back(std::move(*nm_image_));
    for (Placed& w : weights) w.operand.range = {1, 2};
    for (Placed& x : activations) {
      x.operand.range = {2, 3};
      x.operand.descriptor.window = problem_.window;
      for (const Placed& w : weights) check_pair(x.operand, w.operand);
    }
  }

 private:
  void check_pair(const Operand& x, const Operand& w) {
    SCOPED_TRACE(to_string(x) + " times " + to_string(w));
    const bool x_skips = x.format() == FormatKind::csc && is_compressed_csc(x.image);
    uint64_t issued = 0;
    uint64_t busiest = 0;
    for (const auto& [multiplier, load] :
         reference::multiplier_loads(problem_, answer_, grid_, x_skips, w.image)) {
      issued += load;
      busiest = std::max(busiest, load);
    }
    EXPECT_LE(answer_.effectual_macs, issued);
    EXPECT_LE(issued, answer_.dense_macs);

    // The cache lives on, so that later runs meet what earlier ones left in it.
    DerivedCache cache;
    static const std::vector<std::string> targets = host_targets();
    static std::array<HostThreads, 2> threads{HostThreads(1), HostThreads(3)};
    for (size_t run = 0; run <= targets.size(); ++run) {
      const std::string& target = targets[run % targets.size()];
      SCOPED_TRACE(target);
      use_host_target(target);
      UnitContext context{cache, threads[(run + random_.between(0, 1)) % 2], grid_, run == 0};
      const MacWork work = check_values(context, x, w);
      EXPECT_EQ((std::array{work.dense_macs, work.effectual_macs, work.issued_macs,
                            work.busiest_multiplier_macs, work.overflowed_sums}),
                (std::array{answer_.dense_macs, answer_.effectual_macs, issued, busiest,
                            context.detect_overflow ? answer_.overflowed_sums : 0}));
    }
  }

  MacWork check_values(UnitContext& context, const Operand& x, const Operand& w) {
    Placed y(problem_.start, random_);
    if (!accumulates_) std::ranges::fill(y.storage, 0x5A);
    Bytes expected = copy_of(y.storage);
    View results = y.operand.view();
    results.data = expected.data() + (y.operand.data - y.storage.data());
    copy_elements(results, contiguous_view(reinterpret_cast<uint8_t*>(answer_.sums.data()),
                                           results.type, results.shape));
    MacWork work;
    if (accumulates_) {
      work = spmac(context, y.operand, x, w, y.operand);
    } else if (bias_) {
      work = spmac(context, y.operand, x, w, Placed(*bias_, random_).operand);
    } else {
      work = spmac(context, y.operand, x, w);
    }
    EXPECT_TRUE(y.storage == expected) << "in the results, or in the gaps between them";
    return work;
  }

  Random& random_;
  Problem problem_;
  MacGrid grid_;
  std::optional<Placed> nm_image_;
  std::optional<DenseTensor> bias_;
  bool accumulates_;
  reference::Answer answer_;
};

template <typename MakeShapes>
void run_trials(uint32_t trials, MakeShapes make_shapes) {
  // Each takes several times as long under the sanitizers.
  if (__has_feature(address_sanitizer)) trials = divide_up(trials, 2);
  for (uint32_t seed = 0; seed < trials && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    Trial(random, make_shapes(random)).check_every_pair();
  }
}

TEST(Spmac, MatrixProducts) {
  run_trials(1500, [](Random& random) {
    Shape rows;
    const uint32_t rank = random.among({0, 1, 1, 1, 2, 3});
    for (uint32_t axis = 0; axis < rank; ++axis) rows.push_back(random.length(rank == 1 ? 90 : 5));
    return product_shapes(rows, random.length(140), random.length(150));
  });
}

TEST(Spmac, BatchedProducts) {
  run_trials(800, [](Random& random) {
    const uint32_t batches = random.length(4);
    Shapes shapes =
        product_shapes({batches, random.length(30)}, random.length(70), random.length(40));
    shapes.w = {batches, shapes.w[0], shapes.w[1]};
    return shapes;
  });
}

TEST(Spmac, Convolutions) {
  run_trials(2000, [](Random& random) {
    return random_convolution(random, random.among({1, 1, 2, 3}), random.length(20),
                              random.length(18));
  });
}

TEST(Spmac, DepthwiseConvolutions) {
  run_trials(800, [](Random& random) {
    return random_convolution(random, random.between(2, random.among({20, 150})),
                              random.among({1, 1, 1, 2, 3}), 1);
  });
}

TEST(Spmac, DepthwiseConvolutionsOfWideImagesInWholeVectors) {
  run_trials(200, [](Random& random) {
    const Shapes narrow = random_convolution(random, random.among({16, 32, 144}), 1, 1);
    Shape x = narrow.x;
    x[x.rank - 2] += 40;
    return convolution_shapes(x, narrow.w, narrow.window);
  });
}

TEST(Spmac, SumsDeeperThanOneBlock) {
  run_trials(16, [](Random& random) {
    if (random.percent(50)) return product_shapes({7}, 18, random.between(4100, 9000));
    const uint32_t channels = random.between(460, 500);
    const Window window{.dilation = {1, random.among<uint16_t>({1, 2})}, .pad_before = {1, 1}};
    return convolution_shapes({3, 40, channels}, {2, 3, 3, channels}, window);
  });
}

TEST(Spmac, JobsLargeEnoughForThreads) {
  run_trials(9, [](Random& random) {
    switch (random.between(0, 2)) {
      case 0: return product_shapes({410}, 70, 300);
      case 1: return product_shapes({3}, 1100, 900);
      default: return convolution_shapes({2, 30, 130, 33}, {33, 3, 3, 1}, {.pad_before = {1, 1}});
    }
  });
}

TEST(Spmac, WeightsTooLargeToHoldAsPanelsAtOnce) {
  run_trials(3, [](Random& random) {
    if (random.percent(50)) return product_shapes({1}, 5, 1'200'000);
    return Shapes{{270'000, 1, 1}, {270'000, 5, 1}, {270'000, 1, 5}};
  });
}

TEST(Spmac, PaddingFarLargerThanTheImage) {
  run_trials(20, [](Random& random) {
    const Window window{.stride = {30000, 20000},
                        .dilation = {60000, 60000},
                        .pad_before = {60000, 60000},
                        .pad_after = {65535, 65535}};
    return convolution_shapes({2, 2, 4}, {4, 2, 2, random.among({1U, 4U})}, window);
  });
}

TEST(Spmac, OverflowStartsOneBeyondTheRange) {
  std::array<int16_t, 2> x{30000, -7};
  std::array<int16_t, 8> w{20001, 3, 20001, 3, -20001, -3, -20001, -3};
  constexpr int32_t sum = 30000 * 20001 - 7 * 3;
  std::array<int32_t, 4> y{INT32_MAX - sum, INT32_MAX - sum + 1, INT32_MIN + sum,
                           INT32_MIN + sum - 1};
  const auto operand = [](auto& values, ElementType type, const Shape& shape) {
    return Operand{
        .descriptor = {.type = type, .shape = shape, .strides = row_major_strides(shape)},
        .data = reinterpret_cast<uint8_t*>(values.data())};
  };
  DerivedCache cache;
  HostThreads threads;
  UnitContext context{cache, threads, {}, true};
  const Operand sums = operand(y, i32, {4});
  const MacWork work = spmac(context, sums, operand(x, i16, {2}), operand(w, i16, {4, 2}), sums);
  EXPECT_EQ(work.overflowed_sums, 2U);
  EXPECT_EQ(y, (std::array{INT32_MAX, INT32_MIN, INT32_MIN, INT32_MAX}));
}

}  // namespace
}  // namespace lacuna
