# A sparse matrix times a vector: y = a . x
#
#   lacuna run spmv.s --in a=matrix.mtx --in x=vector.npy --out y=result.npy
#
# The matrix is never expanded, so time and memory follow its values and not its shape.

.include "lacuna.inc"

.default ROWS, 200
.default COLUMNS, 300

.tensor a, f32[ROWS, COLUMNS], csc, random(seed=1, density=2/100)
.tensor x, f32[COLUMNS], random(seed=2)
.tensor y, f32[ROWS]

.text
_start:
    tload    m0, a
    tload    m1, x
    tload    m2, y
    spmac    m2, m1, m0             # y[row] = the sum of x[column] * a[row, column]

    print    "y is ready: see it with --print y, or save it with --out y=FILE\n"
    halt
