# Sparsity statistics of a matrix, from the count unit.
#
#   lacuna run sparsity.s --in x=matrix.mtx --print row_counts
#
# The count unit reads dense data. For a matrix too large to expand, there is `lacuna inspect`.

.include "lacuna.inc"

.default ROWS, 48
.default COLUMNS, 64

.tensor x,             f32[ROWS, COLUMNS], flatten, random(seed=1, density=20/100, min=-4, max=4)
.tensor row_counts,    i32[ROWS]
.tensor column_counts, i32[COLUMNS]
.tensor group_counts,  i32[ROWS, COLUMNS / 4]

.equ FITS_ON_CHIP, sizeof(x) <= 200000
.if FITS_ON_CHIP
.scratch
.tensor x_on_chip,     f32[ROWS, COLUMNS]
.endif

# Prints "s0 of TOTAL TEXT (SHARE)".
.macro report total, text
    li       s1, \total
    print_uint s0
    print    " of "
    print_uint s1
    print    " \text ("
    print_percent s0, s1
    print    ")\n"
.endm

.text
_start:
    tload    m0, x
.if FITS_ON_CHIP                    # x is read six times, and need cross the memory bus only once
    tload    m1, x_on_chip
    copy     m1, m0
    tload    m0, x_on_chip
.endif
    count.nz s0, m0
    report   ROWS*COLUMNS, "elements are not zero"
    count.lt s0, m0, zero
    report   ROWS*COLUMNS, "elements are negative"
    li.f     t0, -1.0
    li.f     t1, 1.0
    count.range s0, m0, t0, t1
    report   ROWS*COLUMNS, "elements lie from -1 to 1"

    tload    m1, row_counts         # a destination with an element for each row counts row by row
    count.nz m1, m0
    count.eq s0, m1, zero
    report   ROWS, "rows are empty"

    ttranspose m2, m0, 0, 1         # a view in which the columns are rows
    tload    m1, column_counts
    count.nz m1, m2
    count.eq s0, m1, zero
    report   COLUMNS, "columns are empty"

    li       t0, COLUMNS / 4 * 4    # a view in which each whole group of four is a row
    tslice   m2, m0, zero, t0, 1
    li       t0, 4
    tsplit   m2, m2, t0, 1
    tload    m1, group_counts
    count.nz m1, m2
    li       t0, 2
    count.le s0, m1, t0
    report   ROWS*(COLUMNS/4), "groups of four fit 2:4"
    halt
