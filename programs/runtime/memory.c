// Compiled code calls these even when its source does not. They are weak, so that a program can
// bring its own.

#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) Word;

static int is_aligned(const void* address) { return (uintptr_t)address % sizeof(Word) == 0; }

static void copy_upward(char* to, const char* from, size_t bytes) {
  const char* end = from + bytes;
  if (is_aligned(to) && is_aligned(from)) {
    for (const char* last = end - bytes % sizeof(Word); from != last;) {
      *(Word*)to = *(const Word*)from;
      to += sizeof(Word);
      from += sizeof(Word);
    }
  }
  while (from != end) *to++ = *from++;
}

__attribute__((weak)) void* memcpy(void* destination, const void* source, size_t bytes) {
  copy_upward(destination, source, bytes);
  return destination;
}

__attribute__((weak)) void* memmove(void* destination, const void* source, size_t bytes) {
  if ((uintptr_t)destination - (uintptr_t)source >= bytes) {
    copy_upward(destination, source, bytes);
  } else {
    while (bytes-- > 0) ((char*)destination)[bytes] = ((const char*)source)[bytes];
  }
  return destination;
}

__attribute__((weak)) void* memset(void* destination, int value, size_t bytes) {
  char* to = destination;
  char* end = to + bytes;
  while (to != end && !is_aligned(to)) *to++ = (char)value;
  for (; end - to >= (ptrdiff_t)sizeof(Word); to += sizeof(Word)) {
    *(Word*)to = (uint8_t)value * 0x01010101U;
  }
  while (to != end) *to++ = (char)value;
  return destination;
}

__attribute__((weak)) int memcmp(const void* left, const void* right, size_t bytes) {
  for (size_t index = 0; index < bytes; ++index) {
    const int difference = ((const uint8_t*)left)[index] - ((const uint8_t*)right)[index];
    if (difference != 0) return difference;
  }
  return 0;
}

__attribute__((weak)) size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}
