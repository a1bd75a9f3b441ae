# Counts the primes below a million, 40 times. Exits with the count's low byte.
    .equ LIMIT, 1000000
    .bss
composite: .space LIMIT
    .text
    .globl _start
_start:
    li   s0, 40
    la   s1, composite
    li   s2, LIMIT
    add  s3, s1, s2
    li   s4, 1
round:
    mv   t0, s1
1:  sw   zero, 0(t0)
    addi t0, t0, 4
    bltu t0, s3, 1b
    li   a0, 0
    li   t0, 2
candidate:
    add  t1, s1, t0
    lbu  t2, 0(t1)
    bnez t2, next
    addi a0, a0, 1
    add  t1, t1, t0
    bgeu t1, s3, next
2:  sb   s4, 0(t1)
    add  t1, t1, t0
    bltu t1, s3, 2b
next:
    addi t0, t0, 1
    blt  t0, s2, candidate
    addi s0, s0, -1
    bnez s0, round
    li   a7, 93
    ecall
