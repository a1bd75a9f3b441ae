# A transformer's self-attention block: y = layer_norm(x + attention(x))
#
#   lacuna run attention.s -D HEADS=2 --in x=tokens.npy --in w_query=w_query.npy ... --out y=y.npy
#
# Each weight matrix has a row for each output, as PyTorch's have.

.include "lacuna.inc"

.default TOKENS, 16
.default WIDTH, 32
.default HEADS, 4

.tensor x,        f32[TOKENS, WIDTH], random(seed=1)
.tensor w_query,  f32[WIDTH, WIDTH], random(seed=2)
.tensor w_key,    f32[WIDTH, WIDTH], random(seed=3)
.tensor w_value,  f32[WIDTH, WIDTH], random(seed=4)
.tensor w_output, f32[WIDTH, WIDTH], random(seed=5)
.tensor gamma,    f32[WIDTH], random(min=1, max=1)    # ones, unless given
.tensor beta,     f32[WIDTH]
.tensor y,        f32[TOKENS, WIDTH]

.if WIDTH % HEADS
    .error "HEADS must divide the width of x; set it with -D HEADS=..."
.endif

.tensor query,      f32[TOKENS, WIDTH]
.tensor key,        f32[TOKENS, WIDTH]
.tensor value,      f32[TOKENS, WIDTH]
.tensor mixed,      f32[TOKENS, WIDTH]
.tensor squares,    f32[TOKENS, WIDTH]
.tensor scores,     f32[HEADS, TOKENS, TOKENS]
.tensor score_row,  f32[HEADS, TOKENS, 1]
.tensor token_row,  f32[TOKENS, 1]
.tensor width,      f32[1], [WIDTH]
.tensor head_scale, f32[1], [WIDTH / HEADS]

# Views the [TOKENS, WIDTH] in ms as [HEADS, TOKENS, WIDTH / HEADS]. No data moves.
.macro by_head md, ms
    li       t0, WIDTH / HEADS
    tsplit   \md, \ms, t0, 1
    ttranspose \md, \md, 0, 1
.endm

# result = x . transpose(weights), and md views it by head.
.macro project md, result, weights
    tload    \md, \result
    tload    m31, \weights
    spmac    \md, m0, m31
    by_head  \md, \md
.endm

.text
_start:
    tload    m0, x
    project  m1, query, w_query
    project  m2, key, w_key
    project  m3, value, w_value

score:
    tload    m4, head_scale
    vrsqrt   m4, m4
    vmul     m1, m1, m4
    tload    m5, scores
    spmac    m5, m1, m2             # three axes: a product for each head

softmax:
    tload    m6, score_row
    vrmax    m6, m5, 2
    vsub     m5, m5, m6             # so that no exponential overflows
    vexp     m5, m5
    vsum     m6, m5, 2
    vdiv     m5, m5, m6

mix:
    tload    m7, mixed
    by_head  m8, m7                 # writing through this view joins the heads again
    ttranspose m3, m3, 1, 2
    spmac    m8, m5, m3             # mixed = scores . value
    tload    m9, y
    tload    m31, w_output
    spmac    m9, m7, m31, m0        # y = mixed . transpose(w_output) + x

layer_norm:
    tload    m10, token_row
    tload    m11, width
    tload    m12, squares
    vsum     m10, m9, 1
    vdiv     m10, m10, m11
    vsub     m9, m9, m10            # y -= its mean
    vmul     m12, m9, m9
    vsum     m10, m12, 1
    vdiv     m10, m10, m11
    li.f     t0, 1e-5
    vadd     m10, m10, t0
    vrsqrt   m10, m10
    vmul     m9, m9, m10            # y /= sqrt(its variance + 1e-5)
    tload    m13, gamma
    tload    m14, beta
    vmul     m9, m9, m13
    vadd     m9, m9, m14

    print    "y is ready: see it with --print y, or save it with --out y=FILE\n"
    halt
