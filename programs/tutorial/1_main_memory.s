# Step 1: the whole product in one instruction, straight from main memory.
.include "sizes.inc"

.tensor x, i8[B, K], random(seed=1, density=DENSITY/100)
.tensor w, i8[N, K], random(seed=2)
.tensor y, i32[B, N]

.text
_start:
    tload   m0, x
    tload   m1, w
    tload   m2, y
    spmac   m2, m0, m1
    halt
