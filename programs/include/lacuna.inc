# Macros that programs share: .include "lacuna.inc"
#
#   print "text\n"              writes the text to standard output
#   print_int RS                writes a register as a signed decimal number
#   print_uint RS               the same, unsigned
#   print_percent RPART, RWHOLE writes one unsigned register as a share of another, such as 88.3%
#   exit STATUS                 ends the program
#
# Printing uses the stack and leaves every register as it was, so it can go anywhere.

.ifndef LACUNA_INC
.set LACUNA_INC, 1

.macro print text
    .pushsection .rodata
.Ltext\@:
    .asciz   "\text"
    .popsection
    addi     sp, sp, -16
    sw       a0, 0(sp)
    la       a0, .Ltext\@
    call_keeping_registers text_of_string, a0
    lw       a0, 0(sp)
    addi     sp, sp, 16
.endm

.macro print_int value
    call_keeping_registers text_of_int, \value
.endm

.macro print_uint value
    call_keeping_registers text_of_uint, \value
.endm

.macro print_percent part, whole
    call_keeping_registers text_of_percent, \part, \whole
.endm

.macro exit status
    li       a0, \status
    li       a7, 93
    ecall
.endm

# Passes the routine and its arguments on the stack, where no register is disturbed.
.macro call_keeping_registers routine, first, second=zero
    addi     sp, sp, -16
    sw       ra, 0(sp)
    sw       \first, 4(sp)
    sw       \second, 8(sp)
    la       ra, lacuna.\routine
    sw       ra, 12(sp)
    call     lacuna.print
    lw       ra, 0(sp)
    addi     sp, sp, 16
.endm

.macro for_each_kept_register instruction
    .set .Lslot, 0
    .irp register, ra, a0, a1, a2, a3, a4, a7
        \instruction \register, .Lslot(sp)
        .set .Lslot, .Lslot + 4
    .endr
.endm

.pushsection .text.lacuna, "ax"

# The routines take a0 and a1, and may change a0 to a4. Each leaves its text in [a1, a2). A number
# is built backwards from a2, in 16 bytes of this frame.
lacuna.print:
    addi     sp, sp, -48
    for_each_kept_register sw
    lw       a0, 48 + 4(sp)
    lw       a1, 48 + 8(sp)
    lw       ra, 48 + 12(sp)
    addi     a2, sp, 48
    jalr     ra
    li       a0, 1                  # standard output
    sub      a2, a2, a1
    li       a7, 64                 # write
    ecall
    for_each_kept_register lw
    addi     sp, sp, 48
    ret

lacuna.text_of_string:
    mv       a1, a0
    addi     a2, a0, -1
1:  addi     a2, a2, 1
    lbu      a0, 0(a2)
    bnez     a0, 1b
    ret

lacuna.text_of_int:
    bgez     a0, lacuna.text_of_uint
    mv       a7, ra
    neg      a0, a0
    call     lacuna.text_of_uint
    li       a0, '-'
    addi     a1, a1, -1
    sb       a0, 0(a1)
    jr       a7

lacuna.text_of_percent:
    seqz     a3, a1                 # none of nothing is 0%
    add      a1, a1, a3
    j        2f
1:  srli     a0, a0, 1              # halve both until 1000 times either fits
    srli     a1, a1, 1
2:  or       a3, a0, a1
    srli     a3, a3, 22
    bnez     a3, 1b
    li       a3, 1000
    mul      a0, a0, a3
    srli     a3, a1, 1
    add      a0, a0, a3
    divu     a0, a0, a1             # tenths of a percent, rounded
    li       a3, 10
    remu     a4, a0, a3
    divu     a0, a0, a3
    addi     a4, a4, '0'
    sb       a4, -2(a2)
    li       a4, '.'
    sb       a4, -3(a2)
    li       a4, '%'
    sb       a4, -1(a2)
    addi     a1, a2, -3
    j        .Ldigits

lacuna.text_of_uint:
    mv       a1, a2
.Ldigits:
    li       a3, 10
1:  remu     a4, a0, a3
    divu     a0, a0, a3
    addi     a4, a4, '0'
    addi     a1, a1, -1
    sb       a4, 0(a1)
    bnez     a0, 1b
    ret

.popsection
.endif
