# The layer that the tutorial tunes: y[B, N] = x[B, K] . transpose(w[N, K]).
.default B, 2048
.default K, 1024
.default N, 128
.default DENSITY, 20                        # the percentage of x that is not zero
.default ROWS, 64                           # of x and y in a tile

.if B % ROWS
.error "B must be a multiple of ROWS"
.endif

# Exchanges two tensor registers, by way of m31.
.macro tswap a, b
    tmov    m31, \a
    tmov    \a, \b
    tmov    \b, m31
.endm
