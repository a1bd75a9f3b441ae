// Instructions that move tensors and change their format.

class Transfer<bits<7> funct7, string mnemonic, string summary>
    : Op3<2, funct7, mnemonic, (ins TensorOut:$md, TensorIn:$ms), mnemonic, summary>;

let Group = "Moving and packing" in {
let Unit = DmaUnit in
def COPY_TENSOR : Transfer<0, "copy", "copies a view or an image; expands an image into a dense md">;

let Unit = CodecUnit in {
def RLE_ENC  : Transfer<1, "rle_enc", "compresses dense ms into the `rle` tensor md">;
def RLE_DEC  : Transfer<2, "rle_dec", "expands the `rle` tensor ms into dense md">;
def CSC_LOAD : Transfer<3, "csc_load",
                        "loads ms into the `csc` tensor md, compressed if it is sparse enough">;
def NM_PACK  : Transfer<4, "nm_pack", "prunes dense ms to the `nm` pattern of md">;
}
}
