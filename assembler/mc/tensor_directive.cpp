#include "assembler/mc/tensor_directive.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCSymbolELF.h>
#include <llvm/MC/MCValue.h>

#include "assembler/conventions.h"
#include "assembler/mc/operand_parser.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/tensor_attributes.h"
#include "assembler/mc/time_limit.h"
#include "isa/abi.h"

namespace lacuna::mc {
namespace {

using llvm::MCConstantExpr;
using llvm::MCExpr;
using llvm::MCSymbol;
using llvm::SMLoc;
using llvm::StringRef;

constexpr uint64_t large_initialiser_bytes = 1 << 20;

/// One directive, from its syntax to its bytes.
class Declaration {
 public:
  Declaration(TensorDirective& directive, const TensorSyntax& syntax)
      : directive_(directive),
        streamer_(directive.streamer),
        context_(streamer_.getContext()),
        expressions_(directive.expressions),
        syntax_(syntax),
        attributes_(syntax.attributes),
        name_(syntax.name),
        data_location_(location_of(syntax.name)) {}

  void carry_out() {
    descriptor_.type = evaluate_type(syntax_.type);
    find_data();
    evaluate_shape();
    evaluate_attributes();
    if (attributes_.at) address_ = expressions_.expression_of(*attributes_.at->value);
    check_placement();
    about_data([&] { load_data(); });
    if (descriptor_.is_packed()) size_images();
    check_size();
    emit_data();
    emit_descriptor();
  }

 private:
  bool is_initialised_by(StringRef function) const {
    return !is_input_ && has_data() && function.equals_insensitive(attributes_.initialiser->key);
  }
  bool holds_data() const { return data_ || raw_bytes_; }
  bool has_data() const { return is_input_ || attributes_.initialiser; }

  /// Puts a fault in the data at the initialiser.
  void about_data(llvm::function_ref<void()> action) const {
    try {
      action();
    } catch (const SourceError&) {
      throw;
    } catch (const Error& error) {
      const StringRef message = error.what();
      const bool names_file = file_.empty() || message.contains(file_);
      fail_at(data_location_, "tensor '{}'{}: {}", name_, names_file ? "" : " from " + origin_,
              message.str());
    }
  }

  void find_data() {
    const auto input = directive_.options.inputs.find(name_);
    is_input_ = input != directive_.options.inputs.end();
    if (!has_data()) return;
    if (is_input_) {
      file_ = input->second;
    } else {
      data_location_ = location_of(attributes_.initialiser->text);
      if (attributes_.initialiser->arguments) return;
      const std::string_view text = *attributes_.initialiser->value;
      if (text.starts_with('[')) {
        HostArray list = evaluate_list(expressions_, text, descriptor_.type);
        if (syntax_.dimensions.empty() && list.shape == Shape{1}) list.shape = {};
        data_shape_ = list.shape;
        data_ = list;
        origin_ = "the list";
        return;
      }
      file_ = directive_.expansions.path_beside(data_location_, expressions_.string_of(text));
    }
    origin_ = fmt::format("'{}'", file_);
    about_data([&] { data_shape_ = read_tensor_shape(file_); });
  }

  /// The last dimension, unless the file has a say in it.
  std::optional<uint64_t> settled_row_length() const {
    if (syntax_.dimensions.empty()) return std::nullopt;
    const std::string_view text = syntax_.dimensions.back();
    const bool is_open = is_symbol_name(text)
                             ? !directive_.definitions.is_settled(text)
                             : find_undefined(*expressions_.expression_of(text)) != nullptr;
    if (is_open) return std::nullopt;
    return evaluate_between(expressions_, text, "a dimension", 0, UINT32_MAX);
  }

  [[noreturn]] void refuse_open(std::string_view dimension) const {
    directive_.has_open_shape = true;
    const bool takes_file = !has_data() && !in_scratchpad();
    fail_at(location_of(dimension),
            "'{0}' has no value here; give {1}-D {0}=..., or write `.default {0}, ...` above",
            dimension, takes_file ? fmt::format("--in {}=FILE or ", name_) : "");
  }

