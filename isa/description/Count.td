// The count unit. Each condition has a form on registers and a form on memory.

class CountInRegister<bits<7> funct7, string name, dag condition, string summary>
    : Op3<1, funct7, "count."#name, !con((ins ScalarOut:$rd, TensorIn:$ms), condition),
          "count_total(Condition::"#name#")", "counts the elements that "#summary>;

class CountInMemory<bits<7> funct7, string name, dag condition>
    : Op3<1, !or(funct7, 0x10), "count."#name, !con((ins TensorOut:$md, TensorIn:$ms), condition),
          "count_into(Condition::"#name#")", "the same into md, in total or row by row">;

multiclass Count<bits<7> funct7, string name, string summary> {
  def "" : CountInRegister<funct7, name, (ins ScalarIn:$rs), summary>;
  def _MEMORY : CountInMemory<funct7, name, (ins TensorIn:$mc)>;
}

let Unit = CountUnit, Group = "Count" in {
defm COUNT_EQ  : Count<0, "eq",  "equal rs">;
defm COUNT_NE  : Count<1, "ne",  "differ from rs">;
defm COUNT_LT  : Count<2, "lt",  "are less than rs">;
defm COUNT_LE  : Count<3, "le",  "are at most rs">;
defm COUNT_GT  : Count<4, "gt",  "are greater than rs">;
defm COUNT_GE  : Count<5, "ge",  "are at least rs">;
defm COUNT_DIV : Count<6, "div", "are multiples of rs">;

def COUNT_RANGE : Op4<3, 0, "count.range",
                      (ins ScalarOut:$rd, TensorIn:$ms, ScalarIn:$rlo, ScalarIn:$rhi),
                      "count_total(Condition::range)",
                      "counts the elements from rlo to rhi, both included">;
def COUNT_RANGE_MEMORY : CountInMemory<7, "range", (ins TensorIn:$mc)>;

def COUNT_NZ : CountInRegister<8, "nz", (ins), "are not the tensor's zero">;
def COUNT_NZ_MEMORY : CountInMemory<8, "nz", (ins)>;

def COUNT_MATCH : CountInRegister<9, "match", (ins TensorIn:$mp),
                                  "equal mp, in consecutive groups of its length">;
def COUNT_MATCH_MEMORY : CountInMemory<9, "match", (ins TensorIn:$mp)>;
}
