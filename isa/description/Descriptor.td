// Instructions that load, edit and read descriptors, and those that mark regions. The control core
// executes them, and they move no data. An axis is always the last operand.

class Edit<bits<7> funct7, string mnemonic, dag operands, string semantics, string summary>
    : Op3<0, funct7, mnemonic, !con((ins DescriptorOut:$md, DescriptorIn:$ms), operands),
          semantics, summary>;

class Edit4<bits<3> funct3, bits<2> funct2, string mnemonic, dag operands, string semantics,
            string summary>
    : Op4<funct3, funct2, mnemonic, !con((ins DescriptorOut:$md, DescriptorIn:$ms), operands),
          semantics, summary>;

class Query<bits<7> funct7, string mnemonic, dag operands, string semantics, string summary>
    : Op3<0, funct7, mnemonic, !con((ins ScalarOut:$rd, DescriptorIn:$ms), operands),
          semantics, summary>;

let Unit = CoreUnit in {

let Group = "Descriptors" in {
let Cost = LoadCost in {
def TLOAD : JFormat<Custom3, "tload", (ins DescriptorOut:$md, DescriptorTarget:$tensor),
                    "load_descriptor(core)", "makes md describe a tensor that `.tensor` declared">;
def TLOAD_OFFSET : IFormat<6, Custom0, "tload",
                           (ins DescriptorOut:$md, ScalarIn:$rs, Signed12:$offset),
                           "$op0, ${op2}(${op1})", "load_descriptor(core)",
                           "loads any descriptor from memory">;
}
let Cost = StoreCost in
def TSTORE : SFormat<7, Custom0, "tstore", (ins ScalarIn:$rs, DescriptorIn:$ms, Signed12:$offset),
                     "store_descriptor(core)", "stores the descriptor in ms to memory">;

def TDIM    : Query<0x20, "tdim", (ins Axis:$axis), "axis_length(core)", "the length of an axis">;
def TSTRIDE : Query<0x21, "tstride", (ins Axis:$axis), "axis_stride", "its stride, in elements">;
def TRANK   : Query<0x22, "trank", (ins), "rank_of", "the number of axes">;
def TADDR   : Query<0x23, "taddr", (ins), "address_of", "the address of the first element or image">;
def TZERO   : Query<0x24, "tzero", (ins), "zero_of", "the zero point">;
def TTILES  : Query<0x25, "ttiles", (ins), "tile_count", "the number of tiles; 1 without `tile=`">;
def TBYTES  : Query<0x26, "tbytes", (ins), "used_bytes(core)",
                    "the bytes that the images of a packed tensor, or a dense one's elements, use">;
}

let Group = "Views" in {
def TMOV   : Edit<0x00, "tmov", (ins), "same_view", "copies the descriptor">;
def TSLICE : Op5<0, "tslice", (ins DescriptorOut:$md, DescriptorIn:$ms, ScalarIn:$rstart,
                                   ScalarIn:$rlength, Axis:$axis),
                 "slice", "keeps rlength positions of the axis, from rstart">;
def TINDEX : Edit4<1, 0, "tindex", (ins ScalarIn:$rs, Axis:$axis), "index",
                   "keeps position rs of the axis, and drops the axis">;
def TTRANSPOSE : Edit4<1, 1, "ttranspose", (ins Axis:$axis1, Axis:$axis2), "transpose",
                       "swaps two axes">;
def TRESHAPE : Edit<0x01, "treshape", (ins DescriptorIn:$mshape), "reshape",
                    "the same elements, in row-major order, with the shape of mshape">;
def TSPLIT : Edit4<1, 2, "tsplit", (ins ScalarIn:$rs, Axis:$axis), "split_axis",
                   "turns an axis of length n into two, of lengths n / rs and rs">;
def TMERGE : Edit<0x02, "tmerge", (ins Axis:$axis), "merge_axes", "joins an axis and the next">;
def TFLAT  : Edit<0x03, "tflat", (ins), "flatten", "the same elements as a vector">;
def TTILE  : Edit<0x04, "ttile", (ins ScalarIn:$rs), "tile", "image rs of a tensor with `tile=`">;

def TSETADDR : Edit<0x05, "tsetaddr", (ins ScalarIn:$rs), "with_address", "sets the address">;
def TSETZERO : Edit<0x06, "tsetzero", (ins ScalarIn:$rs), "with_zero", "sets the zero point">;
def TSETDIM  : Edit4<1, 3, "tsetdim", (ins ScalarIn:$rs, Axis:$axis), "with_length",
                     "sets the length of an axis, keeping every stride">;
def TSETSTRIDE : Edit4<2, 0, "tsetstride", (ins ScalarIn:$rs, Axis:$axis), "with_stride",
                       "sets the stride of an axis, in elements; it may be 0 or negative">;
def TSETWIN : Edit4<2, 1, "tsetwin", (ins ScalarIn:$rs, WindowField:$part), "with_window",
                    "sets one field of the window">;
}

let Group = "Regions" in {
def REGION_BEGIN : LacunaInstruction<"region.begin", (ins StringTarget:$name), "$op0",
                                     "begin_region(core)", "opens a region of the profile, named in quotes"> {
  bits<21> op0;
  bits<7> opcode = Custom1;
  let Inst = {op0{20}, op0{10-1}, op0{11}, op0{19-12}, 0b00000, opcode};
}
def REGION_BEGIN_REGISTER : Op3<0, 0x40, "region.begin", (ins ScalarIn:$rs), "begin_region(core)",
                                "the same, named by the C string that rs points at">;
def REGION_END : FixedWord<0x8200000B, "region.end", "end_region(core)", "closes the innermost region">;
}

}
