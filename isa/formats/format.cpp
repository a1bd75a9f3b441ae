#include "isa/formats/format.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "isa/error.h"
#include "isa/formats/nm_patterns.h"

namespace lacuna {
namespace {

constexpr std::array rle_parameters = {
    std::pair{"run", &RleFormat::run_bits},
    std::pair{"first", &RleFormat::first_preset},
    std::pair{"second", &RleFormat::second_preset},
};

/// An `rle` parameter as bytes.
struct StoredOption {
  uint32_t is_given;
  uint32_t value;
};

/// An `nm` stage as bytes. The masks of a `table` follow it.
struct StoredStage {
  NmAxis axis;
  uint8_t kept;
  uint8_t group;
  NmCoding coding;
  uint16_t patterns;
};
static_assert(sizeof(StoredStage) == encoded_stage_bytes);

std::string to_string(const RleFormat& format) {
  std::vector<std::string> given;
  for (const auto& [name, member] : rle_parameters) {
    if (const auto value = format.*member) {
      given.push_back(member == &RleFormat::run_bits ? fmt::format("{}={}", name, *value)
                                                     : fmt::format("{}={:#x}", name, *value));
    }
  }
  return given.empty() ? "rle" : fmt::format("rle({})", fmt::join(given, ", "));
}

std::string to_string(const NmStage& stage) {
  std::string text = fmt::format("{}={}:{}", name_of(stage.axis), stage.kept, stage.group);
  switch (stage.coding) {
    case NmCoding::positions: break;
    case NmCoding::rank: return text + " rank";
    case NmCoding::table: return fmt::format("{} table({:#b})", text, fmt::join(stage.table, ", "));
    case NmCoding::best: return fmt::format("{} best({})", text, stage.best_patterns);
  }
  return text;
}

void validate(const RleFormat& format, ElementType type, int32_t zero) {
  if (format.run_bits && (*format.run_bits < 1 || *format.run_bits > max_run_bits)) {
    fail("rle's run width must be 1 to {} bits, not {}", max_run_bits, *format.run_bits);
  }
  for (const auto& preset : {format.first_preset, format.second_preset}) {
    if (!preset) continue;
    if (uint64_t{*preset} >> bits_of(type) != 0) {
      fail("the preset {:#x} does not fit the {} bits of {}", *preset, bits_of(type),
           name_of(type));
    }
    if (ZeroTest(type, zero)(*preset)) {
      fail("the preset {:#x} is the tensor's zero; choose another, or leave it out", *preset);
    }
  }
  if (format.first_preset && format.first_preset == format.second_preset) {
    fail("rle's two presets must differ, but both are {:#x}", *format.first_preset);
  }
}

void validate_table(const NmStage& stage) {
  if (stage.table.empty()) fail("an nm table needs at least one mask");
  std::vector<bool> seen(size_t{1} << stage.group);
  for (const uint16_t mask : stage.table) {
    if (mask >= seen.size() || std::cmp_not_equal(std::popcount(mask), stage.kept)) {
      fail("the mask {0:#b} is not a {1}:{2} pattern, which sets {1} of the lowest {2} bits", mask,
           stage.kept, stage.group);
    }
    if (seen[mask]) fail("the mask {:#b} is in the table twice", mask);
    seen[mask] = true;
  }
}

void validate(const NmFormat& format) {
  std::array<bool, 3> has_stage{};
  for (const NmStage& stage : format.stages) {
    if (std::exchange(has_stage[static_cast<size_t>(stage.axis)], true)) {
      fail("nm has two stages on the {} axis; each axis takes at most one", name_of(stage.axis));
    }
    if (stage.kept == 0 || stage.kept >= stage.group || stage.group > max_nm_group) {
      fail("nm keeps m of n values, with 0 < m < n <= {}, so it cannot keep {} of {}", max_nm_group,
           stage.kept, stage.group);
    }
    if (stage.coding == NmCoding::table) validate_table(stage);
    if (stage.coding == NmCoding::best &&
        (stage.best_patterns == 0 || stage.best_patterns > possible_patterns(stage))) {
      fail("best({}) must name 1 to {} patterns, which is all that {}:{} has", stage.best_patterns,
           possible_patterns(stage), stage.kept, stage.group);
    }
  }
}

template <typename T>
void append(Bytes& bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof value);
  store_unaligned(bytes.data() + bytes.size() - sizeof value, value);
}

[[noreturn]] void refuse_parameters() { fail("the parameters of the format are damaged"); }

template <typename T>
T take(ByteSpan& bytes) {
  if (bytes.size() < sizeof(T)) refuse_parameters();
  return load_unaligned<T>(std::exchange(bytes, bytes.subspan(sizeof(T))).data());
}

NmStage take_stage(ByteSpan& bytes) {
  const auto stored = take<StoredStage>(bytes);
  if (stored.axis > NmAxis::channel || stored.coding > NmCoding::best) refuse_parameters();
  NmStage stage{stored.axis, stored.kept, stored.group, stored.coding};
  if (stage.coding == NmCoding::best) stage.best_patterns = stored.patterns;
  while (stage.coding == NmCoding::table && stage.table.size() < stored.patterns) {
    stage.table.push_back(take<uint16_t>(bytes));
  }
  return stage;
}

}  // namespace

