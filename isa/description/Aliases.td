// Pseudo-instructions: RISC-V's usual ones, and a few of our own. Only the assembler knows them.

//===- Other spellings of one instruction --------------------------------------------------------//

def : InstAlias<"nop",             (ADDI X0, X0, 0)>;
def : InstAlias<"mv $rd, $rs",     (ADDI ScalarOut:$rd, ScalarIn:$rs, 0)>;
def : InstAlias<"move $rd, $rs",   (ADDI ScalarOut:$rd, ScalarIn:$rs, 0)>;
def : InstAlias<"not $rd, $rs",    (XORI ScalarOut:$rd, ScalarIn:$rs, -1)>;
def : InstAlias<"neg $rd, $rs",    (SUB ScalarOut:$rd, X0, ScalarIn:$rs)>;
def : InstAlias<"zext.b $rd, $rs", (ANDI ScalarOut:$rd, ScalarIn:$rs, 255)>;
def : InstAlias<"seqz $rd, $rs",   (SLTIU ScalarOut:$rd, ScalarIn:$rs, 1)>;
def : InstAlias<"snez $rd, $rs",   (SLTU ScalarOut:$rd, X0, ScalarIn:$rs)>;
def : InstAlias<"sltz $rd, $rs",   (SLT ScalarOut:$rd, ScalarIn:$rs, X0)>;
def : InstAlias<"sgtz $rd, $rs",   (SLT ScalarOut:$rd, X0, ScalarIn:$rs)>;
def : InstAlias<"sgt $rd, $rs1, $rs2",  (SLT ScalarOut:$rd, ScalarIn:$rs2, ScalarIn:$rs1)>;
def : InstAlias<"sgtu $rd, $rs1, $rs2", (SLTU ScalarOut:$rd, ScalarIn:$rs2, ScalarIn:$rs1)>;

class WithImmediate<string mnemonic, Instruction real, Immediate kind = Signed12>
    : InstAlias<mnemonic # " $rd, $rs1, $imm", (real ScalarOut:$rd, ScalarIn:$rs1, kind:$imm)>;
def : WithImmediate<"add", ADDI>;
def : WithImmediate<"and", ANDI>;
def : WithImmediate<"or", ORI>;
def : WithImmediate<"xor", XORI>;
def : WithImmediate<"slt", SLTI>;
def : WithImmediate<"sltu", SLTIU>;
def : WithImmediate<"sll", SLLI, ShiftAmount>;
def : WithImmediate<"srl", SRLI, ShiftAmount>;
def : WithImmediate<"sra", SRAI, ShiftAmount>;

def : InstAlias<"beqz $rs, $label", (BEQ ScalarIn:$rs, X0, BranchTarget:$label)>;
def : InstAlias<"bnez $rs, $label", (BNE ScalarIn:$rs, X0, BranchTarget:$label)>;
def : InstAlias<"bltz $rs, $label", (BLT ScalarIn:$rs, X0, BranchTarget:$label)>;
def : InstAlias<"bgez $rs, $label", (BGE ScalarIn:$rs, X0, BranchTarget:$label)>;
def : InstAlias<"bgtz $rs, $label", (BLT X0, ScalarIn:$rs, BranchTarget:$label)>;
def : InstAlias<"blez $rs, $label", (BGE X0, ScalarIn:$rs, BranchTarget:$label)>;

class Swapped<string mnemonic, Instruction real>
    : InstAlias<mnemonic # " $rs1, $rs2, $label",
                (real ScalarIn:$rs2, ScalarIn:$rs1, BranchTarget:$label)>;
def : Swapped<"bgt", BLT>;
def : Swapped<"ble", BGE>;
def : Swapped<"bgtu", BLTU>;
def : Swapped<"bleu", BGEU>;

def : InstAlias<"j $label",   (JAL X0, JumpTarget:$label)>;
def : InstAlias<"jal $label", (JAL X1, JumpTarget:$label)>;
def : InstAlias<"ret",        (JALR X0, X1, 0)>;

