defvar AbiNames = [
  "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
  "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"
];

class LacunaRegister<string name, int number, list<string> otherNames = []>
    : Register<name, otherNames> {
  let Namespace = "Lacuna";
  let HWEncoding = number;
}

foreach i = 0...31 in {
  def X#i : LacunaRegister<AbiNames[i], i, !if(!eq(i, 8), ["x8", "fp"], ["x"#i])>, DwarfRegNum<[i]>;
  def M#i : LacunaRegister<"m"#i, i>;
}

def ScalarRegisters : RegisterClass<"Lacuna", [i32], 32, (sequence "X%u", 0, 31)>;
def TensorRegisters : RegisterClass<"Lacuna", [untyped], 32, (sequence "M%u", 0, 31)> {
  let Size = 32;
}
