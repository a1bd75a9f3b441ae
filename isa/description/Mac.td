// The MAC array.

let Unit = MacUnit, Group = "Sparse multiply-accumulate" in {
def SPMAC : Op3<3, 0, "spmac", (ins TensorOut:$my, TensorIn:$mx, TensorIn:$mw), "spmac",
                "x times the transpose of w, or the convolution of x with w">;
def SPMAC_BIAS : Op4<3, 1, "spmac",
                     (ins TensorOut:$my, TensorIn:$mx, TensorIn:$mw, TensorInPlace:$mb), "spmac",
                     "the same, added to the bias mb, which may be my itself">;
}
