# Step 2: the weights stay in the scratchpad, and x and y pass through it a tile at a time.
.include "sizes.inc"

.tensor x, i8[B, K], random(seed=1, density=DENSITY/100)
.tensor w, i8[N, K], random(seed=2)
.tensor y, i32[B, N]
.scratch
.tensor ws, i8[N, K]
.tensor xs, i8[ROWS, K]
.tensor ys, i32[ROWS, N]

.text
_start:
    tload   m0, x
    tload   m1, w
    tload   m2, y
    tload   m3, ws
    tload   m4, xs
    tload   m5, ys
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
    add     s0, s0, s1
    blt     s0, s2, tile
    halt
