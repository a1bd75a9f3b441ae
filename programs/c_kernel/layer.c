// One layer of a sparse network, in C: y = relu(scale * x . transpose(w)), with 2:4 weights.
// The rows of x go through the scratchpad a tile at a time, compressed on the way.
//
//   lacuna profile programs/c_kernel/layer.c
//   lacuna run programs/c_kernel/layer.c --in x=x.npy --in w=w.npy --out y=y.npy

#include <lacuna.h>
#include <stdio.h>

#define TILE 16

LACUNA_DEFAULT(B, 100);
LACUNA_DEFAULT(K, 128);
LACUNA_DEFAULT(N, 64);

LACUNA_TENSOR(x, i8[B, K], random(seed=1, density=0.3));
LACUNA_TENSOR(w, i8[N, K], nm(2:4), prune, random(seed=2));
LACUNA_TENSOR(y, i8[B, N]);

LACUNA_SCRATCH(near_w, i8[N, K], nm(2:4));
LACUNA_SCRATCH(near_x, i8[TILE, K], csc);
LACUNA_SCRATCH(sums, i32[TILE, N]);

// Tensor registers are constants, so they can have names.
enum { X, W, Y, NEAR_W, NEAR_X, SUMS, X_TILE, Y_TILE, SUMS_TILE };

// Inlined, a function would not have its own row in the profile.
__attribute__((noinline)) static void multiply_tile(int first_row, int rows, float scale) {
  tslice(X_TILE, X, first_row, rows, 0);
  tslice(Y_TILE, Y, first_row, rows, 0);
  tslice(SUMS_TILE, SUMS, 0, rows, 0);
  csc_load(NEAR_X, X_TILE);
  spmac(SUMS_TILE, NEAR_X, NEAR_W);
  vrequant_relu_mr(Y_TILE, SUMS_TILE, scale);
}

// Plain C sees a dense tensor as an array, with every earlier instruction's result in it.
__attribute__((noinline)) static int strongest(const int8_t* outputs, int count) {
  int best = 0;
  for (int index = 1; index < count; ++index) {
    if (outputs[index] > outputs[best]) best = index;
  }
  return best;
}

int main(void) {
  tload(X, x);
  tload(W, w);
  tload(Y, y);
  tload(NEAR_W, near_w);
  tload(NEAR_X, near_x);
  tload(SUMS, sums);

  const int rows = tdim(X, 0);
  const float scale = 0.25f / tdim(X, 1);

  region_begin("layer");
  copy_tensor(NEAR_W, W);
  for (int row = 0; row < rows; row += TILE) {
    multiply_tile(row, rows - row < TILE ? rows - row : TILE, scale);
  }
  region_end();

  printf("%d of %d outputs are not zero\n", count_nz(Y), rows * tdim(Y, 1));
  if (rows > 0) printf("the first row's strongest is number %d\n", strongest(y, tdim(Y, 1)));
  return 0;
}