multiclass JumpThroughRegister<string start, dag link> {
  def : InstAlias<start # " $rs", !con(link, (JALR ScalarIn:$rs, 0))>;
  def : InstAlias<start # " (${rs})", !con(link, (JALR ScalarIn:$rs, 0))>;
  def : InstAlias<start # " $rs, $offset", !con(link, (JALR ScalarIn:$rs, Signed12:$offset))>;
}
defm : JumpThroughRegister<"jr", (JALR X0)>;
defm : JumpThroughRegister<"jalr", (JALR X1)>;
defm : JumpThroughRegister<"jalr $rd,", (JALR ScalarOut:$rd)>;
def : InstAlias<"jr ${offset}(${rs})",   (JALR X0, ScalarIn:$rs, Signed12:$offset)>;
def : InstAlias<"jalr ${offset}(${rs})", (JALR X1, ScalarIn:$rs, Signed12:$offset)>;

def : InstAlias<"fence", (FENCE 15, 15)>;
def : InstAlias<"scall", (ECALL)>;
def : InstAlias<"sbreak", (EBREAK)>;
def : InstAlias<"csrr $rd, $counter", (CSRRS ScalarOut:$rd, X0, Counter:$counter)>;
foreach i = !range(Counter.Names) in
def : InstAlias<!strconcat("rd", Counter.Names[i], " $rd"),
                (CSRRS ScalarOut:$rd, X0, Counter.NameValues[i])>;

def : InstAlias<"tload $md, (${rs})",  (TLOAD_OFFSET DescriptorOut:$md, ScalarIn:$rs, 0)>;
def : InstAlias<"tstore $ms, (${rs})", (TSTORE ScalarIn:$rs, DescriptorIn:$ms, 0)>;
def : InstAlias<"ttranspose $md, $ms", (TTRANSPOSE DescriptorOut:$md, DescriptorIn:$ms, 0, 1)>;

//===- Sequences, which assembler/mc/instruction_writer.cpp writes out ---------------------------//

class Sequence<string syntax, dag operands> : Instruction {
  let Namespace = "Lacuna";
  let AsmString = syntax;
  let OutOperandList = (outs);
  let InOperandList = operands;
  let isPseudo = true;
  let isCodeGenOnly = false;
  let hasSideEffects = true;
  let mayLoad = false;
  let mayStore = false;
}

// Any expression.
def Value : Operand<i32>;

def HALT         : Sequence<"halt", (ins)>;
def LOAD_INTEGER : Sequence<"li $rd, $value", (ins ScalarOut:$rd, Value:$value)>;
def LOAD_FLOAT   : Sequence<"li.f $rd, $value", (ins ScalarOut:$rd, Value:$value)>;
def LOAD_ADDRESS : Sequence<"la $rd, $symbol", (ins ScalarOut:$rd, Value:$symbol)>;
def SEXT_B       : Sequence<"sext.b $rd, $rs", (ins ScalarOut:$rd, ScalarIn:$rs)>;
def SEXT_H       : Sequence<"sext.h $rd, $rs", (ins ScalarOut:$rd, ScalarIn:$rs)>;
def ZEXT_H       : Sequence<"zext.h $rd, $rs", (ins ScalarOut:$rd, ScalarIn:$rs)>;
def CALL         : Sequence<"call $rd, $symbol", (ins ScalarOut:$rd, Value:$symbol)>;
def FAR_JUMP     : Sequence<"jump $symbol, $rt", (ins ScalarOut:$rt, Value:$symbol)>;

def : InstAlias<"lla $rd, $symbol", (LOAD_ADDRESS ScalarOut:$rd, Value:$symbol)>;
def : InstAlias<"call $symbol", (CALL X1, Value:$symbol)>;
def : InstAlias<"tail $symbol", (FAR_JUMP X6, Value:$symbol)>;

foreach load = [LB, LH, LW, LBU, LHU] in {
  def : InstAlias<load.Mnemonic # " $rd, (${rs1})", (load ScalarOut:$rd, ScalarIn:$rs1, 0)>;
  def load # _SYMBOL : Sequence<load.Mnemonic # " $rd, $symbol", (ins ScalarOut:$rd, Value:$symbol)>;
}
foreach store = [SB, SH, SW] in {
  def : InstAlias<store.Mnemonic # " $rs2, (${rs1})", (store ScalarIn:$rs1, ScalarIn:$rs2, 0)>;
  def store # _SYMBOL : Sequence<store.Mnemonic # " $rs2, $symbol, $rt",
                                 (ins ScalarIn:$rs2, Value:$symbol, ScalarOut:$rt)>;
}
