# Classifies Fashion-MNIST images with a sparse int8 network: 784 pixels, 128 hidden units and
# 10 classes. Two of every four weights are zero, and so are about half of the pixels.
#
#   lacuna run classify.s
#   lacuna run classify.s --in images=my_images.npy --in labels=my_labels.npy
#   lacuna run classify.s --in images=my_images.npy --print predictions

.include "lacuna.inc"

.equ     PIXELS, 28 * 28
.equ     CLASSES, 10
.default TILE, 32                   # how many images are on the chip at a time

# Main memory. The files give N and HIDDEN; with `flatten`, images may be [N, 28, 28] or [28, 28].
.tensor images,      u8[N, PIXELS], rle, tile=TILE, flatten, "images.npy"
.tensor w1,          i8[HIDDEN, PIXELS], nm(2:4), "w1.npy"
.tensor b1,          i32[HIDDEN], "b1.npy"
.tensor scale1,      f32[HIDDEN], "scale1.npy"
.tensor w2,          i8[CLASSES, HIDDEN], nm(2:4), "w2.npy"
.tensor b2,          i32[CLASSES], "b2.npy"
.tensor features,    u8[N, HIDDEN], rle, tile=TILE      # the hidden layer, for other programs
.tensor scores,      i32[N, CLASSES]
.tensor predictions, u8[N]

# The sample's labels say nothing about other images.
.equ LABELLED, given(labels) || !given(images)
.if LABELLED
.tensor labels,      u8[N], "labels.npy"
.tensor correct,     bit[N]
.endif

# The scratchpad holds the weights, and one tile at each step of its way. Tiles are 43% to 58%
# zero, so csc's default threshold of 50 would store half of them whole and skip nothing there.
.scratch
.tensor w1_on_chip,     i8[HIDDEN, PIXELS], nm(2:4)
.tensor b1_on_chip,     i32[HIDDEN]
.tensor scale1_on_chip, f32[HIDDEN]
.tensor w2_on_chip,     i8[CLASSES, HIDDEN], nm(2:4)
.tensor b2_on_chip,     i32[CLASSES]
.tensor pixels,         u8[TILE, PIXELS]
.tensor sparse_pixels,  u8[TILE, PIXELS], csc(threshold=30)
.tensor sums,           i32[TILE, HIDDEN]
.tensor hidden,         u8[TILE, HIDDEN]

# Copies a tensor into the scratchpad, and makes the tensor register md describe the copy.
.macro bring_on_chip md, tensor
    tload    m0, \tensor
    tload    \md, \tensor\()_on_chip
    copy     \md, m0
.endm

.text
_start:
    bring_on_chip m1, w1
    bring_on_chip m2, b1
    bring_on_chip m3, scale1
    bring_on_chip m4, w2
    bring_on_chip m5, b2

    tload    m6, images
    tload    m7, features
    tload    m8, scores
    tload    m10, pixels
    tload    m11, sparse_pixels
    tload    m12, sums
    tload    m13, hidden

    li       s0, 0                  # the tile
    li       s1, 0                  # its first image
    li       s2, N
    beqz     s2, predict

classify_tile:
    ttile    m16, m6, s0            # this tile's images,
    ttile    m17, m7, s0            # features
    tdim     s3, m16, 0
    tslice   m18, m8, s1, s3, 0     # and scores: s3 rows of each
    tsetdim  m10, m10, s3, 0        # the last tile may be short
    tsetdim  m12, m12, s3, 0
    tsetdim  m13, m13, s3, 0

    rle_dec  m10, m16               # pixels = the tile, expanded as it comes on chip
    csc_load m11, m10               # keep those that are not zero, column by column
    spmac    m12, m11, m1, m2       # sums = pixels . transpose(w1) + b1, skipping zeros in both
    vrequant.relu m13, m12, m3      # hidden = max(sums * scale1, 0), in 8 bits
    rle_enc  m17, m13               # features = hidden, compressed as it leaves the chip
    spmac    m18, m13, m4, m5       # scores = hidden . transpose(w2) + b2

    addi     s0, s0, 1
    add      s1, s1, s3
    bltu     s1, s2, classify_tile

predict:
    tload    m0, predictions
    vargmax  m0, m8, 1              # each image's best class

.if LABELLED
    tload    m1, labels
    tload    m2, correct
    veq      m2, m0, m1
    count.nz s0, m2
    print_uint s0
    print    " of "
    print_uint s2
    print    " images right ("
    print_percent s0, s2
    print    ")\n"
.else
    print_uint s2
    print    " images classified: see --print predictions, or score them with --in labels=FILE\n"
.endif
    halt
