#include "assembler/mc/object_assembler.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCAsmInfoELF.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmLexer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCSymbolELF.h>

#include "assembler/conventions.h"
#include "assembler/mc/backend.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/statement_parser.h"
#include "assembler/mc/target.h"
#include "isa/abi.h"

namespace lacuna::mc {
namespace {

constexpr unsigned dwarf_version = 5;

struct Syntax final : llvm::MCAsmInfoELF {
  explicit Syntax(const llvm::MCRegisterInfo& registers) {
    CodePointerSize = CalleeSaveStackSlotSize = 4;
    CommentString = "#";
    AlignmentIsInBytes = false;
    SupportsDebugInformation = true;
    ExceptionsType = llvm::ExceptionHandling::DwarfCFI;
    addInitialFrameState(
        llvm::MCCFIInstruction::cfiDefCfa(nullptr, registers.getDwarfRegNum(Lacuna::X2, true), 0));
  }
};

/// The parts of LLVM's MC layer, set up for one source text.
struct Machinery {
  Machinery(const Job& job, llvm::StringRef source, llvm::raw_pwrite_stream& object) {
    source.consume_front(byte_order_mark);
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(source, job.source_name), {});
    context.setDwarfVersion(dwarf_version);
    file_info.initMCObjectFileInfo(context, /*PIC=*/false);
    context.setObjectFileInfo(&file_info);

    auto owned_encoder = std::make_unique<LacunaMCCodeEmitter>(context);
    encoder = owned_encoder.get();
    std::unique_ptr<llvm::MCAsmBackend> backend = make_backend(*encoder, job.whole_program);
    std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(object);
    streamer = std::make_unique<Streamer>(context, std::move(backend), std::move(writer),
                                          std::move(owned_encoder));
    streamer->setUseAssemblerInfoForParsing(true);
    streamer->initSections(/*NoExecStack=*/false, subtarget);
    parser.reset(llvm::createMCAsmParser(sources, context, *streamer, syntax));
    parser->addAliasForDirective(".half", ".2byte");
    parser->addAliasForDirective(".hword", ".2byte");
    parser->addAliasForDirective(".word", ".4byte");
    parser->addAliasForDirective(".dword", ".8byte");
  }

  const llvm::Triple triple{"riscv32-unknown-elf"};
  const std::unique_ptr<llvm::MCRegisterInfo> registers = make_register_info();
  const Syntax syntax{*registers};
  const llvm::MCSubtargetInfo subtarget{triple,  "",      "",      "",      {},      {},
                                        nullptr, nullptr, nullptr, nullptr, nullptr, nullptr};
  const llvm::MCInstrInfo instructions{};
  const llvm::MCTargetOptions options;
  llvm::SourceMgr sources;
  llvm::MCContext context{triple, &syntax, registers.get(), &subtarget, &sources, &options};
  llvm::MCObjectFileInfo file_info;
  const LacunaMCCodeEmitter* encoder;
  std::unique_ptr<Streamer> streamer;
  std::unique_ptr<llvm::MCAsmParser> parser;
};

}  // namespace

/// One reading of the source, from its first line to its last.
class ObjectAssembler::Pass {
 public:
  Pass(const Job& job, std::string_view source, const Bindings& bindings,
       llvm::raw_pwrite_stream& object)
      : job_(job),
        llvm_(job, source, object),
        definitions_(streamer_, bindings, job.options.inputs) {
    llvm_.context.setDiagnosticHandler(
        [this](const llvm::SMDiagnostic& diagnostic, bool, const llvm::SourceMgr&, auto&) {
          reporter_.add(diagnostic.getKind(), diagnostic.getLoc(), diagnostic.getMessage());
        });
    streamer_.on_line_end = [this] { expansions_.at_line_end(); };
    streamer_.on_assignment = [this](const llvm::MCSymbol& symbol) { check_assignment(symbol); };
    parser_.setTargetParser(statements_);
  }

  void parse() { parser_.Run(/*NoInitialTextSection=*/true, /*NoFinalize=*/true); }

  /// Also after errors, to report those that only the layout shows.
  void finish() {
    if (reporter_.stopped()) return;
    is_finishing_ = true;
    tensors_.finish();
    export_entry();
    streamer_.check_sizes();
    streamer_.switchSection(streamer_.sections.version);
    llvm_.context.clearDwarfLocSeen();
    streamer_.emitInt32(abi::isa_version);
    lines_.finish();
    streamer_.finish();
    writer_.check_alignment();
    if (job_.whole_program && !reporter_.failed()) check_entry();
  }

  /// For what ends the pass. Without a location, it is put at the statement being read.
  void add_error(const std::string& message, llvm::SMLoc location = {}) {
    if (!location.isValid() && !is_finishing_) location = streamer_.getStartTokLoc();
    reporter_.add(llvm::SourceMgr::DK_Error, location, message);
  }

  const Bindings& late_bindings() const { return definitions_.late_bindings(); }

