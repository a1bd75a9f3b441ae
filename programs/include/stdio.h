// The part of <stdio.h> that Lacuna's runtime has. Everything goes to standard output.
#pragma once

#include <stddef.h>

// Takes %c %s %d %i %u %x %X %p %e %f %g and %%, with flags, a width, a length, and a precision
// of up to 100 digits.
int printf(const char* format, ...);
int puts(const char* text);
int putchar(int character);
