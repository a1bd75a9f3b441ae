// The vector unit. Sources broadcast to the destination's shape as in NumPy.

class Unary<bits<7> funct7, string mnemonic, string operation, string summary>
    : Op3<4, funct7, mnemonic, (ins TensorOut:$md, TensorInPlace:$ms),
          "unary(UnaryOperation::"#operation#")", summary>;

// Either source may be a scalar register.
multiclass Binary<bits<5> number, string mnemonic, string operation, string summary> {
  defvar semantics = "binary(BinaryOperation::"#operation#")";
  def ""  : Op3<5, {0b00, number}, mnemonic,
                (ins TensorOut:$md, TensorInPlace:$ma, TensorInPlace:$mb), semantics, summary>;
  def _MR : Op3<5, {0b01, number}, mnemonic,
                (ins TensorOut:$md, TensorInPlace:$ma, ScalarIn:$rb), semantics, summary>;
  def _RM : Op3<5, {0b10, number}, mnemonic,
                (ins TensorOut:$md, ScalarIn:$ra, TensorInPlace:$mb), semantics, summary>;
}

class Select<bits<2> funct2, dag choices>
    : Op4<4, funct2, "vsel", !con((ins TensorOut:$md, TensorInPlace:$mc), choices), "select",
          "a where mc is not 0, else b">;

// The scale is an f32: one in a register, or a tensor of them, for instance one for each channel.
multiclass Scaled<bits<2> number, string mnemonic, string operation, string summary> {
  defvar semantics = "rescale(Rescaling::"#operation#")";
  def ""  : Op3<4, {0b01000, number}, mnemonic,
                (ins TensorOut:$md, TensorInPlace:$ms, TensorIn:$mscale), semantics, summary>;
  def _MR : Op3<4, {0b01001, number}, mnemonic,
                (ins TensorOut:$md, TensorInPlace:$ms, ScalarIn:$rscale), semantics, summary>;
}

class Reduce<bits<7> funct7, string mnemonic, string operation, string summary>
    : Op3<4, funct7, mnemonic, (ins TensorOut:$md, TensorIn:$ms, Axis:$axis),
          "reduce(Reduction::"#operation#")", summary>;

class Pool<bits<7> funct7, string mnemonic, string operation, string summary>
    : Op3<4, funct7, mnemonic, (ins TensorOut:$md, TensorIn:$ms),
          "pool(Pooling::"#operation#")", summary>;