  Report report() const {
    Report report{reporter_.failed(),       tensors_.names,   tensors_.deferred_inputs,
                  tensors_.measured_inputs, reporter_.text(), tensors_.has_open_shape};
    report.deferred_initialisers = tensors_.deferred_initialisers;
    for (const auto& [name, value] : job_.options.definitions) {
      if (map_.mentions(name)) report.used_definitions.push_back(name);
    }
    return report;
  }

 private:
  void check_assignment(const llvm::MCSymbol& symbol) {
    const auto defined = job_.options.definitions.find(symbol.getName().str());
    int64_t value = 0;
    if (defined == job_.options.definitions.end() ||
        (symbol.getVariableValue(false)->evaluateAsAbsolute(value) && value == defined->second)) {
      return;
    }
    llvm_.context.reportWarning(
        streamer_.getStartTokLoc(),
        fmt::format("this replaces the value of -D {}; .default gives way to it", defined->first));
  }

  /// The linker sees only global symbols, and a one-file program should not need `.globl`.
  void export_entry() {
    auto* entry = llvm::cast_or_null<llvm::MCSymbolELF>(llvm_.context.lookupSymbol(entry_symbol));
    if (entry != nullptr && entry->isDefined() && !entry->isBindingSet()) {
      entry->setBinding(llvm::ELF::STB_GLOBAL);
    }
  }

  void check_entry() {
    const auto find = [&](std::string_view name) {
      return llvm::cast_or_null<llvm::MCSymbolELF>(llvm_.context.lookupSymbol(name));
    };
    const llvm::MCSymbolELF* entry = find(entry_symbol);
    const llvm::MCSymbolELF* main = find(main_symbol);
    if (entry != nullptr && has_value(*entry)) return;
    if (main != nullptr && main->getBinding() != llvm::ELF::STB_LOCAL) return;
    const bool passes_over_main = main != nullptr && !main->isVariable() && main->isInSection() &&
                                  streamer_.getAssembler().getSymbolOffset(*main) != 0;
    if (entry == nullptr && !passes_over_main) return;
    llvm_.context.reportWarning(
        {},
        fmt::format("there is no label `_start`, so the program starts at its first instruction{}",
                    passes_over_main ? "; `.globl main` would start it at main" : ""));
  }

  void stop_parser() { parser_.getLexer().UnLex(llvm::AsmToken(llvm::AsmToken::Eof, "")); }

  const Job& job_;
  Machinery llvm_;
  llvm::MCAsmParser& parser_ = *llvm_.parser;
  Streamer& streamer_ = *llvm_.streamer;
  SourceMap map_{llvm_.sources};
  Reporter reporter_{llvm_.sources, map_, job_.compiled, [this] { stop_parser(); }};
  Definitions definitions_;
  Expressions expressions_{parser_, definitions_, map_};
  Expansions expansions_{parser_, expressions_, map_, job_.options.include_folders};
  LineTable lines_{streamer_, map_};
  OperandParser operands_{parser_, expressions_, streamer_};
  InstructionWriter writer_{streamer_, *llvm_.encoder, lines_};
  TensorDirective tensors_{parser_,      streamer_,   definitions_,
                           expressions_, expansions_, job_.options};
  Directives directives_{parser_, streamer_, definitions_, expressions_, expansions_,
                         lines_,  operands_, writer_,      tensors_};
  LacunaStatementParser statements_{llvm_.options,
                                    llvm_.subtarget,
                                    llvm_.instructions,
                                    {expressions_, operands_, writer_, directives_, reporter_}};
  bool is_finishing_ = false;
};

ObjectAssembler::ObjectAssembler(const Job& job, std::string_view source)
    : job_(job), source_(source) {}

ObjectAssembler::~ObjectAssembler() = default;

void ObjectAssembler::run(llvm::raw_pwrite_stream& object) {
  // LLVM would end the process. Unwinding through it leaks a little, and keeps the report.
  const llvm::ScopedFatalErrorHandler fatal(
      [](void*, const char* reason, bool) { throw SourceError({}, reason); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });

  Bindings bindings;
  for (const auto& [name, value] : job_.options.definitions) bindings[name] = {value, "-D"};
  try {
    do {
      pass_ = nullptr;
      pass_ = std::make_unique<Pass>(job_, source_, bindings, object);
      pass_->parse();
      bindings.insert(pass_->late_bindings().begin(), pass_->late_bindings().end());
    } while (!pass_->late_bindings().empty());
    pass_->finish();
  } catch (const SourceError& error) {
    pass_->add_error(error.what(), error.location);
  } catch (const std::bad_alloc&) {
    if (pass_ == nullptr) throw;
    pass_->add_error("there is not enough memory to assemble this");
  }
  llvm::remove_bad_alloc_error_handler();
}

void ObjectAssembler::report_crash(std::string_view cause) {
  pass_->add_error(fmt::format("the assembler cannot compute this ({})", cause));
}

Report ObjectAssembler::report() const { return pass_->report(); }

}  // namespace lacuna::mc
