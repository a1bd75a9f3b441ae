# Step 3: two buffers for x and two for y, so that tiles move while the array computes.
.include "sizes.inc"

.tensor x, i8[B, K], random(seed=1, density=DENSITY/100)
.tensor w, i8[N, K], random(seed=2)
.tensor y, i32[B, N]
.scratch
.tensor ws, i8[N, K]
.tensor xs0, i8[ROWS, K]
.tensor xs1, i8[ROWS, K]
.tensor ys0, i32[ROWS, N]
.tensor ys1, i32[ROWS, N]

.text
_start:
    tload   m0, x
    tload   m1, w
    tload   m2, y
    tload   m3, ws
    tload   m4, xs0
    tload   m5, ys0
    tload   m6, xs1
    tload   m7, ys1
    copy    m3, m1
    li      s0, 0                           # the tile's first row
    li      s1, ROWS
    li      s2, B
tile:
    tslice  m8, m0, s0, s1, 0
    tslice  m9, m2, s0, s1, 0
    copy    m4, m8
    spmac   m5, m4, m3
    copy    m9, m5
    tswap   m4, m6
    tswap   m5, m7
    add     s0, s0, s1
    blt     s0, s2, tile
    halt