  void evaluate_shape() {
    const std::vector<std::string_view>& dimensions = syntax_.dimensions;
    if (dimensions.size() > max_rank) {
      fail_at(location_of(dimensions[max_rank]), "a tensor has at most {} axes", max_rank);
    }
    std::optional<Shape> given;
    if (data_shape_) {
      given = attributes_.flatten
                  ? flattened_shape(*data_shape_, dimensions.size(), settled_row_length())
                  : shape_with_rank(*data_shape_, dimensions.size());
    }
    if (data_shape_ && !given) {
      fail_at(data_location_, "tensor '{}' has {} {}, but {} has the shape {}", name_,
              dimensions.size(), dimensions.size() == 1 ? "axis" : "axes", origin_,
              to_string(*data_shape_));
    }
    for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
      if (!is_symbol_name(dimensions[axis])) continue;
      check_is_no_register(dimensions[axis]);
      if (given) directive_.definitions.offer(dimensions[axis], {(*given)[axis], origin_});
      const MCSymbol* symbol = context_.lookupSymbol(dimensions[axis]);
      if (symbol == nullptr || !has_value(*symbol)) refuse_open(dimensions[axis]);
    }
    for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
      const std::string_view text = dimensions[axis];
      descriptor_.shape.push_back(
          evaluate_between(expressions_, text, "a dimension", 0, UINT32_MAX));
      if (!given || descriptor_.shape[axis] == (*given)[axis]) continue;
      const Binding* binding = directive_.definitions.binding_of(text);
      fail_at(location_of(text), "axis {} of tensor '{}' is {}{}, but {} has the shape {}", axis,
              name_, descriptor_.shape[axis],
              binding != nullptr ? fmt::format(" ({} comes from {})", text, binding->origin) : "",
              origin_, to_string(*data_shape_));
    }
  }

  void evaluate_attributes() {
    if (attributes_.zero) {
      const std::string_view text = *attributes_.zero->value;
      const ElementTraits& traits = traits_of(descriptor_.type);
      const int32_t highest = is_legal_zero(descriptor_.type, traits.highest) ? traits.highest : 0;
      descriptor_.zero = evaluate_between(
          expressions_, text, fmt::format("the zero of {}", traits.name), traits.lowest, highest);
    }
    if (attributes_.format) evaluate_own_format();
    if (attributes_.window) descriptor_.window = evaluate_window(expressions_, *attributes_.window);
    if (attributes_.prune) descriptor_.flags |= Descriptor::prune;
    if (attributes_.pattern) descriptor_.flags |= Descriptor::pattern;
    if (attributes_.flatten) descriptor_.flags |= Descriptor::flatten;
    if (!has_data() && !attributes_.at) descriptor_.flags |= Descriptor::blank;
    if (!descriptor_.is_packed()) descriptor_.strides = row_major_strides(descriptor_.shape);

    for (const auto& attribute : {attributes_.tile, attributes_.bytes}) {
      if (attribute && !descriptor_.is_packed()) {
        fail_at(location_of(attribute->text),
                "{}= is for rle, csc and nm tensors, and '{}' is dense", attribute->key, name_);
      }
    }
    if (attributes_.tile) {
      const std::string_view text = *attributes_.tile->value;
      const int64_t rows = evaluate_between(expressions_, text, "tile", 1, UINT32_MAX);
      if (rows < descriptor_.shape[0]) descriptor_.tile_rows = rows;
    }
  }

  void evaluate_own_format() {
    format_ = evaluate_format(expressions_, *attributes_.format);
    descriptor_.format = kind_of(format_);
    try {
      validate(format_, descriptor_.type, descriptor_.zero);
    } catch (const Error& error) {
      throw SourceError(location_of(attributes_.format->text), error.what());
    }
  }