std::span<const NmStage> stages_of(const NmFormat& format) {
  static const NmStage two_of_four;
  return format.stages.empty() ? std::span(&two_of_four, 1) : std::span(format.stages);
}

std::string to_string(const Format& format) {
  if (const auto* rle = std::get_if<RleFormat>(&format)) return to_string(*rle);
  if (const auto* csc = std::get_if<CscFormat>(&format)) {
    return fmt::format("csc(threshold={})", csc->threshold_percent);
  }
  if (const auto* nm = std::get_if<NmFormat>(&format)) {
    std::vector<std::string> stages;
    for (const NmStage& stage : stages_of(*nm)) stages.push_back(to_string(stage));
    return fmt::format("nm({})", fmt::join(stages, ", "));
  }
  return "dense";
}

void validate(const Format& format, ElementType type, int32_t zero) {
  if (type == ElementType::bit && kind_of(format) != FormatKind::dense) {
    fail("a bit tensor cannot be {}; keep it dense, or make it u8", name_of(kind_of(format)));
  }
  if (const auto* rle = std::get_if<RleFormat>(&format)) validate(*rle, type, zero);
  if (const auto* nm = std::get_if<NmFormat>(&format)) validate(*nm);
  if (const auto* csc = std::get_if<CscFormat>(&format); csc && csc->threshold_percent > 100) {
    fail("csc's threshold is a percentage, 0 to 100, not {}", csc->threshold_percent);
  }
}

Bytes encode_format(const Format& format) {
  Bytes bytes;
  if (const auto* rle = std::get_if<RleFormat>(&format)) {
    for (const auto& [name, member] : rle_parameters) {
      append(bytes, StoredOption{(rle->*member).has_value(), (rle->*member).value_or(0)});
    }
  } else if (const auto* csc = std::get_if<CscFormat>(&format)) {
    append(bytes, csc->threshold_percent);
  } else if (const auto* nm = std::get_if<NmFormat>(&format)) {
    for (const NmStage& stage : stages_of(*nm)) {
      const bool has_table = stage.coding == NmCoding::table;
      append(bytes, StoredStage{stage.axis, static_cast<uint8_t>(stage.kept),
                                static_cast<uint8_t>(stage.group), stage.coding,
                                static_cast<uint16_t>(has_table ? stage.table.size()
                                                                : stage.best_patterns)});
      if (!has_table) continue;
      for (const uint16_t mask : stage.table) append(bytes, mask);
    }
  }
  return bytes;
}

Format decode_format(FormatKind kind, ByteSpan parameters) {
  Format format;
  if (kind == FormatKind::rle) {
    auto& rle = format.emplace<RleFormat>();
    if (parameters.empty()) return format;
    for (const auto& [name, member] : rle_parameters) {
      const auto option = take<StoredOption>(parameters);
      if (option.is_given != 0) rle.*member = option.value;
    }
  } else if (kind == FormatKind::csc) {
    format = parameters.empty() ? CscFormat{} : CscFormat{take<uint32_t>(parameters)};
  } else if (kind == FormatKind::nm) {
    auto& stages = format.emplace<NmFormat>().stages;
    if (parameters.empty()) stages.emplace_back();
    while (!parameters.empty() && stages.size() < max_nm_stages) {
      stages.push_back(take_stage(parameters));
    }
  }
  if (!parameters.empty()) refuse_parameters();
  return format;
}

}  // namespace lacuna
