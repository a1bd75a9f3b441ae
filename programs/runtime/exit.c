#include <stdlib.h>

enum { exit_system_call = 93 };

__attribute__((weak)) void exit(int status) {
  register int first __asm__("a0") = status;
  register int number __asm__("a7") = exit_system_call;
  __asm__ volatile("ecall" : : "r"(first), "r"(number) : "memory");
  __builtin_unreachable();
}

__attribute__((weak)) void abort(void) { __builtin_trap(); }
