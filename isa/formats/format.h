// A storage format and its parameters, as `.tensor` and `--format` state them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "isa/bytes.h"
#include "isa/descriptor.h"

namespace lacuna {

inline constexpr unsigned max_run_bits = 16;
inline constexpr unsigned max_nm_group = 16;
inline constexpr unsigned max_nm_stages = 3;

struct DenseFormat {};

/// The encoder chooses from the data whatever is left out.
struct RleFormat {
  std::optional<uint32_t> run_bits;
  std::optional<uint32_t> first_preset;
  std::optional<uint32_t> second_preset;

  bool is_complete() const { return run_bits && first_preset && second_preset; }
};

struct CscFormat {
  uint32_t threshold_percent = 50;
};

enum class NmAxis : uint8_t { kernel, tap, channel };

constexpr std::string_view name_of(NmAxis axis) {
  constexpr std::array names = {"kernel", "tap", "channel"};
  return names[static_cast<size_t>(axis)];
}

enum class NmCoding : uint8_t { positions, rank, table, best };

struct NmStage {
  NmAxis axis = NmAxis::channel;
  uint32_t kept = 2;
  uint32_t group = 4;
  NmCoding coding = NmCoding::positions;
  /// The masks of `table(...)`.
  std::vector<uint16_t> table;
  /// The N of `best(N)`.
  uint32_t best_patterns = 0;
};

struct NmFormat {
  /// None at all stands for `channel=2:4`.
  std::vector<NmStage> stages;
};

/// Never empty.
std::span<const NmStage> stages_of(const NmFormat& format);

/// In the order of FormatKind.
using Format = std::variant<DenseFormat, RleFormat, CscFormat, NmFormat>;

inline FormatKind kind_of(const Format& format) { return static_cast<FormatKind>(format.index()); }

constexpr std::string_view name_of(FormatKind kind) {
  constexpr std::array names = {"dense", "rle", "csc", "nm"};
  return names[static_cast<size_t>(kind)];
}

/// As source text writes it, for instance "nm(channel=2:4)".
std::string to_string(const Format& format);

/// Raises an Error unless a tensor of this type and zero can take the format.
void validate(const Format& format, ElementType type, int32_t zero);

/// The parameters as bytes, which a descriptor points at. No bytes decode to the kind's defaults.
Bytes encode_format(const Format& format);
Format decode_format(FormatKind kind, ByteSpan parameters);

/// Those of each `nm` stage, before the 16-bit masks of its table.
inline constexpr size_t encoded_stage_bytes = 6;

}  // namespace lacuna
