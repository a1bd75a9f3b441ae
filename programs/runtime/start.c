// The entry of a program that has `main` and no `_start`. The loader has set up the stack.

#include <stdlib.h>

int main(void);

_Noreturn void _start(void) { exit(main()); }
