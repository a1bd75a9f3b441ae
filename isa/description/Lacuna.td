// The one description of Lacuna's instruction set. The assembler's matcher and encoder, the decoder
// and printer, the simulator's dispatch, the reference page and the C header are generated from it.

include "llvm/Target/Target.td"

include "Registers.td"
include "Operands.td"
include "Formats.td"

include "Scalar.td"
include "Descriptor.td"
include "Count.td"
include "Codec.td"
include "Mac.td"
include "Vector.td"

include "Aliases.td"

def LacunaInstrInfo : InstrInfo;

def LacunaAsmParser : AsmParser {
  let AsmParserClassName = "StatementParser";
  let ShouldEmitMatchRegisterAltName = true;
}

def Lacuna : Target {
  let InstructionSet = LacunaInstrInfo;
  let AssemblyParsers = [LacunaAsmParser];
}
