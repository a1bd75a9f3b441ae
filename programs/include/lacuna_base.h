// Tensors for C, and what the intrinsics in lacuna.h are made of. Include lacuna.h.
#pragma once

#include <stdint.h>

// clang-format off
enum {
  M0,  M1,  M2,  M3,  M4,  M5,  M6,  M7,  M8,  M9,  M10, M11, M12, M13, M14, M15,
  M16, M17, M18, M19, M20, M21, M22, M23, M24, M25, M26, M27, M28, M29, M30, M31,
};
// clang-format on

// At file scope, declares a tensor as `.tensor` does, and NAME as an array of its elements:
//   LACUNA_TENSOR(w, i8[N, K], nm(2:4), "w.npy");
#define LACUNA_TENSOR(name, ...) LACUNA_DECLARE(".text", name, __VA_ARGS__)

// The same, in the scratchpad.
#define LACUNA_SCRATCH(name, ...) LACUNA_DECLARE(".scratch", name, __VA_ARGS__)

// Gives a dimension a value that -D and the tensors' files overrule.
#define LACUNA_DEFAULT(name, value) __asm__(".default " #name ", " LACUNA_TEXT(value) LACUNA_PLACE)

// The low 32 bits of the cycle counter.
static inline uint32_t lacuna_cycles(void) {
  uint32_t cycles;
  __asm__ volatile("rdcycle %0" : "=r"(cycles));
  return cycles;
}

// Waits until every unit is idle. Results never depend on it; a time measured after it does.
static inline void lacuna_fence(void) { __asm__ volatile("fence" ::: "memory"); }

//--- The rest serves the macros above and the intrinsics ------------------------------------------

#define LACUNA_TEXT(...) LACUNA_TEXT_AS_IS(__VA_ARGS__)
#define LACUNA_TEXT_AS_IS(...) #__VA_ARGS__

// The assembler reports an error at the place that such a comment names.
#define LACUNA_PLACE " # " __FILE__ ":" LACUNA_TEXT(__LINE__) "\n"

#define LACUNA_DECLARE(section, name, ...)                             \
  __asm__(".pushsection " section "\n.globl " #name "\n.tensor " #name \
          ", " #__VA_ARGS__ LACUNA_PLACE ".popsection");               \
  extern LACUNA_FIRST(LACUNA_ELEMENT_##__VA_ARGS__) name[]

// Pasting turns `i8[N, K]` into `int8_t, [N, K]`, of which LACUNA_FIRST keeps the type.
#define LACUNA_FIRST(...) LACUNA_FIRST_AS_IS(__VA_ARGS__)
#define LACUNA_FIRST_AS_IS(first, ...) first
#define LACUNA_ELEMENT_bit uint8_t,
#define LACUNA_ELEMENT_i8 int8_t,
#define LACUNA_ELEMENT_u8 uint8_t,
#define LACUNA_ELEMENT_i16 int16_t,
#define LACUNA_ELEMENT_i32 int32_t,
#define LACUNA_ELEMENT_f16 uint16_t,
#define LACUNA_ELEMENT_bf16 uint16_t,
#define LACUNA_ELEMENT_f32 float,

// What a scalar register holds for an integer, a pointer or a float.
#define LACUNA_OVERLOAD static inline __attribute__((overloadable, always_inline, nodebug)) uint32_t
LACUNA_OVERLOAD lacuna_word(float value) { return __builtin_bit_cast(uint32_t, value); }
LACUNA_OVERLOAD lacuna_word(double value) { return lacuna_word((float)value); }
LACUNA_OVERLOAD lacuna_word(const volatile void* value) { return (uint32_t)value; }
LACUNA_OVERLOAD lacuna_word(int value) { return value; }
LACUNA_OVERLOAD lacuna_word(unsigned value) { return value; }
LACUNA_OVERLOAD lacuna_word(long value) { return value; }
LACUNA_OVERLOAD lacuna_word(unsigned long value) { return value; }

#define LACUNA_CHECK(value, lowest, highest)                  \
  _Static_assert((value) >= (lowest) && (value) <= (highest), \
                 #value " must be a constant from " #lowest " to " #highest)

#define LACUNA_WITH_DESCRIPTOR(instruction, tensor) instruction #tensor ".descriptor"
#define LACUNA_WITH_STRING(instruction, text)                         \
  ".pushsection .lacuna.strings, \"a\"\n.p2align 1\n1: .asciz " #text \
  "\n.popsection\n" instruction "1b"
