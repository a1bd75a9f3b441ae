# Step 5: x is stored as compressed tiles, so its zeros are neither moved nor multiplied.
.include "sizes.inc"

.tensor x, i8[B, K], csc, tile=ROWS, random(seed=1, density=DENSITY/100)
.tensor w, i8[N, K], nm(2:4), prune, random(seed=2)
.tensor y, i32[B, N]
.scratch
.tensor ws, i8[N, K], nm(2:4)
.tensor xs0, i8[ROWS, K], csc
.tensor xs1, i8[ROWS, K], csc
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
    li      s3, 0                           # its number
tile:
    ttile   m8, m0, s3
    tslice  m9, m2, s0, s1, 0
    copy    m4, m8
    spmac   m5, m4, m3
    copy    m9, m5
    tswap   m4, m6
    tswap   m5, m7
    addi    s3, s3, 1
    add     s0, s0, s1
    blt     s0, s2, tile
    halt