  bool in_scratchpad() const {
    const llvm::MCSection* scratchpad = streamer_.sections.scratchpad;
    if (address_ == nullptr) return streamer_.getCurrentSectionOnly() == scratchpad;
    llvm::MCValue value;
    if (!address_->evaluateAsRelocatable(value, nullptr, nullptr) || value.getSymA() == nullptr) {
      return false;
    }
    const MCSymbol& base = value.getSymA()->getSymbol();
    return base.isInSection() && &base.getSection() == scratchpad;
  }

  bool is_deferred() const {
    return is_input_ && directive_.options.defer_dense_inputs && !descriptor_.is_packed();
  }

  /// A small file stays in the assembler, where a fault in it is reported at its line.
  bool is_large_initialiser() const {
    return !is_input_ && !file_.empty() && !descriptor_.is_packed() &&
           descriptor_.storage_bytes() >= large_initialiser_bytes;
  }

  void check_placement() const {
    if (!has_data()) return;
    if (in_scratchpad()) {
      fail_at(data_location_,
              "tensor '{}' is in the scratchpad, so it takes no {}; declare one in main memory, "
              "and `copy` it",
              name_, is_input_ ? "--in" : "initialiser");
    }
    if (address_ != nullptr && !is_deferred()) {
      fail_at(
          data_location_,
          "tensor '{}' lies over other storage with at=, so the program cannot hold data for it",
          name_);
    }
    if (!descriptor_.is_packed()) check_size();
  }

  /// An image may be tiny, and still take as long to make as all of its elements.
  void count_packing() const {
    const uint64_t bytes = bytes_of(descriptor_.type, descriptor_.shape.elements());
    const bool stays_sparse = descriptor_.format == FormatKind::csc && descriptor_.shape.rank == 2;
    if (stays_sparse || bytes > abi::max_tensor_bytes) return;
    directive_.bytes_to_pack += bytes;
    if (directive_.bytes_to_pack <= abi::max_program_bytes) return;
    throw SourceError(
        data_location_,
        fmt::format("with this there are more than {} bytes to pack", abi::max_program_bytes),
        /*final=*/true);
  }

  void load_data() {
    if (has_data() && descriptor_.is_packed()) count_packing();
    if (is_deferred()) {
      directive_.deferred_inputs.push_back(name_);
    } else if (directive_.options.defer_large_initialisers && is_large_initialiser()) {
      directive_.deferred_initialisers[name_] = file_;
    } else if (!file_.empty()) {
      const Untimed reading;
      data_ = read_tensor_file(file_);
    } else if (is_initialised_by("hex")) {
      raw_bytes_ = evaluate_hex(*attributes_.initialiser);
    } else if (is_initialised_by("random")) {
      const auto settings = evaluate_random(expressions_, *attributes_.initialiser, descriptor_);
      const Untimed drawing;
      data_ = random_tensor(descriptor_, settings);
    }
    if (!data_ || !descriptor_.is_packed()) return;
    const Untimed packing;
    images_ = pack_tiles(*data_, descriptor_, format_);
  }

  void size_images() {
    uint64_t bytes = 0;
    for (const Bytes& image : images_) bytes = std::max<uint64_t>(bytes, image.size());
    if (attributes_.bytes) {
      const std::string_view text = *attributes_.bytes->value;
      const uint64_t room = evaluate_between(expressions_, text, "bytes", 1, abi::max_tensor_bytes);
      if (room < bytes) {
        fail_at(location_of(text), "the image of '{}' takes {} bytes, and this leaves room for {}",
                name_, bytes, room);
      }
      bytes = room;
    } else if (raw_bytes_) {
      bytes = raw_bytes_->size() / descriptor_.tiles();
    } else if (!data_) {
      Shape tile = descriptor_.shape;
      if (descriptor_.tile_rows != 0) tile[0] = descriptor_.tile_rows;
      bytes = worst_case_bytes(format_, descriptor_.type, tile);
    } else if (is_input_) {
      directive_.measured_inputs.push_back(name_);
    }
    if (bytes > abi::max_tensor_bytes) refuse_size(bytes);
    descriptor_.room_bytes = round_up(bytes, 4);
  }

