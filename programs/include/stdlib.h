// The part of <stdlib.h> that Lacuna's runtime has. There is no heap.
#pragma once

#include <stddef.h>

_Noreturn void exit(int status);
// Traps.
_Noreturn void abort(void);

static inline int abs(int value) { return value < 0 ? -value : value; }
