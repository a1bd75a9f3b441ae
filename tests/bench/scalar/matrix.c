// An integer matrix product, as a compiler writes it.
enum { size = 200 };
static int a[size][size], b[size][size], c[size][size];

int main(void) {
  unsigned sum = 0;
  for (int round = 0; round < 6; ++round) {
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) a[i][j] = i + j + round, b[i][j] = i - j;
    }
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        int total = 0;
        for (int k = 0; k < size; ++k) total += a[i][k] * b[k][j];
        c[i][j] = total;
      }
    }
    sum = sum * 31 + c[round][7] / 16;
  }
  return sum % 251;
}
