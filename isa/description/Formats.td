// Instruction formats: where the operands lie in the word, and who executes it.

// `name` is a member of Unit (isa/instruction.h).
class ExecutionUnit<string name> {
  string Name = name;
}
def CoreUnit   : ExecutionUnit<"core">;
// The load engine if the destination is in the scratchpad, else the store engine.
def DmaUnit    : ExecutionUnit<"load">;
def CodecUnit  : ExecutionUnit<"codec">;
def CountUnit  : ExecutionUnit<"count">;
def MacUnit    : ExecutionUnit<"mac">;
def VectorUnit : ExecutionUnit<"vector">;

// The fixed cost that the control core pays; `name` is a member of CoreCost (isa/instruction.h).
class CoreCost<string name> {
  string Name = name;
}
def SimpleCost   : CoreCost<"simple">;
def LoadCost     : CoreCost<"load">;
def StoreCost    : CoreCost<"store">;
def MultiplyCost : CoreCost<"multiply">;
def DivideCost   : CoreCost<"divide">;

// `signature` lists the operands under the names that the manual uses. In `syntax` and in the
// encoding they go by position, as op0, op1 and so on.
class LacunaInstruction<string mnemonic, dag signature, string syntax, string semantics,
                        string summary> : Instruction {
  field bits<32> Inst;
  field bits<32> SoftFail = 0;

  string Mnemonic = mnemonic;
  dag Signature = signature;
  // The C++ function that executes it. In "f(constant)", the constant precedes the operands.
  string Semantics = semantics;
  string Summary = summary;
  // The heading that the reference page lists it under.
  string Group = ?;
  ExecutionUnit Unit = ?;
  CoreCost Cost = SimpleCost;
  // The interpreter's template for a scalar instruction; empty for those that it hands back.
  string Form = "";

  defvar positions = !range(!size(signature));
  let Namespace = "Lacuna";
  let Size = 4;
  let OutOperandList = (outs);
  let InOperandList = !dag(ins, !foreach(i, positions, !getdagarg<DAGOperand>(signature, i)),
                           !foreach(i, positions, "op"#i));
  let AsmString = mnemonic # !if(!empty(syntax), "", "\t" # syntax);
  let hasSideEffects = true;
  let mayLoad = false;
  let mayStore = false;
}

defvar Custom0 = 0b0001011;
defvar Custom1 = 0b0101011;
defvar Custom2 = 0b1011011;
defvar Custom3 = 0b1111011;

//===- RISC-V's base formats ---------------------------------------------------------------------//

class RFormat<bits<7> funct7, bits<3> funct3, bits<7> opcode, string mnemonic, dag signature,
              string semantics, string summary>
    : LacunaInstruction<mnemonic, signature, "$op0, $op1, $op2", semantics, summary> {
  bits<5> op0;
  bits<5> op1;
  bits<5> op2;
  let Inst = {funct7, op2, op1, funct3, op0, opcode};
}

class IFormat<bits<3> funct3, bits<7> opcode, string mnemonic, dag signature, string syntax,
              string semantics, string summary>
    : LacunaInstruction<mnemonic, signature, syntax, semantics, summary> {
  bits<5> op0;
  bits<5> op1;
  bits<12> op2;
  let Inst = {op2, op1, funct3, op0, opcode};
}

class SFormat<bits<3> funct3, bits<7> opcode, string mnemonic, dag signature, string semantics,
              string summary>
    : LacunaInstruction<mnemonic, signature, "$op1, ${op2}(${op0})", semantics, summary> {
  bits<5> op0;
  bits<5> op1;
  bits<12> op2;
  let Inst = {op2{11-5}, op1, op0, funct3, op2{4-0}, opcode};
}

class BFormat<bits<3> funct3, bits<7> opcode, string mnemonic, dag signature, string semantics,
              string summary>
    : LacunaInstruction<mnemonic, signature, "$op0, $op1, $op2", semantics, summary> {
  bits<5> op0;
  bits<5> op1;
  bits<13> op2;
  let Inst = {op2{12}, op2{10-5}, op1, op0, funct3, op2{4-1}, op2{11}, opcode};
}

class UFormat<bits<7> opcode, string mnemonic, dag signature, string semantics, string summary>
    : LacunaInstruction<mnemonic, signature, "$op0, $op1", semantics, summary> {
  bits<5> op0;
  bits<20> op1;
  let Inst = {op1, op0, opcode};
}

class JFormat<bits<7> opcode, string mnemonic, dag signature, string semantics, string summary>
    : LacunaInstruction<mnemonic, signature, "$op0, $op1", semantics, summary> {
  bits<5> op0;
  bits<21> op1;
  let Inst = {op1{20}, op1{10-1}, op1{11}, op1{19-12}, op0, opcode};
}

class FixedWord<bits<32> word, string mnemonic, string semantics, string summary>
    : LacunaInstruction<mnemonic, (ins), "", semantics, summary> {
  let Inst = word;
}

//===- The accelerator's formats -----------------------------------------------------------------//

// Operands fill rd, rs1 and rs2 in the order written, and unused fields are zero.
class Positional<string mnemonic, dag signature, string semantics, string summary>
    : LacunaInstruction<mnemonic, signature,
                        !interleave(!foreach(i, !range(!size(signature)), "$op"#i), ", "),
                        semantics, summary> {
  bits<5> op0;
  bits<5> op1;
  bits<5> op2;
  bits<5> unused = 0;
  let Inst{11-7} = op0;
  let Inst{19-15} = !if(!ge(!size(signature), 2), op1, unused);
  let Inst{24-20} = !if(!ge(!size(signature), 3), op2, unused);
}

// Up to three operands: R-type in custom-0.
class Op3<bits<3> funct3, bits<7> funct7, string mnemonic, dag signature, string semantics,
          string summary> : Positional<mnemonic, signature, semantics, summary> {
  let Inst{31-25} = funct7;
  let Inst{14-12} = funct3;
  let Inst{6-0} = Custom0;
}

// Four operands: R4-type in custom-2.
class Op4<bits<3> funct3, bits<2> funct2, string mnemonic, dag signature, string semantics,
          string summary> : Positional<mnemonic, signature, semantics, summary> {
  bits<5> op3;
  let Inst{31-27} = op3;
  let Inst{26-25} = funct2;
  let Inst{14-12} = funct3;
  let Inst{6-0} = Custom2;
}

// Four registers and an axis, which takes the place of funct2.
class Op5<bits<3> funct3, string mnemonic, dag signature, string semantics, string summary>
    : Op4<funct3, 0, mnemonic, signature, semantics, summary> {
  bits<2> op4;
  let Inst{26-25} = op4;
}
