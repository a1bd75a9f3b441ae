// The part of <stdio.h> that Lacuna's runtime has. Everything goes to standard output.
#pragma once

#include <stddef.h>

// Takes %c %s %d %i %u %x %X %p %f and %%, with the flags 0 and -, a width, a precision and a
// length.
int printf(const char* format, ...);
int puts(const char* text);
int putchar(int character);
