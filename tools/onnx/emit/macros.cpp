#include "tools/onnx/emit/nest_writer.h"

namespace lacuna::onnx {
namespace {

constexpr std::pair<std::string_view, std::string_view> macros[] = {
    {"tile_length", R"(
# The length of the tile that starts at `first`; the last one is shorter.
.macro tile_length length, first, tile, total
    li            \length, \total
    sub           \length, \length, \first
    li            t0, \tile
    ble           \length, t0, 1f
    mv            \length, t0
1:
.endm
)"},
    {"swap", R"(
# Double buffering: while a unit works on one buffer, the instructions for the other pass it.
.macro swap one, other
    tmov          m31, \one
    tmov          \one, \other
    tmov          \other, m31
.endm
)"},
    {"halo", R"(
# What `count` places of a window, from `first`, see along an axis of `length` elements:
# t1 elements from t0, with t2 of padding before them and t3 after.
.macro halo first, count, stride, reach, pad, length
    li            t4, \stride
    mul           t0, \first, t4
    addi          t1, \count, -1
    mul           t1, t1, t4
    li            t4, \pad
    sub           t0, t0, t4
    li            t4, \reach
    add           t1, t1, t4
    add           t1, t1, t0
    li            t2, 0
    bgez          t0, 1f
    neg           t2, t0
    li            t0, 0
1:  li            t3, 0
    li            t4, \length
    ble           t1, t4, 2f
    sub           t3, t1, t4
    mv            t1, t4
2:  sub           t1, t1, t0
.endm
)"},
    {"set_axis", R"(
# One axis of a view with gaps.
.macro set_axis view, axis, length, stride
    li            t0, \stride
    tsetstride    \view, \view, t0, \axis
    li            t0, \length
    tsetdim       \view, \view, t0, \axis
.endm
)"},
};

}  // namespace

std::string macros_for(std::string_view code) {
  std::string text;
  for (const auto& [name, definition] : macros) {
    if (code.find(fmt::format("\n    {} ", name)) != std::string_view::npos) text += definition;
  }
  return text;
}

}  // namespace lacuna::onnx
