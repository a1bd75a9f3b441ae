#include "simulator/memory/footprint.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace lacuna {
namespace {

Descriptor random_view(std::mt19937& random) {
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  Descriptor view{.address = 10000U + between(0, 24),
                  .type = static_cast<ElementType>(between(0, 4))};
  if (view.type == ElementType::bit) view.first_bit = between(0, 7);
  for (int axes = between(0, 4); axes > 0; --axes) {
    view.strides[view.shape.rank] = between(-3, 3) * between(1, 6);
    view.shape.push_back(between(0, 20) == 0 ? 0 : between(1, 3));
  }
  return view;
}

/// Each bit of each element, by plain counting.
std::multiset<int64_t> bits_covered(const Descriptor& view) {
  std::multiset<int64_t> bits;
  for (uint64_t element = 0; element < view.shape.elements(); ++element) {
    int64_t offset = 0;
    uint64_t rest = element;
    for (unsigned axis = 0; axis < view.shape.rank; rest /= view.shape[axis++]) {
      offset += static_cast<int64_t>(rest % view.shape[axis]) * view.strides[axis];
    }
    for (unsigned bit = 0; bit < bits_of(view.type); ++bit) {
      bits.insert(view.address * 8 + view.first_bit + offset * bits_of(view.type) + bit);
    }
  }
  return bits;
}

TEST(Footprint, AgreesWithCountingBits) {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Descriptor one = random_view(random);
    const Descriptor other = random_view(random);
    const auto bits = bits_covered(one);
    const bool shared =
        std::ranges::any_of(bits_covered(other), [&](int64_t bit) { return bits.contains(bit); });
    const Footprint footprint(one);

    ASSERT_EQ(footprint.overlaps(Footprint(other)), shared) << trial;
    ASSERT_EQ(footprint.overlaps_itself(), std::ranges::adjacent_find(bits) != bits.end()) << trial;
    if (bits.empty()) {
      ASSERT_EQ(footprint.begin(), footprint.end()) << trial;
      continue;
    }
    ASSERT_EQ(footprint.begin(), *bits.begin() / 8) << trial;
    ASSERT_EQ(footprint.end(), *bits.rbegin() / 8 + 1) << trial;
    interleaved += !shared && other.address > footprint.begin() && other.address < footprint.end();
  }
  EXPECT_GT(interleaved, 500);
}

}  // namespace
}  // namespace lacuna
