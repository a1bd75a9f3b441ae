# An int8 product with 2:4 weights: y = x . transpose(w)
#
#   lacuna run product_2_4.s --in w=weights.npy --in x=inputs.npy --out y=result.npy
#
# Of every four neighbours along a row of w, `prune` keeps the two largest; --out w=FILE shows
# which. Without `prune`, weights that are not 2:4 already would be an error.

.include "lacuna.inc"

.default N, 64
.default K, 128
.default BATCH, 16

.tensor w, i8[N, K], nm(2:4), prune, random(seed=1)
.tensor x, i8[BATCH, K], random(seed=2)
.tensor y, i32[BATCH, N]

.text
_start:
    tload    m0, w
    tload    m1, x
    tload    m2, y
    spmac    m2, m1, m0             # half the multiplies of the dense product

    print    "y is ready: see it with --print y, or save it with --out y=FILE\n"
    halt
