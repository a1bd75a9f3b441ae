// A failed assertion traps, so the report names its line. It can be included again under NDEBUG.

#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
// The line number keeps the compiler from merging the traps of several assertions.
#define assert(condition) \
  ((condition) ? (void)0 : __extension__({ __asm__ volatile("unimp # %0" : : "i"(__LINE__)); }))
#endif

#define static_assert _Static_assert
