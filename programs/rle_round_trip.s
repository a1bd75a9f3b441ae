# Compresses a matrix with zero run-length coding, expands it again, and compares the two.
#
#   lacuna run rle_round_trip.s --in x=matrix.npy --out packed=matrix.lac

.include "lacuna.inc"

.default ROWS, 48
.default COLUMNS, 64

.tensor x,       f32[ROWS, COLUMNS], random(seed=1, density=20/100)
.tensor packed,  f32[ROWS, COLUMNS], rle    # the encoder chooses the run width and the presets
.tensor y,       f32[ROWS, COLUMNS]
.tensor differs, bit[ROWS, COLUMNS]

.text
_start:
    tload    m0, x
    tload    m1, packed
    tload    m2, y
    tload    m3, differs

    rle_enc  m1, m0
    rle_dec  m2, m1

    vne      m3, m0, m2
    count.nz s0, m3
    vne      m3, m0, m0             # a NaN differs even from itself, and is not to be counted
    count.nz t0, m3
    sub      s0, s0, t0

    tbytes   s1, m0
    tbytes   s2, m1
    print_uint s1
    print    " bytes pack to "
    print_uint s2
    print    ", and "
    print_uint s0
    print    " elements come back changed\n"
    halt
