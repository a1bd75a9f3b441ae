# One layer whose weights stream from main memory, for comparing their formats:
# y[B, N] = x[B, K] . transpose(w[N, K]). docs/python.md sweeps it.
.default B, 32
.default K, 1024
.default N, 1024
.default ROWS, 128                          # of w in a tile
.default SPARSITY, 50                       # the percentage of w that is zero
.default FORMAT, 0                          # 0: dense, 1: nm, 2: csc

.if N % ROWS
.error "N must be a multiple of ROWS"
.endif

.set DENSITY, 100 - SPARSITY
.set KEPT, (DENSITY + 24) / 25              # the fewest of 4 that leave room for the values

# Two buffers for tiles of w.
.macro buffers format
.scratch
.tensor ws0, i8[ROWS, K], \format
.tensor ws1, i8[ROWS, K], \format
.text
.endm

.if FORMAT == 0
.tensor w, i8[N, K], random(seed=1, density=DENSITY/100)
buffers dense
.elseif FORMAT == 1
.tensor w, i8[N, K], nm(KEPT:4), tile=ROWS, prune, random(seed=1, density=DENSITY/100)
buffers "nm(KEPT:4)"
.else
.tensor w, i8[N, K], csc(threshold=0), tile=ROWS, random(seed=1, density=DENSITY/100)
buffers "csc(threshold=0)"
.endif

.tensor x, i8[B, K], random(seed=2)
.tensor y, i32[B, N]
.scratch
.tensor xs, i8[B, K]
.tensor ys, i32[B, N]

.text
_start:
    tload   m0, x
    tload   m1, w
    tload   m2, y
    tload   m3, xs
    tload   m4, ys
    tload   m5, ws0
    tload   m6, ws1
    copy    m3, m0
    li      s0, 0                           # the tile's first row
    li      s1, ROWS
    li      s2, N
    li      s3, 0                           # its number
tile:
.if FORMAT == 0
    tslice  m7, m1, s0, s1, 0
.else
    ttile   m7, m1, s3
.endif
    tslice  m8, m4, s0, s1, 1
    copy    m5, m7
    spmac   m8, m3, m5
    tmov    m7, m5                          # the next tile loads while this one multiplies
    tmov    m5, m6
    tmov    m6, m7
    addi    s3, s3, 1
    add     s0, s0, s1
    blt     s0, s2, tile
    copy    m2, m4
    halt