let Unit = VectorUnit in {

let Group = "Vector: elementwise" in {
def VFILL : Op3<4, 0x10, "vfill", (ins TensorOut:$md, ScalarIn:$rs), "fill",
                "sets every element to rs">;

def VCVT     : Unary<0, "vcvt", "convert", "converts to the type of md">;
def VABS     : Unary<1, "vabs", "absolute", "the absolute value">;
def VNEG     : Unary<2, "vneg", "negate", "the negative">;
def VEXP     : Unary<3, "vexp", "exp", "e to the power of each element">;
def VLOG     : Unary<4, "vlog", "log", "the natural logarithm">;
def VSQRT    : Unary<5, "vsqrt", "sqrt", "the square root">;
def VRSQRT   : Unary<6, "vrsqrt", "rsqrt", "1 over the square root">;
def VTANH    : Unary<7, "vtanh", "tanh", "the hyperbolic tangent">;
def VSIGMOID : Unary<8, "vsigmoid", "sigmoid", "1 / (1 + exp(-x))">;
def VERF     : Unary<9, "verf", "erf", "the error function">;
def VROUND   : Unary<10, "vround", "round", "the nearest whole number, with ties to even">;
def VFLOOR   : Unary<11, "vfloor", "floor", "the whole number at or below each element">;
def VCEIL    : Unary<12, "vceil", "ceiling", "the whole number at or above each element">;

defm VADD : Binary<0,  "vadd", "add", "a + b">;
defm VSUB : Binary<1,  "vsub", "subtract", "a - b">;
defm VMUL : Binary<2,  "vmul", "multiply", "a * b">;
defm VDIV : Binary<3,  "vdiv", "divide", "a / b">;
defm VMIN : Binary<4,  "vmin", "minimum", "the lesser of a and b">;
defm VMAX : Binary<5,  "vmax", "maximum", "the greater of a and b">;
defm VSLL : Binary<6,  "vsll", "shift_left", "a shifted left by b">;
defm VSRL : Binary<7,  "vsrl", "shift_right", "a shifted right by b, filling with 0">;
defm VSRA : Binary<8,  "vsra", "shift_right_signed", "a shifted right by b, keeping its sign">;
defm VAND : Binary<9,  "vand", "bitwise_and", "a and b, bit by bit">;
defm VOR  : Binary<10, "vor",  "bitwise_or", "a or b, bit by bit">;
defm VXOR : Binary<11, "vxor", "bitwise_xor", "a xor b, bit by bit">;
defm VEQ  : Binary<12, "veq", "equal", "1 where a = b, else 0">;
defm VNE  : Binary<13, "vne", "not_equal", "1 where they differ">;
defm VLT  : Binary<14, "vlt", "less", "1 where a < b">;
defm VLE  : Binary<15, "vle", "less_or_equal", "1 where a <= b">;
defm VGT  : Binary<16, "vgt", "greater", "1 where a > b">;
defm VGE  : Binary<17, "vge", "greater_or_equal", "1 where a >= b">;

def VSEL    : Select<0, (ins TensorInPlace:$ma, TensorInPlace:$mb)>;
def VSEL_MR : Select<1, (ins TensorInPlace:$ma, ScalarIn:$rb)>;
def VSEL_RM : Select<2, (ins ScalarIn:$ra, TensorInPlace:$mb)>;
def VSEL_RR : Select<3, (ins ScalarIn:$ra, ScalarIn:$rb)>;
}

let Group = "Vector: quantisation" in {
defm VQUANT   : Scaled<0, "vquant", "quantise", "round(x / scale) + the zero of md, saturated">;
defm VDEQUANT : Scaled<1, "vdequant", "dequantise", "(x - the zero of ms) * scale">;
defm VREQUANT : Scaled<2, "vrequant", "requantise",
                       "round((x - the zero of ms) * scale) + the zero of md, saturated">;
defm VREQUANT_RELU : Scaled<3, "vrequant.relu", "requantise_relu",
                            "the same, and no less than the zero of md">;
}

let Group = "Vector: look-up, reduction and pooling" in {
def VLUT : Op3<4, 0x11, "vlut", (ins TensorOut:$md, TensorInPlace:$ms, TensorIn:$mtable), "look_up",
               "mtable[x] for each element; an `i8` or `i16` indexes by its unsigned bits">;
def VGATHER : Op3<4, 0x12, "vgather", (ins TensorOut:$md, TensorIn:$ms, TensorIn:$mindex), "gather",
                  "the rows of ms, along its first axis, that mindex lists; -1 is the last">;

def VSUM    : Reduce<0x30, "vsum", "sum", "the sum along an axis, which md drops or keeps as 1">;
def VRMAX   : Reduce<0x31, "vrmax", "maximum", "the greatest element along an axis">;
def VRMIN   : Reduce<0x32, "vrmin", "minimum", "the least">;
def VARGMAX : Reduce<0x33, "vargmax", "position_of_maximum", "the first position of the greatest">;
def VCUMSUM : Op3<4, 0x34, "vcumsum", (ins TensorOut:$md, TensorInPlace:$ms, Axis:$axis),
                  "running_sum", "the running sum along an axis">;

def VMAXPOOL : Pool<0x38, "vmaxpool", "maximum",
                    "the greatest in each window over [H, W, C] or [B, H, W, C], ignoring padding">;
def VAVGPOOL : Pool<0x39, "vavgpool", "average", "the mean of each window, ignoring padding">;
def VAVGPOOL_PAD : Pool<0x3A, "vavgpool.pad", "average_with_padding",
                        "the mean of each window, counting padding as zeros">;
}

}
