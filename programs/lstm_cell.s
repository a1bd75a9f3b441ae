# One step of an LSTM, for a batch. It updates the state h and c in place.
#
#   lacuna run lstm_cell.s --in x=x.npy --in h=h.npy --in c=c.npy \
#       --in w_x=w_x.npy --in w_h=w_h.npy --in bias=bias.npy --out h=h1.npy --out c=c1.npy
#
# The weights stack the input, forget, cell and output gates, in PyTorch's order.

.include "lacuna.inc"

.default BATCH, 4
.default INPUTS, 24
.default UNITS, 32

.tensor x,     f32[BATCH, INPUTS], random(seed=1)
.tensor h,     f32[BATCH, UNITS]
.tensor c,     f32[BATCH, UNITS]
.tensor w_x,   f32[4 * UNITS, INPUTS], random(seed=2)
.tensor w_h,   f32[4 * UNITS, UNITS], random(seed=3)
.tensor bias,  f32[4 * UNITS]
.tensor gates, f32[BATCH, 4 * UNITS]

# Makes md a view of one of the four gates, and applies its activation.
.macro gate md, number, activation
    li       t0, \number * UNITS
    li       t1, UNITS
    tslice   \md, m6, t0, t1, 1
    \activation \md, \md
.endm

.text
_start:
    tload    m0, x
    tload    m1, h
    tload    m2, c
    tload    m3, w_x
    tload    m4, w_h
    tload    m5, bias
    tload    m6, gates

    spmac    m6, m0, m3, m5         # gates  = x . transpose(w_x) + bias
    spmac    m6, m1, m4, m6         # gates += h . transpose(w_h)
    gate     m10, 0, vsigmoid       # input
    gate     m11, 1, vsigmoid       # forget
    gate     m12, 2, vtanh          # cell
    gate     m13, 3, vsigmoid       # output

    vmul     m2, m2, m11
    vmul     m12, m12, m10
    vadd     m2, m2, m12            # c = forget * c + input * cell
    vtanh    m1, m2
    vmul     m1, m1, m13            # h = output * tanh(c)

    print    "h is ready: see it with --print h, or save it with --out h=FILE\n"
    halt
