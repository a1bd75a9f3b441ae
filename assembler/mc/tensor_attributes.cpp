#include "assembler/mc/tensor_attributes.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>
#include <cmath>

#include "assembler/diagnostic.h"
#include "assembler/mc/source_error.h"
#include "assembler/tensor_files/format_grammar.h"

namespace lacuna::mc {
namespace {

enum class Form : uint8_t { flag, value, call };

struct Slot {
  std::string_view key;
  Form form;
  std::optional<Attribute>* attribute;
};

void fill(std::optional<Attribute>& slot, const Attribute& attribute) {
  if (slot) {
    fail_at(location_of(attribute.text), "this conflicts with `{}` earlier on the line",
            slot->text.substr(0, 40));
  }
  slot = attribute;
}

/// `others` are keys that the caller has dealt with.
void sort_into(std::initializer_list<Slot> slots, const Attribute& attribute,
               std::vector<std::string_view> others = {}) {
  const llvm::SMLoc location = location_of(attribute.text);
  for (const Slot& slot : slots) {
    others.push_back(slot.key);
    if (!llvm::StringRef(attribute.key).equals_insensitive(slot.key)) continue;
    const Form form = attribute.value ? Form::value : attribute.arguments ? Form::call : Form::flag;
    if (form != slot.form) {
      constexpr std::array endings = {"", "=VALUE", "(...)"};
      fail_at(location, "write `{}{}`", slot.key, endings[static_cast<size_t>(slot.form)]);
    }
    return fill(*slot.attribute, attribute);
  }
  fail_at(location, "expected one of {}{}", llvm::join(others, ", "),
          suggestion_for(attribute.key, others));
}

template <typename Parse>
auto with_location(std::string_view text, Parse parse) {
  try {
    return parse();
  } catch (const SyntaxError& error) {
    throw SourceError(location_of(text.substr(error.offset())), error.what());
  }
}

/// One value for all fields, or a list that gives them in turn, repeating.
void evaluate_fields(Expressions& expressions, const std::optional<Attribute>& attribute,
                     int64_t lowest, std::initializer_list<uint16_t*> fields) {
  if (!attribute) return;
  const std::string_view text = *attribute->value;
  const std::vector items = text.starts_with('[') ? parse_list(text) : std::vector{text};
  if (items.empty() || fields.size() % items.size() != 0) {
    fail_at(location_of(text), "{} takes one value or [vertical, horizontal]{}", attribute->key,
            fields.size() == 4 ? " or [top, left, bottom, right]" : "");
  }
  for (size_t index = 0; uint16_t* field : fields) {
    *field = evaluate_between(expressions, items[index++ % items.size()], attribute->key, lowest,
                              UINT16_MAX);
  }
}

/// Most elements of a long list are plain numbers, which need no expression parser.
std::optional<double> plain_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool is_octal = digits.size() > 1 && digits[0] == '0' && llvm::isDigit(digits[1]);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (is_octal || error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

struct ListReader {
  Expressions& expressions;
  ElementType type;
  Shape shape;
  std::shared_ptr<std::vector<double>> values = std::make_shared<std::vector<double>>();

  void read(std::string_view text, unsigned axis) {
    const llvm::SMLoc location = location_of(text);
    if (!text.starts_with('[')) {
      if (axis != shape.rank) fail_at(location, "expected a list, like the items before this one");
      const std::optional<double> plain = plain_number(text);
      values->push_back(plain            ? *plain
                        : is_float(type) ? expressions.real_of(text)
                                         : static_cast<double>(expressions.constant_of(text)));
      return;
    }
    const std::vector<std::string_view> items = parse_list(text);
    if (axis == shape.rank) {
      if (!values->empty()) fail_at(location, "expected a number, like the items before this one");
      if (axis == max_rank) fail_at(location, "a tensor has at most {} axes", max_rank);
      shape.push_back(items.size());
    }
    if (items.size() != shape[axis]) {
      fail_at(location, "this list has {} items, and the first one at its level has {}",
              items.size(), shape[axis]);
    }
    for (const std::string_view item : items) read(item, axis + 1);
  }
};

}  // namespace

TensorAttributes::TensorAttributes(const std::vector<Attribute>& attributes) {
  for (const Attribute& attribute : attributes) {
    if (attribute.key.empty()) {
      fill(initialiser, attribute);
    } else if (is_format_name(attribute.key)) {
      fill(format, attribute);
    } else {
      sort_into({{"random", Form::call, &initialiser},
                 {"hex", Form::call, &initialiser},
                 {"zero", Form::value, &zero},
                 {"prune", Form::flag, &prune},
                 {"pattern", Form::flag, &pattern},
                 {"flatten", Form::flag, &flatten},
                 {"window", Form::call, &window},
                 {"tile", Form::value, &tile},
                 {"bytes", Form::value, &bytes},
                 {"at", Form::value, &at}},
                attribute, {"dense", "rle", "csc", "nm", "\"file\"", "[list]"});
    }
  }
}

int64_t evaluate_between(Expressions& expressions, std::string_view text, std::string_view what,
                         int64_t lowest, int64_t highest) {
  const int64_t value = expressions.constant_of(text);
  if (value < lowest || value > highest) {
    fail_at(location_of(text), "{} must be from {} to {}, not {}", what, lowest, highest, value);
  }
  return value;
}

ElementType evaluate_type(std::string_view text) {
  return with_location(text, [&] { return parse_element_type(text); });
}

Format evaluate_format(Expressions& expressions, const Attribute& attribute) {
  return with_location(attribute.text, [&] {
    return parse_format(attribute.text,
                        [&](std::string_view part) { return expressions.constant_of(part); });
  });
}

Window evaluate_window(Expressions& expressions, const Attribute& attribute) {
  std::optional<Attribute> size, stride, dilation, pad;
  for (const Attribute& argument : parse_arguments(*attribute.arguments)) {
    sort_into({{"size", Form::value, &size},
               {"stride", Form::value, &stride},
               {"dilation", Form::value, &dilation},
               {"pad", Form::value, &pad}},
              argument);
  }
  Window window;
  evaluate_fields(expressions, size, 1, {&window.size[0], &window.size[1]});
  evaluate_fields(expressions, stride, 1, {&window.stride[0], &window.stride[1]});
  evaluate_fields(expressions, dilation, 1, {&window.dilation[0], &window.dilation[1]});
  evaluate_fields(
      expressions, pad, 0,
      {&window.pad_before[0], &window.pad_before[1], &window.pad_after[0], &window.pad_after[1]});
  return window;
}

RandomSettings evaluate_random(Expressions& expressions, const Attribute& attribute,
                               const Descriptor& declared) {
  std::optional<Attribute> seed, density, lowest, highest;
  for (const Attribute& argument : parse_arguments(*attribute.arguments)) {
    sort_into({{"seed", Form::value, &seed},
               {"density", Form::value, &density},
               {"min", Form::value, &lowest},
               {"max", Form::value, &highest}},
              argument);
  }
  const ElementTraits& traits = traits_of(declared.type);
  const auto bound = [&](const std::optional<Attribute>& given, int sign) -> double {
    if (is_float(declared.type)) return given ? expressions.real_of(*given->value) : sign;
    if (!given) return sign < 0 ? traits.lowest : traits.highest;
    return evaluate_between(expressions, *given->value, given->key, traits.lowest, traits.highest);
  };
  RandomSettings settings{.lowest = bound(lowest, -1), .highest = bound(highest, 1)};
  if (seed) settings.seed = expressions.constant_of(*seed->value);
  if (declared.type == ElementType::bit) settings.density = 0.5;
  if (density) settings.density = expressions.real_of(*density->value);
  if (std::isnan(settings.density) || settings.density < 0 || settings.density > 1) {
    fail_at(location_of(*density->value), "density must be from 0 to 1, not {}", settings.density);
  }
  const bool only_zero = settings.lowest == declared.zero && settings.highest == declared.zero;
  if (!(settings.lowest <= settings.highest) || only_zero ||
      !std::isfinite(static_cast<float>(settings.highest - settings.lowest))) {
    fail_at(location_of(attribute.text),
            "from min={} to max={} is not a finite range with a value other than the zero in it",
            settings.lowest, settings.highest);
  }
  return settings;
}

std::string evaluate_hex(const Attribute& attribute) {
  llvm::StringRef digits = llvm::StringRef(*attribute.arguments).trim();
  std::string bytes;
  if (!digits.consume_front("\"") || !digits.consume_back("\"") || digits.size() % 2 != 0 ||
      !llvm::tryGetFromHex(digits, bytes)) {
    fail_at(location_of(*attribute.arguments), "expected two hexadecimal digits a byte, in quotes");
  }
  return bytes;
}

HostArray evaluate_list(Expressions& expressions, std::string_view text, ElementType type) {
  ListReader reader{expressions, type};
  reader.read(text, 0);
  const ByteSpan bytes(reinterpret_cast<const uint8_t*>(reader.values->data()),
                       reader.values->size() * sizeof(double));
  return {HostType::f64, reader.shape, bytes, reader.values};
}

}  // namespace lacuna::mc
