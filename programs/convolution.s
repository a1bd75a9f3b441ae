# A convolution with bias, then ReLU and 2 x 2 max pooling.
#
#   lacuna run convolution.s --in x=images.npy --in w=kernels.npy --in bias=bias.npy --out y=y.npy
#
# Channels are the last axis. The padding keeps an image's size, for kernels of any size.

.include "lacuna.inc"

.default BATCH, 2
.default H, 16
.default W, 16
.default C, 8
.default KERNELS, 16
.default KH, 3
.default KW, 3

.tensor w,    f32[KERNELS, KH, KW, C], random(seed=1)
.tensor bias, f32[KERNELS]
.tensor x,    f32[BATCH, H, W, C], window(pad=[(KH-1)/2, (KW-1)/2, KH/2, KW/2]), random(seed=2)
.tensor sums, f32[BATCH, H, W, KERNELS], window(size=2, stride=2)
.tensor y,    f32[BATCH, H / 2, W / 2, KERNELS]

.text
_start:
    tload    m0, x
    tload    m1, w
    tload    m2, bias
    tload    m3, sums
    tload    m4, y

    spmac    m3, m0, m1, m2         # weights of four axes make it a convolution, under x's window
    vmaxpool m4, m3                 # under the window of sums
    vmax     m4, m4, zero           # ReLU gives the same after pooling, for a quarter of the work

    print    "y is ready: see it with --print y, or save it with --out y=FILE\n"
    halt
