# Compresses a matrix with zero run-length coding, expands it again, and compares the two. It goes
# through the scratchpad a tile at a time, so the compressed form is what crosses the memory bus.
#
#   lacuna run rle_round_trip.s --in x=matrix.npy --out packed=matrix.lac

.include "lacuna.inc"

.default ROWS, 300
.default COLUMNS, 64

.tensor x,      f32[ROWS, COLUMNS], flatten, random(seed=1, density=20/100)
.equ    TILE,   8192 / (COLUMNS + 1) + 1                # rows at a time
.tensor packed, f32[ROWS, COLUMNS], rle, tile=TILE      # the encoder chooses each tile's run width
.tensor y,      f32[ROWS, COLUMNS]

.if COLUMNS <= 16384                # longer rows stay in main memory, which only costs cycles
.scratch
.endif
.tensor before,  f32[TILE, COLUMNS]
.tensor after,   f32[TILE, COLUMNS]
.tensor differs, bit[TILE, COLUMNS]

.text
_start:
    tload    m0, x
    tload    m1, packed
    tload    m2, y
    tload    m3, before
    tload    m4, after
    tload    m5, differs
    li       s0, 0                  # the tile
    li       s1, 0                  # its first row
    li       s2, ROWS
    li       s3, 0                  # elements that differ

round_trip:
    ttile    m6, m1, s0
    tdim     t0, m6, 0              # the last tile may be short
    tslice   m7, m0, s1, t0, 0
    tslice   m8, m2, s1, t0, 0
    tsetdim  m3, m3, t0, 0
    tsetdim  m4, m4, t0, 0
    tsetdim  m5, m5, t0, 0

    copy     m3, m7
    rle_enc  m6, m3                 # compressed as it leaves the chip,
    rle_dec  m4, m6                 # and expanded as it comes back
    copy     m8, m4

    vne      m5, m3, m4
    count.nz t1, m5
    vne      m5, m3, m3             # a NaN differs even from itself, and is not to be counted
    count.nz t2, m5
    sub      t1, t1, t2
    add      s3, s3, t1

    addi     s0, s0, 1
    add      s1, s1, t0
    bltu     s1, s2, round_trip

    tbytes   s0, m0
    tbytes   s1, m1
    print_uint s0
    print    " bytes pack to "
    print_uint s1
    print    ", and "
    print_uint s3
    print    " elements come back changed\n"
    halt
