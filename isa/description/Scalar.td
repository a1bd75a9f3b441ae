// RV32IM and the counters. The semantics are in simulator/core/scalar_semantics.h.

let Unit = CoreUnit in {

let Form = "register_register" in
class Alu<bits<7> funct7, bits<3> funct3, string mnemonic, string semantics, string summary>
    : RFormat<funct7, funct3, 0b0110011, mnemonic,
              (ins ScalarOut:$rd, ScalarIn:$rs1, ScalarIn:$rs2), semantics, summary>;

let Form = "register_immediate" in {
class AluImmediate<bits<3> funct3, string mnemonic, string semantics, string summary>
    : IFormat<funct3, 0b0010011, mnemonic, (ins ScalarOut:$rd, ScalarIn:$rs1, Signed12:$imm),
              "$op0, $op1, $op2", semantics, summary>;

class Shift<bits<7> funct7, bits<3> funct3, string mnemonic, string semantics, string summary>
    : RFormat<funct7, funct3, 0b0010011, mnemonic,
              (ins ScalarOut:$rd, ScalarIn:$rs1, ShiftAmount:$amount), semantics, summary>;
}

// The semantics of a load or a store is a value of the C++ type that it moves.
let Form = "load", Cost = LoadCost in
class Load<bits<3> funct3, string mnemonic, string type, string summary>
    : IFormat<funct3, 0b0000011, mnemonic, (ins ScalarOut:$rd, ScalarIn:$rs1, Signed12:$offset),
              "$op0, ${op2}(${op1})", type#"{}", summary>;

let Form = "store", Cost = StoreCost in
class Store<bits<3> funct3, string mnemonic, string type, string summary>
    : SFormat<funct3, 0b0100011, mnemonic, (ins ScalarIn:$rs1, ScalarIn:$rs2, Signed12:$offset),
              type#"{}", summary>;

let Form = "branch" in
class Branch<bits<3> funct3, string mnemonic, string semantics, string summary>
    : BFormat<funct3, 0b1100011, mnemonic, (ins ScalarIn:$rs1, ScalarIn:$rs2, BranchTarget:$label),
              semantics, summary>;

let Group = "Scalar arithmetic" in {
def ADD  : Alu<0x00, 0, "add",  "add", "rs1 + rs2">;
def SUB  : Alu<0x20, 0, "sub",  "subtract", "rs1 - rs2">;
def SLL  : Alu<0x00, 1, "sll",  "shift_left", "rs1 shifted left by the low five bits of rs2">;
def SLT  : Alu<0x00, 2, "slt",  "less", "1 if rs1 < rs2, else 0">;
def SLTU : Alu<0x00, 3, "sltu", "less_unsigned", "the same, unsigned">;
def XOR  : Alu<0x00, 4, "xor",  "bitwise_xor", "rs1 xor rs2">;
def SRL  : Alu<0x00, 5, "srl",  "shift_right", "rs1 shifted right, filling with 0">;
def SRA  : Alu<0x20, 5, "sra",  "shift_right_signed", "rs1 shifted right, keeping its sign">;
def OR   : Alu<0x00, 6, "or",   "bitwise_or", "rs1 or rs2">;
def AND  : Alu<0x00, 7, "and",  "bitwise_and", "rs1 and rs2">;

def ADDI  : AluImmediate<0, "addi",  "add", "rs1 + imm">;
def SLTI  : AluImmediate<2, "slti",  "less", "1 if rs1 < imm, else 0">;
def SLTIU : AluImmediate<3, "sltiu", "less_unsigned", "the same, unsigned">;
def XORI  : AluImmediate<4, "xori",  "bitwise_xor", "rs1 xor imm">;
def ORI   : AluImmediate<6, "ori",   "bitwise_or", "rs1 or imm">;
def ANDI  : AluImmediate<7, "andi",  "bitwise_and", "rs1 and imm">;
def SLLI  : Shift<0x00, 1, "slli", "shift_left", "rs1 shifted left">;
def SRLI  : Shift<0x00, 5, "srli", "shift_right", "rs1 shifted right, filling with 0">;
def SRAI  : Shift<0x20, 5, "srai", "shift_right_signed", "rs1 shifted right, keeping its sign">;

let Form = "constant" in {
def LUI   : UFormat<0b0110111, "lui", (ins ScalarOut:$rd, Upper20:$imm), "upper", "imm * 4096">;
def AUIPC : UFormat<0b0010111, "auipc", (ins ScalarOut:$rd, Upper20:$imm), "upper_plus_pc",
                    "pc + imm * 4096">;
}

let Cost = MultiplyCost in {
def MUL    : Alu<0x01, 0, "mul",    "multiply", "the low 32 bits of rs1 * rs2">;
def MULH   : Alu<0x01, 1, "mulh",   "multiply_high", "the high 32 bits, both signed">;
def MULHSU : Alu<0x01, 2, "mulhsu", "multiply_high_mixed", "the high 32 bits, rs2 unsigned">;
def MULHU  : Alu<0x01, 3, "mulhu",  "multiply_high_unsigned", "the high 32 bits, both unsigned">;
}
let Cost = DivideCost in {
def DIV  : Alu<0x01, 4, "div",  "divide", "rs1 / rs2, toward zero; -1 if rs2 is 0">;
def DIVU : Alu<0x01, 5, "divu", "divide_unsigned", "the same, unsigned">;
def REM  : Alu<0x01, 6, "rem",  "remainder", "the remainder of `div`; rs1 if rs2 is 0">;
def REMU : Alu<0x01, 7, "remu", "remainder_unsigned", "the same, unsigned">;
}
}

let Group = "Scalar loads and stores" in {
def LB  : Load<0, "lb",  "int8_t",   "loads a signed byte">;
def LH  : Load<1, "lh",  "int16_t",  "loads 16 signed bits">;
def LW  : Load<2, "lw",  "uint32_t", "loads 32 bits">;
def LBU : Load<4, "lbu", "uint8_t",  "loads an unsigned byte">;
def LHU : Load<5, "lhu", "uint16_t", "loads 16 unsigned bits">;
def SB  : Store<0, "sb", "uint8_t",  "stores the low byte of rs2">;
def SH  : Store<1, "sh", "uint16_t", "stores its low 16 bits">;
def SW  : Store<2, "sw", "uint32_t", "stores all of it">;
}

let Group = "Branches and jumps" in {
def BEQ  : Branch<0, "beq",  "equal", "branches if rs1 = rs2">;
def BNE  : Branch<1, "bne",  "not_equal", "branches if they differ">;
def BLT  : Branch<4, "blt",  "less", "branches if rs1 < rs2">;
def BGE  : Branch<5, "bge",  "not_less", "branches if rs1 >= rs2">;
def BLTU : Branch<6, "bltu", "less_unsigned", "`blt`, unsigned">;
def BGEU : Branch<7, "bgeu", "not_less_unsigned", "`bge`, unsigned">;

let Form = "jump" in
def JAL  : JFormat<0b1101111, "jal", (ins ScalarOut:$rd, JumpTarget:$label), "link",
                   "jumps, leaving the return address in rd">;
let Form = "jump_register" in
def JALR : IFormat<0, 0b1100111, "jalr", (ins ScalarOut:$rd, ScalarIn:$rs1, Signed12:$offset),
                   "$op0, ${op2}(${op1})", "link", "the same, to rs1 + offset">;
}

let Group = "System" in {
def ECALL  : FixedWord<0x00000073, "ecall", "system_call(core)",
                       "calls `write` (a7 = 64) or `exit` (a7 = 93), with Linux's arguments">;
def EBREAK : FixedWord<0x00100073, "ebreak", "breakpoint(core)", "stops in the debugger, or traps">;
def UNIMP  : FixedWord<0xC0001073, "unimp", "unimplemented", "always traps">;

def FENCE : LacunaInstruction<"fence", (ins FenceSet:$before, FenceSet:$after), "$op0, $op1",
                              "fence(core)", "waits until every unit is idle; only timing needs it"> {
  bits<4> op0;
  bits<4> op1;
  let Inst = {0b0000, op0, op1, 0b00000, 0b000, 0b00000, 0b0001111};
}
def FENCE_TSO : FixedWord<0x8330000F, "fence.tso", "fence(core)", "the same as `fence`">;

def CSRRS : IFormat<2, 0b1110011, "csrrs", (ins ScalarOut:$rd, ScalarIn:$rs1, Counter:$counter),
                    "$op0, $op2, $op1", "read_counter(core)",
                    "reads `cycle`, `time` (the same) or `instret`; rs1 must hold 0">;
}

}
