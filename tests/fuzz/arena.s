# Small tensors of every type and format in the registers, then room for the fuzzer's instructions.
.macro held register, declaration:vararg
    .tensor tensor\register, \declaration
    tload m\register, tensor\register
.endm

_start:
    held 0,  i8[4, 8], random(seed=1, density=1/2)
    held 1,  i8[4, 8], csc, bytes=256, random(seed=2, density=1/4)
    held 2,  i8[4, 8], nm(2:4), prune, random(seed=3, density=1/2)
    held 3,  i8[4, 8], rle, bytes=256, random(seed=4, density=1/4)
    held 4,  i32[4, 4]
    held 5,  i32[4], [3, 0, -1, 2]
    held 6,  i32[1]
    held 7,  f32[4, 8], random(seed=5, density=1/2)
    held 8,  f32[4, 8], csc(threshold=0)
    held 9,  f32[4, 4]
    held 10, f16[4, 8], random(seed=6, density=1/2)
    held 11, bf16[4, 8], nm(kernel=1:2, channel=3:8 rank)
    held 12, bit[4, 8], random(seed=7, density=1/2)
    held 13, u8[5, 5, 8], zero=9, window(size=3, stride=2, pad=1), random(seed=8, density=1/2)
    held 14, i8[4, 3, 3, 8], random(seed=9, density=1/2)
    held 15, i32[3, 3, 4]
    held 16, u8[3, 3, 8], zero=9
    held 17, i16[4, 8], zero=-3, random(seed=10, density=1/2)
    held 18, i16[0, 8]
    held 19, f32[]
    held 20, i8[4, 8], csc, tile=3, random(seed=11, density=1/4)
    held 21, u8[256], random(seed=12, density=1)
    held 22, i8[8, 3, 3, 1], csc, random(seed=13, density=1/4)
    held 23, i32[3, 3, 8]
    held 24, i8[2, 4, 8], random(seed=14, density=1/2)
    held 25, i32[2, 4, 4]
    held 26, u8[5, 5, 8], csc(threshold=0), zero=9, window(stride=2, pad=1)
    held 27, i8[8, 4], csc
    held 28, i8[4, 8]
    held 29, f32[8], random(seed=15, density=1)
    held 30, i8[70, 8], random(seed=16, density=1/2)
    held 31, i32[70, 70]
    .irp number, 5, 6, 7, 8, 9, 10, 11, 12
    li x\number, \number - 4
    .endr
    li x13, -1
    li x14, 0x7FFFFFFF
    li.f x15, 0.5
    taddr x16, m1
    taddr x18, m2
    taddr x19, m3
    addi sp, sp, -256
room:
    .rept 32
    nop
    .endr
    halt