  [[noreturn]] void refuse_size(uint64_t bytes) const {
    const bool is_worst_case = descriptor_.is_packed() && !data_ && !attributes_.bytes;
    fail_at(location_of(syntax_.name), "tensor '{}', {}, takes {} bytes{}, and the limit is {}{}",
            name_, to_string(descriptor_.type, descriptor_.shape),
            bytes == UINT64_MAX ? "over 2^64" : std::to_string(bytes),
            is_worst_case ? " at worst" : "", abi::max_tensor_bytes,
            is_worst_case ? "; say how much room it needs with bytes=" : "");
  }

  void check_size() const {
    if (descriptor_.storage_bytes() > abi::max_tensor_bytes) {
      refuse_size(descriptor_.storage_bytes());
    }
    validate(descriptor_);
  }

  void fill(std::span<uint8_t> storage) const {
    if (raw_bytes_) {
      if (raw_bytes_->size() != storage.size()) {
        fail("it takes {} bytes, and hex(...) gives {}", storage.size(), raw_bytes_->size());
      }
      std::ranges::copy(*raw_bytes_, storage.begin());
      return;
    }
    const Untimed converting;
    if (!descriptor_.is_packed()) return write_storage(*data_, descriptor_, format_, storage);
    for (const Bytes& image : images_) {
      std::memcpy(storage.data(), image.data(), image.size());
      std::ranges::fill(storage.first(descriptor_.room_bytes).subspan(image.size()), 0);
      storage = storage.subspan(descriptor_.room_bytes);
    }
  }

  void emit_data() {
    const auto bytes = static_cast<int64_t>(descriptor_.storage_bytes());
    MCSymbol* symbol = context_.getOrCreateSymbol(name_);
    if (has_value(*symbol)) fail_at(location_of(syntax_.name), "'{}' is already defined", name_);
    std::span<uint8_t> storage;
    if (address_ != nullptr) {
      if (const auto* undefined = find_undefined(*address_);
          undefined != nullptr && &undefined->getSymbol() == symbol) {
        fail_at(location_of(attributes_.at->text), "tensor '{}' cannot lie over itself", name_);
      }
      streamer_.emitAssignment(symbol, address_);
    } else {
      const Sections& sections = streamer_.sections;
      llvm::MCSection* in_memory = holds_data() ? sections.filled_tensors : sections.blank_tensors;
      streamer_.in_section(in_scratchpad() ? sections.scratchpad : in_memory, [&] {
        streamer_.emitValueToAlignment(llvm::Align(abi::tensor_alignment));
        streamer_.emitLabel(symbol);
        if (!holds_data()) {
          streamer_.emitZeros(bytes);
        } else if (streamer_.reserve(bytes, data_location_)) {
          storage = {reinterpret_cast<uint8_t*>(streamer_.append(bytes).data()),
                     static_cast<size_t>(bytes)};
        }
        if (!in_scratchpad()) streamer_.emitZeros(gap_after_tensor_bytes);
      });
    }
    // A size tells the checker that the storage, and the padding after it, are this tensor's own.
    describe_symbol(symbol, address_ == nullptr ? bytes : 0);
    streamer_.emitAssignment(context_.getOrCreateSymbol(size_prefix + name_),
                             MCConstantExpr::create(bytes, context_));
    if (!storage.empty()) about_data([&] { fill(storage); });
  }

  void describe_symbol(MCSymbol* symbol, int64_t bytes) {
    streamer_.emitSymbolAttribute(symbol, llvm::MCSA_ELF_TypeObject);
    streamer_.emitELFSize(symbol, MCConstantExpr::create(bytes, context_));
  }

