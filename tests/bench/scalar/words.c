// Splits pseudo-random text into words, and counts them in a hash table.
enum { text_bytes = 1 << 18, buckets = 1 << 16 };
static unsigned char text[text_bytes];
static unsigned hashes[buckets], counts[buckets];

int main(void) {
  unsigned state = 1, most = 0;
  for (int round = 0; round < 40; ++round) {
    for (int i = 0; i < text_bytes; ++i) {
      state ^= state << 13, state ^= state >> 17, state ^= state << 5;
      text[i] = i % 5 == 4 ? ' ' : 'a' + (state & 7);
    }
    unsigned hash = 2166136261;
    for (int i = 0; i < text_bytes; ++i) {
      if (text[i] != ' ') {
        hash = (hash ^ text[i]) * 16777619;
        continue;
      }
      unsigned slot = hash % buckets;
      while (counts[slot] != 0 && hashes[slot] != hash) slot = (slot + 1) % buckets;
      hashes[slot] = hash;
      if (++counts[slot] > most) most = counts[slot];
      hash = 2166136261;
    }
  }
  return most % 251;
}
