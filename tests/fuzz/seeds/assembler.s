# Each paragraph is a first input for fuzz_assembler, beside the programs.
.default N, 4
.tensor a, i8[N, 8], nm(kernel=1:2, channel=2:4 table(0b0011, 0b1100)), prune, random(seed=1, density=1/2, min=-3, max=9)

.tensor b, f32[2, 2], csc(threshold=10), tile=1, bytes=64, [[1.5, 0], [-2e3, 1/3]]
.tensor c, u8[2, 2, 1], rle(run=2, first=0x40, second=0x80), zero=3, pattern, flatten

.scratch
.tensor d, bit[3, 3, 8], window(size=3, stride=2, dilation=1, pad=1)
.tensor e, bf16[], at=d+2
.text
li a0, sizeof(d) + given(d); tload m0, e; li.f a1, -0.5 * 3

.macro twice what:req, by=2, rest:vararg
.ifb \rest
.exitm
.endif
l\@: \what \by\(), \rest
.endm
twice li, a0, 1 << 20
.purgem twice

.rept 3
.irp r, a0, a1
.irpc c, 123
addi \r, \r, \c
.endr
.endr
.endr

.altmacro
.set x, 7 % 3; .equ y, x * 2; .equiv z, ~y
.if x == 1 && y; .warning "w"; .elseif z; .error "e"; .else; .err; .endif
.ifdef x; .ifc a, b; .endif; .endif

.data
s: .byte 1; .half 2; .word s + 4, . - s; .quad -1; .octa 1; .float 1.5; .double 2; .asciz "a\n\x41"
.uleb128 e - s; .sleb128 -9; .space 4, 1; .fill 2, 4, 7; .zero 3; .ds.l 2; .dcb.w 2, 1
.balign 8, 1, 4; .p2align 3; .org 256
e:

.section .text.f, "axG", @progbits, f, comdat
.globl f; .weak g; .hidden f; .type f, @function
f: .cfi_startproc; .cfi_def_cfa_offset 16; .cfi_offset ra, -4; ret; .cfi_endproc
.size f, . - f
.pushsection .rodata.str, "aMS", @progbits, 1; .string "x"; .popsection; .previous; .subsection 1
.comm c, 8, 4; .lcomm l, 8; .weakref w, f; .symver f, f@v; .ident "i"

.file 1 "a.c"; .loc 1 2 3 prologue_end is_stmt 0
# 7 "b.s"
.option push; .attribute arch, "rv32im"; nop

1: auipc a0, %pcrel_hi(2f); addi a0, a0, %pcrel_lo(1b); lui a1, %hi(2f); lw a1, %lo(2f)(a1)
la a2, 2f; call 2f; tail 1b; bgt a0, a1, 1b; sw a0, 2f, t0; fence rw, rw; rdcycle a0
2: .insn r 0x0B, 0, 1, a0, a1, a2; .insn 0x13; region.begin "r"; tsetwin m0, m1, a0, pad_top; halt