  void emit_descriptor() {
    std::vector<std::pair<size_t, const MCExpr*>> addresses = {
        {offsetof(Descriptor, address),
         address_ != nullptr
             ? address_
             : llvm::MCSymbolRefExpr::create(context_.getOrCreateSymbol(name_), context_)}};
    if (const Bytes parameters = encode_format(format_); !parameters.empty()) {
      descriptor_.format_bytes = parameters.size();
      addresses.emplace_back(
          offsetof(Descriptor, format_address),
          streamer_.add_string(llvm::toStringRef({parameters.data(), parameters.size()})));
    }
    addresses.emplace_back(offsetof(Descriptor, name_address), streamer_.add_string(name_ + '\0'));

    streamer_.in_section(streamer_.sections.descriptors, [&] {
      streamer_.getCurrentSectionOnly()->ensureMinAlignment(llvm::Align(alignof(Descriptor)));
      MCSymbol* symbol = context_.getOrCreateSymbol(name_ + std::string(descriptor_suffix));
      streamer_.emitLabel(symbol, location_of(syntax_.name));
      describe_symbol(symbol, sizeof descriptor_);
      const StringRef bytes(reinterpret_cast<const char*>(&descriptor_), sizeof descriptor_);
      size_t done = 0;
      for (const auto& [offset, address] : addresses) {
        streamer_.emitBytes(bytes.slice(done, offset));
        streamer_.emitValue(address, sizeof(uint32_t), location_of(syntax_.name));
        done = offset + sizeof(uint32_t);
      }
      streamer_.emitBytes(bytes.substr(done));
    });
  }

  TensorDirective& directive_;
  Streamer& streamer_;
  llvm::MCContext& context_;
  Expressions& expressions_;
  const TensorSyntax& syntax_;
  const TensorAttributes attributes_;
  const std::string name_;

  Descriptor descriptor_;
  Format format_;
  const MCExpr* address_ = nullptr;

  bool is_input_ = false;
  std::string file_;
  /// What messages call the file or the list.
  std::string origin_;
  SMLoc data_location_;
  std::optional<Shape> data_shape_;
  std::optional<HostTensor> data_;
  std::vector<Bytes> images_;
  std::optional<std::string> raw_bytes_;
};

}  // namespace

void check_is_no_register(StringRef name) {
  if (find_register(name).isValid()) {
    fail_at(location_of(name), "'{}' is the name of a register; choose another", name.str());
  }
}

/// Spares each use of a faulty tensor an error of its own.
void TensorDirective::define_stand_ins(const std::string& name) {
  llvm::MCContext& context = streamer.getContext();
  for (const std::string& symbol_name : {name, name + std::string(descriptor_suffix)}) {
    MCSymbol* symbol = context.getOrCreateSymbol(symbol_name);
    if (!has_value(*symbol)) streamer.emitLabel(symbol);
  }
  MCSymbol* size = context.getOrCreateSymbol(size_prefix + name);
  if (!has_value(*size)) streamer.emitAssignment(size, MCConstantExpr::create(4, context));
}

void TensorDirective::parse() {
  const StringRef name = parser.getTok().getString();
  const StringRef text = parser.parseStringToEndOfStatement();
  if (is_symbol_name(name)) names.push_back(name.str());
  const auto clean_up = llvm::make_scope_exit([&] {
    if (is_symbol_name(name)) define_stand_ins(name.str());
    expressions.resume_at(text.end());
  });
  const TensorSyntax syntax = parse_tensor_syntax(text);
  check_is_no_register(syntax.name);
  Declaration(*this, syntax).carry_out();
}

void TensorDirective::finish() {
  std::erase_if(measured_inputs, [&](const auto& name) { return !expressions.has_measured(name); });
  llvm::MCContext& context = streamer.getContext();
  for (const std::string& name : names) {
    const auto* data = llvm::cast<llvm::MCSymbolELF>(context.lookupSymbol(name));
    if (data->getBinding() == llvm::ELF::STB_LOCAL) continue;
    llvm::cast<llvm::MCSymbolELF>(context.lookupSymbol(name + std::string(descriptor_suffix)))
        ->setBinding(data->getBinding());
  }
}

}  // namespace lacuna::mc
