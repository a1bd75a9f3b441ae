// Recursion, calls through a pointer, and branches that cannot be predicted.
enum { count = 200000 };
static unsigned keys[count];

static int ascending(unsigned a, unsigned b) { return a < b; }
int (*volatile order)(unsigned, unsigned) = ascending;

static void sort(unsigned* first, unsigned* last, int (*before)(unsigned, unsigned)) {
  if (first >= last) return;
  const unsigned pivot = first[(last - first) / 2];
  unsigned *left = first, *right = last;
  while (left <= right) {
    while (before(*left, pivot)) ++left;
    while (before(pivot, *right)) --right;
    if (left > right) break;
    const unsigned moved = *left;
    *left++ = *right;
    *right-- = moved;
  }
  sort(first, right, before);
  sort(left, last, before);
}

int main(void) {
  unsigned state = 1;
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < count; ++i) keys[i] = state = state * 1664525 + 1013904223;
    sort(keys, keys + count - 1, order);
  }
  return keys[count / 2] % 251;
}
