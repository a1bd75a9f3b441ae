# Insertion sort of 25,000 pseudo-random words. Exits with the median's low byte.
    .equ COUNT, 25000
    .bss
    .p2align 2
words: .space 4 * COUNT
    .text
    .globl _start
_start:
    la   s0, words
    li   t0, 4 * COUNT
    add  s1, s0, t0
    mv   t0, s0
    li   t1, 1
    li   t2, 1664525
1:  mul  t1, t1, t2
    addi t1, t1, 1013
    sw   t1, 0(t0)
    addi t0, t0, 4
    bne  t0, s1, 1b
    addi t0, s0, 4
insert:
    lw   t1, 0(t0)
    mv   t2, t0
2:  lw   t3, -4(t2)
    bge  t1, t3, 3f
    sw   t3, 0(t2)
    addi t2, t2, -4
    bne  t2, s0, 2b
3:  sw   t1, 0(t2)
    addi t0, t0, 4
    bne  t0, s1, insert
    li   t0, 2 * COUNT
    add  t0, t0, s0
    lw   a0, 0(t0)
    li   a7, 93
    ecall
