# Each paragraph is a first input for fuzz_execution: instructions that are legal in arena.s.
copy m28, m0; copy m28, m1; copy m28, m2; rle_dec m28, m3

rle_enc m3, m0; csc_load m1, m3; nm_pack m2, m0; csc_load m8, m7; tbytes x20, m1

ttranspose m20, m1, 0, 1; csc_load m27, m20; ttranspose m0, m0, 0, 1; csc_load m27, m0

ttile m20, m20, x5; tdim x20, m20, 0; csc_load m1, m20

spmac m4, m0, m28; spmac m4, m0, m1, m5; spmac m4, m1, m2, m4; spmac m4, m17, m1

csc_load m8, m7; spmac m9, m7, m10; spmac m9, m8, m11, m9; spmac m9, m10, m8

spmac m15, m13, m14; spmac m23, m13, m22; csc_load m26, m13; spmac m15, m26, m14, m5

spmac m25, m24, m24; spmac m31, m30, m30

count.eq x20, m0, x5; count.range x20, m7, x0, x15; count.div m5, m17, m6; count.nz m6, m12

tindex m20, m0, x5, 0; count.match x20, m30, m20; count.match m5, m0, m20

vadd m28, m0, m0; vmul m7, m7, m29; vsub m17, x6, m17; vsll m4, m4, m5; vdiv m4, m4, x13

vlt m12, m7, x15; vsel m28, m12, m0, m28; vfill m12, x5; vcvt m10, m0; vexp m7, m10

vquant m28, m7, m29; vdequant m7, m17, x15; vrequant.relu m16, m23, m29

vlut m28, m0, m21; vgather m28, m30, m5

vsum m5, m0, 1; vrmax m29, m7, 0; vargmax m5, m10, 1; vsum m4, m25, 0

vmaxpool m16, m13; vavgpool m16, m13; tsetwin m13, m13, x7, height; vavgpool.pad m16, m13

tslice m0, m30, x6, x8, 0; tsetstride m0, m0, x13, 0; copy m28, m0; spmac m4, m0, m1

tsetdim m0, m0, x0, 1; tsetdim m28, m28, x0, 1; copy m28, m0; spmac m4, m0, m28; vsum m5, m0, 1

tsetdim m13, m13, x0, 0; tsetwin m13, m13, x8, pad_top; vmaxpool m16, m13; spmac m15, m13, m14

tsplit m20, m0, x6, 1; tmerge m20, m20, 0; tflat m20, m20; treshape m20, m20, m27; csc_load m27, m20

tsetzero m0, m0, x6; tsetaddr m28, m28, x16; spmac m4, m0, m28; tsetdim m12, m12, x7, 1; count.nz m5, m12

sb x7, 24(x16); copy m28, m1; spmac m4, m1, m1; sb x7, 24(x18); spmac m4, m0, m2; sb x7, 28(x19); rle_dec m28, m3

tstore m1, 0(sp); sb x6, 5(sp); sw x7, 20(sp); tload m1, 0(sp); csc_load m1, m0; spmac m4, m0, m1

region.begin x16; rdcycle x20; fence; region.end; lw x20, 0(x16); addi x5, x5, -1; bgez x5, . - 24
