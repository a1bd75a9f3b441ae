// Reads and checks machine files, presets and settings.
#include "simulator/timing/machine_config.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "isa/error.h"
#include "isa/files.h"
#include "simulator/timing/machine_keys.h"

namespace lacuna {
namespace {

constexpr std::pair<std::string_view, std::string_view> presets[] = {
#include "simulator/timing/presets.inc"
};

constexpr size_t max_file_bytes = 1 << 20;
/// toml++ recurses on each part of a dotted key, and a real key has two.
constexpr ptrdiff_t max_dots_in_line = 256;
constexpr size_t max_problems = 20;
constexpr uint64_t max_multipliers = 1 << 20;

bool is_too_large(std::string_view text) {
  return text.size() > max_file_bytes ||
         llvm::any_of(llvm::split(text, '\n'), [](llvm::StringRef line) {
           return !line.ltrim().starts_with("#") && llvm::count(line, '.') > max_dots_in_line;
         });
}

/// The start of some text of the user's, in quotes and with nothing that a terminal would obey.
std::string excerpt(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(text.take_front(60), stream);
  return fmt::format("'{}'", escaped);
}

std::string describe(const toml::node& node) {
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return fmt::format("{}", flag->get());
  if (const auto* text = node.as_string()) return "the text " + excerpt(text->get());
  return node.is_table() ? "a table" : node.is_array() ? "a list" : "a date or time";
}

std::string legal_values(const MachineKey& key) {
  if (std::holds_alternative<bool*>(key.place)) return "true or false";
  return fmt::format("a {}number from {} to {}",
                     std::holds_alternative<uint32_t*>(key.place) ? "whole " : "", key.lowest,
                     key.highest);
}

/// Whether the value was legal.
bool store(const MachineKey& key, const toml::node& node) {
  if (bool* const* flag = std::get_if<bool*>(&key.place)) {
    **flag = node.value_or(false);
    return node.is_boolean();
  }
  const double number = node.is_number() ? node.value<double>().value_or(NAN) : NAN;
  if (std::isnan(number) || number < key.lowest || number > key.highest) return false;
  if (double* const* real = std::get_if<double*>(&key.place)) {
    **real = number;
    return true;
  }
  *std::get<uint32_t*>(key.place) = static_cast<uint32_t>(number);
  return number == std::floor(number);
}

/// Gathers every problem, so that one attempt shows them all.
class Reader {
 public:
  void read_file(std::string_view text, const std::string& name) {
    if (is_too_large(text)) fail("'{}' is too large or too deep for a machine file", name);
    try {
      read_table(toml::parse(text), "", name);
    } catch (const toml::parse_error& error) {
      report(place_of(name, error.source()), error.description());
    }
  }

  void read_setting(llvm::StringRef setting) {
    const std::string place = "lacuna";
    const auto [key, value] = setting.split('=');
    if (key.trim().empty() || value.trim().empty() || value.trim().contains('\n') ||
        is_too_large(value)) {
      report(place,
             fmt::format("the setting {} is not KEY=VALUE, as mac.rows=16 is", excerpt(setting)));
      return;
    }
    try {
      const toml::table table = toml::parse("value = " + value.str());
      assign(key.trim(), *table.get("value"), place);
    } catch (const toml::parse_error&) {
      assign(key.trim(), toml::value<std::string>(value.str()), place);
    }
  }

  MachineConfig finish() {
    if (problems_.empty()) check_combinations();
    if (!problems_.empty()) throw Diagnostics(llvm::join(problems_, "\n"));
    return config_;
  }

 private:
  static std::string place_of(const std::string& file, const toml::source_region& source) {
    return fmt::format("{}:{}:{}", file, source.begin.line, source.begin.column);
  }

  void report(std::string_view place, std::string_view problem) {
    if (problems_.size() < max_problems) {
      problems_.push_back(fmt::format("{}: error: {}", place, problem));
    }
  }

  void read_table(const toml::table& table, const std::string& prefix, const std::string& file) {
    for (const auto& [key, node] : table) {
      const std::string name = prefix + std::string(key.str());
      const std::string place = place_of(file, key.source());
      if (name == "version") {
        if (node.value_exact<int64_t>() == machine_file_version) continue;
        report(place, fmt::format("this Lacuna reads machine files of version {}, not {}",
                                  machine_file_version, describe(node)));
      } else if (node.is_table() && prefix.empty() &&
                 (!node.as_table()->empty() || has_table(name))) {
        read_table(*node.as_table(), name + ".", file);
      } else {
        assign(name, node, place);
      }
    }
  }

  bool has_table(const std::string& name) const {
    return llvm::any_of(keys_,
                        [&](const MachineKey& key) { return key.name.starts_with(name + "."); });
  }

  void assign(std::string_view name, const toml::node& node, std::string_view place) {
    const auto key = std::ranges::find(keys_, name, &MachineKey::name);
    if (key == keys_.end()) {
      report(place, fmt::format("a machine has no key {}; did you mean '{}'?", excerpt(name),
                                nearest_key(name)));
      return;
    }
    if (!store(*key, node)) {
      report(place, fmt::format("{} must be {}, not {}", name, legal_values(*key), describe(node)));
    }
  }

  /// A key is also near if only its table is wrong or missing.
  std::string_view nearest_key(llvm::StringRef name) const {
    name = name.take_front(100);
    const auto distance = [&](const MachineKey& key) {
      const llvm::StringRef whole = key.name;
      if (whole.starts_with_insensitive(name)) return 0U;
      const llvm::StringRef last_part = name.substr(name.rfind('.') + 1);
      return std::min(whole.edit_distance_insensitive(name),
                      whole.split('.').second.edit_distance_insensitive(last_part) + 3);
    };
    return std::ranges::min_element(keys_, {}, distance)->name;
  }

  void check_combinations() {
    const auto& [bytes, banks, width] = config_.scratchpad;
    if (bytes < banks * width) {
      report("lacuna", fmt::format("scratchpad.bytes is {}, but one line in each bank takes {} "
                                   "(scratchpad.banks {} x scratchpad.bank_width_bytes {})",
                                   bytes, banks * width, banks, width));
    }
    if (config_.mac.multipliers() > max_multipliers) {
      report("lacuna", fmt::format("mac.rows {} x mac.columns {} is more than {} multipliers",
                                   config_.mac.rows, config_.mac.columns, max_multipliers));
    }
  }

  MachineConfig config_;
  std::vector<MachineKey> keys_ = machine_keys(config_);
  std::vector<std::string> problems_;
};

}  // namespace

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : presets) names.push_back(name);
  return names;
}

MachineConfig parse_machine(std::string_view toml, const std::string& name,
                            const std::vector<std::string>& settings) {
  Reader reader;
  reader.read_file(toml, name);
  for (const std::string& setting : settings) reader.read_setting(setting);
  return reader.finish();
}

MachineConfig load_machine(const std::string& file_or_preset,
                           const std::vector<std::string>& settings) {
  const std::string name = file_or_preset.empty() ? "default" : file_or_preset;
  for (const auto& [preset, text] : presets) {
    if (preset == name) return parse_machine(text, name, settings);
  }
  if (!llvm::sys::fs::exists(name)) {
    fail("the machine '{}' is neither a file nor a preset ({})", name,
         llvm::join(preset_names(), ", "));
  }
  return parse_machine(read_file(name).text(), name, settings);
}

}  // namespace lacuna
