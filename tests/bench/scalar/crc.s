# CRC-32, bit by bit, of six million counting bytes. Exits with its low byte.
    .text
    .globl _start
_start:
    li   s0, 6000000
    li   s1, 0xEDB88320
    li   a0, -1
byte:
    andi t0, s0, 255
    xor  a0, a0, t0
    li   t1, 8
bit:
    andi t2, a0, 1
    neg  t2, t2
    and  t2, t2, s1
    srli a0, a0, 1
    xor  a0, a0, t2
    addi t1, t1, -1
    bnez t1, bit
    addi s0, s0, -1
    bnez s0, byte
    li   a7, 93
    ecall
