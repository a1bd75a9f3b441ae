// An operand kind says how the operand is written, which values are legal, and how the simulator
// hands it to the instruction's semantics.

// `kind` names a member of OperandKind (isa/instruction.h).
class LacunaOperand<string kind> {
  string Kind = kind;
}

class ScalarRegister<string kind> : RegisterOperand<ScalarRegisters>, LacunaOperand<kind>;
class TensorRegister<string kind> : RegisterOperand<TensorRegisters>, LacunaOperand<kind>;

def ScalarIn      : ScalarRegister<"scalar_in">;
def ScalarOut     : ScalarRegister<"scalar_out">;

// The descriptor alone: the elements are not touched.
def DescriptorIn  : TensorRegister<"descriptor_in">;
def DescriptorOut : TensorRegister<"descriptor_out">;

// The elements that the register describes.
def TensorIn      : TensorRegister<"tensor_in">;
def TensorOut     : TensorRegister<"tensor_out">;
// A source that may also be the very view that the instruction writes.
def TensorInPlace : TensorRegister<"tensor_in_place">;

class Immediate<int min, int max, string kind = "immediate"> : Operand<i32>, LacunaOperand<kind> {
  int Min = min;
  int Max = max;
  // Words that stand for values, in the same order as NameValues.
  list<string> Names = [];
  list<int> NameValues = !range(Names);
}

def Signed12    : Immediate<-2048, 2047>;
def Upper20     : Immediate<0, 1048575>;
def ShiftAmount : Immediate<0, 31>;
def Axis        : Immediate<0, 3>;

def BranchTarget     : Immediate<-4096, 4094, "pc_relative">;
def JumpTarget       : Immediate<-1048576, 1048574, "pc_relative">;
def DescriptorTarget : Immediate<-1048576, 1048574, "pc_relative">;
def StringTarget     : Immediate<-1048576, 1048574, "pc_relative">;

def Counter : Immediate<0, 4095> {
  let Names = ["cycle", "time", "instret", "cycleh", "timeh", "instreth"];
  let NameValues = [0xC00, 0xC01, 0xC02, 0xC80, 0xC81, 0xC82];
}

def FenceSet : Immediate<0, 15> {
  let Names = ["0", "w", "r", "rw", "o", "ow", "or", "orw",
               "i", "iw", "ir", "irw", "io", "iow", "ior", "iorw"];
}

// In the order of WindowField (isa/descriptor.h).
def WindowField : Immediate<0, 9> {
  let Names = ["height", "width", "stride_y", "stride_x", "dilation_y", "dilation_x",
               "pad_top", "pad_left", "pad_bottom", "pad_right"];
}
