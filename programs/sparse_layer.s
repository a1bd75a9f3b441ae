# A layer of the Sparse Deep Neural Network Graph Challenge: y = clamp(x . w + bias, 0, 32)
#
#   lacuna run sparse_layer.s --in x=sparse-images-1024.mtx --in w=n1024-l1.mtx --out y=y.mtx
#
# The challenge adds its bias only where x . w is not zero. The bias is negative, so after the
# clamp that is the same as adding it everywhere.

.include "lacuna.inc"

.default INPUTS, 40
.default NEURONS, 256

.tensor x,          f32[INPUTS, NEURONS], csc, random(seed=1, density=10/100)
.tensor w,          f32[NEURONS, NEURONS], csc, random(seed=2, density=3/100)
.tensor bias,       f32[1], [-0.3]  # the challenge's for 1,024 neurons
.tensor transposed, f32[NEURONS, NEURONS], csc, bytes=sizeof(w)
.tensor sums,       f32[INPUTS, NEURONS]
.tensor y,          f32[INPUTS, NEURONS], csc
.tensor active,     i32[INPUTS]

.text
_start:
    tload    m0, x
    tload    m1, w
    tload    m2, bias
    tload    m3, transposed
    tload    m4, sums
    tload    m5, y
    tload    m6, active

    ttranspose m1, m1, 0, 1         # the challenge's w has a row for each input neuron,
    csc_load m3, m1                 # and spmac's has one for each output
    spmac    m4, m0, m3, m2
    li.f     t0, 32.0
    vmax     m4, m4, zero
    vmin     m4, m4, t0
    csc_load m5, m4                 # sparse again, for the next layer

    count.nz m6, m4                 # the challenge asks which inputs still have an active neuron
    count.nz s0, m6
    li       s1, INPUTS
    print_uint s0
    print    " of "
    print_uint s1
    print    " inputs stay active\n"
    halt
