// The vector unit's elementwise instructions, each with what it does to constants at compile time.
#pragma once

#include <cmath>
#include <string_view>

#include "tools/onnx/model/data_type.h"

namespace lacuna::onnx {

struct Primitive {
  enum class Takes : uint8_t { any, reals };
  enum class Gives : uint8_t { same, boolean };

  /// Empty if the machine has no such instruction, so that the sources must be constants.
  std::string_view mnemonic;
  /// Is given as many numbers as the instruction has sources.
  Number (*fold)(const Number* x);
  Takes takes = Takes::any;
  Gives gives = Gives::same;
};

namespace op {

using In = const Number*;

constexpr Primitive on_reals(std::string_view mnemonic, Number (*fold)(In)) {
  return {mnemonic, fold, Primitive::Takes::reals};
}
constexpr Primitive comparison(std::string_view mnemonic, Number (*fold)(In)) {
  return {mnemonic, fold, Primitive::Takes::any, Primitive::Gives::boolean};
}

inline constexpr Primitive convert{"vcvt", [](In x) { return x[0]; }};
inline constexpr Primitive abs{"vabs", [](In x) { return std::abs(x[0]); }};
inline constexpr Primitive negate{"vneg", [](In x) { return -x[0]; }};
inline constexpr auto round = on_reals("vround", [](In x) { return std::nearbyint(x[0]); });
inline constexpr auto floor = on_reals("vfloor", [](In x) { return std::floor(x[0]); });
inline constexpr auto ceil = on_reals("vceil", [](In x) { return std::ceil(x[0]); });
inline constexpr auto exp = on_reals("vexp", [](In x) { return std::exp(x[0]); });
inline constexpr auto log = on_reals("vlog", [](In x) { return std::log(x[0]); });
inline constexpr auto sqrt = on_reals("vsqrt", [](In x) { return std::sqrt(x[0]); });
inline constexpr auto rsqrt = on_reals("vrsqrt", [](In x) { return 1 / std::sqrt(x[0]); });
inline constexpr auto tanh = on_reals("vtanh", [](In x) { return std::tanh(x[0]); });
inline constexpr auto erf = on_reals("verf", [](In x) { return std::erf(x[0]); });
inline constexpr auto sigmoid =
    on_reals("vsigmoid", [](In x) { return 1 / (1 + std::exp(-x[0])); });
inline constexpr auto sine = on_reals("", [](In x) { return std::sin(x[0]); });
inline constexpr auto cosine = on_reals("", [](In x) { return std::cos(x[0]); });

inline constexpr Primitive add{"vadd", [](In x) { return x[0] + x[1]; }};
inline constexpr Primitive subtract{"vsub", [](In x) { return x[0] - x[1]; }};
inline constexpr Primitive multiply{"vmul", [](In x) { return x[0] * x[1]; }};
inline constexpr Primitive divide{"vdiv", [](In x) { return x[0] / x[1]; }};
inline constexpr auto real_remainder = on_reals("", [](In x) { return std::fmod(x[0], x[1]); });
inline constexpr Primitive minimum{
    "vmin", [](In x) { return x[1] < x[0] || std::isnan(x[1]) ? x[1] : x[0]; }};
inline constexpr Primitive maximum{
    "vmax", [](In x) { return x[1] > x[0] || std::isnan(x[1]) ? x[1] : x[0]; }};
inline constexpr Primitive bitwise_and{
    "vand", [](In x) -> Number { return std::llrint(x[0]) & std::llrint(x[1]); }};

inline constexpr auto equal = comparison("veq", [](In x) -> Number { return x[0] == x[1]; });
inline constexpr auto differ = comparison("vne", [](In x) -> Number { return x[0] != x[1]; });
inline constexpr auto less = comparison("vlt", [](In x) -> Number { return x[0] < x[1]; });
inline constexpr auto at_most = comparison("vle", [](In x) -> Number { return x[0] <= x[1]; });
inline constexpr auto greater = comparison("vgt", [](In x) -> Number { return x[0] > x[1]; });
inline constexpr auto at_least = comparison("vge", [](In x) -> Number { return x[0] >= x[1]; });

inline constexpr Primitive select{"vsel", [](In x) { return x[0] != 0 ? x[1] : x[2]; }};

}  // namespace op
}  // namespace lacuna::onnx
