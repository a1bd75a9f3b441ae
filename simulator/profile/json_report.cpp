// The profile as JSON, and the HTML page, which draws the same JSON.
#include <fmt/core.h>

#include <algorithm>

#include "simulator/profile/listing.h"
#include "simulator/profile/reports.h"
#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

constexpr std::pair<std::string_view, std::string_view> page_parts[] = {
#include "simulator/profile/page.inc"
};

constexpr size_t max_page_lines = 4000;

/// Appends JSON to a string as it goes, so that a long listing needs no tree. Each member of the
/// outer two levels has a line to itself.
class JsonWriter {
 public:
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void member(std::string_view key, Number number) {
    start(key);
    text_ += fmt::format("{}", number);
  }
  void member(std::string_view key, std::string_view text) {
    start(key);
    text_ += wording::json_string(text);
  }

  void begin_object(std::string_view key = {}) { open(key, '{', '}'); }
  void begin_array(std::string_view key = {}) { open(key, '[', ']'); }
  void end() {
    const char closer = closers_.back();
    const bool is_spread = closers_.size() <= spread_levels && !is_first_;
    closers_.pop_back();
    if (is_spread) new_line();
    text_ += closer;
    is_first_ = false;
  }

  std::string take() { return std::move(text_ += '\n'); }

 private:
  static constexpr size_t spread_levels = 2;

  void new_line() { text_ += '\n' + std::string(2 * closers_.size(), ' '); }

  /// The key is ignored within an array.
  void start(std::string_view key) {
    if (closers_.empty()) return;
    if (!is_first_) text_ += ',';
    if (closers_.size() <= spread_levels) {
      new_line();
    } else if (!is_first_) {
      text_ += ' ';
    }
    if (closers_.back() == '}') text_ += wording::json_string(key) + ": ";
    is_first_ = false;
  }

  void open(std::string_view key, char opener, char closer) {
    start(key);
    text_ += opener;
    closers_ += closer;
    is_first_ = true;
  }

  std::string text_;
  std::string closers_;
  bool is_first_ = true;
};

class JsonReport {
 public:
  explicit JsonReport(const Profile& profile) : profile_(profile), total_(profile.total) {}

  std::string for_scripts() && {
    write_summary();
    json_.begin_array("lines");
    for (const Profile::Line& line : profile_.lines) {
      json_.begin_object();
      write_place(line.id);
      json_.member("text", line.text);
      write_counters(line);
      json_.end();
    }
    json_.end();
    json_.begin_object("host");
    json_.member("simulate_seconds", profile_.simulate_seconds);
    json_.end();
    json_.end();
    return json_.take();
  }

  std::string for_page() && {
    write_summary();
    json_.member("lines_run", profile_.lines.size());
    json_.begin_array("lines");
    for (const auto& [id, text, line] : list_source(profile_, max_page_lines)) {
      json_.begin_object();
      write_place(id);
      json_.member("text", text);
      if (line != nullptr) write_counters(*line);
      json_.end();
    }
    json_.end();
    write_timeline();
    write_first_operations();
    json_.end();
    return json_.take();
  }

 private:
  enum class Zeros : bool { left_out, kept };

  void write_members(const auto& breakdown, Zeros zeros = Zeros::kept) {
    for (size_t index = 0; index < breakdown.values.size(); ++index) {
      if (breakdown.values[index] != 0 || zeros == Zeros::kept) {
        json_.member(breakdown.names[index], breakdown.values[index]);
      }
    }
  }

  void write_object(std::string_view key, const auto& breakdown, Zeros zeros = Zeros::kept) {
    json_.begin_object(key);
    write_members(breakdown, zeros);
    json_.end();
  }

  void write_groups(const ByUnit& by_unit, uint64_t (*measure)(const Tally&)) {
    for (const auto& [key, groups] :
         {std::pair("by_mnemonic", &profile_.mnemonics), std::pair("by_label", &profile_.labels)}) {
      json_.begin_object(key);
      for (const auto& [name, tally] : *groups) json_.member(name, measure(tally));
      json_.end();
    }
    write_object("by_unit", by_unit);
  }

  /// Leaves the object open.
  void begin_cycles(const Tally& tally, Zeros zeros) {
    json_.begin_object("cycles");
    json_.member("total", tally.cycles());
    write_object("work", tally.work, zeros);
    write_object("stalls", tally.stalls, zeros);
  }

  void write_usage(const Tally& tally, Zeros zeros) {
    write_object("waits", tally.waits, zeros);
    json_.begin_object("macs");
    write_members(tally.macs, zeros);
    if (tally.multiplier_cycles != 0 || zeros == Zeros::kept) {
      json_.member("utilisation", profile_.mac_utilisation(tally));
    }
    json_.end();
    write_object("bytes", tally.bytes, zeros);
    json_.begin_object("energy_pj");
    json_.member("total", tally.energy_pj.total());
    write_members(tally.energy_pj, zeros);
    json_.end();
  }

  void write_part(const Tally& tally, Zeros zeros) {
    json_.member("instructions", tally.instructions);
    begin_cycles(tally, zeros);
    json_.end();
    write_usage(tally, zeros);
  }

  void write_place(LineId id) {
    json_.member("file", profile_.files[id.file].path);
    json_.member("line", id.line);
  }

  void write_counters(const Profile::Line& line) {
    json_.member("label", line.label);
    write_part(line.tally, Zeros::left_out);
    json_.begin_array("awaited");
    for (const Profile::Awaited& awaited : line.awaited) {
      json_.begin_object();
      write_place(awaited.line);
      json_.member("tensor", awaited.tensor);
      json_.member("cycles", awaited.cycles);
      json_.end();
    }
    json_.end();
  }

  /// Leaves the outermost object open.
  void write_summary() {
    json_.begin_object();
    json_.member("version", json_profile_version);
    json_.member("exit_code", profile_.exit_code);

    json_.begin_object("bound");
    json_.member("by", profile_.verdict.bound);
    json_.member("sentence", profile_.verdict.sentence);
    if (profile_.verdict.line) write_place(*profile_.verdict.line);
    json_.end();

    json_.begin_object("instructions");
    json_.member("total", total_.instructions);
    write_groups(profile_.unit_instructions, [](const Tally& tally) { return tally.instructions; });
    json_.end();

    begin_cycles(total_, Zeros::kept);
    write_object("core_waits", profile_.core_waits);
    write_groups(profile_.unit_cycles, [](const Tally& tally) { return tally.cycles(); });
    json_.end();

    write_usage(total_, Zeros::kept);
    write_units();
    write_regions();
    write_tensors();

    json_.begin_object("machine");
    for (const auto& [key, value] : keys_of(profile_.machine)) {
      std::visit([&](auto number) { json_.member(key, number); }, value);
    }
    json_.end();
  }

  void write_units() {
    const auto write_unit = [&](std::string_view name, uint64_t busy, uint64_t computing) {
      json_.begin_object(name);
      json_.member("busy_cycles", busy);
      json_.member("busy_share", share(busy, total_.cycles()));
      json_.member("computing_cycles", computing);
      json_.end();
    };
    json_.begin_object("units");
    for (size_t unit = 0; unit < unit_names.size(); ++unit) {
      write_unit(unit_names[unit], total_.busy.values[unit], total_.computing.values[unit]);
    }
    write_unit("dram", profile_.channel_cycles, profile_.channel_cycles);
    json_.end();
  }

  void write_regions() {
    json_.begin_array("regions");
    for (const auto& [name, depth, entries, tally] : profile_.regions) {
      json_.begin_object();
      json_.member("name", name);
      json_.member("depth", depth);
      json_.member("entries", entries);
      write_part(tally, Zeros::kept);
      json_.end();
    }
    json_.end();
  }

  void write_tensors() {
    json_.begin_array("tensors");
    for (const Profile::Tensor& tensor : profile_.tensors) {
      json_.begin_object();
      json_.member("name", tensor.name);
      json_.member("type", tensor.type);
      json_.member("format", tensor.format);
      json_.member("in_scratchpad", tensor.in_scratchpad);
      json_.member("elements", tensor.contents.elements);
      json_.member("nonzeros", tensor.contents.nonzeros);
      json_.member("sparsity", tensor.sparsity());
      json_.member("dense_bytes", tensor.dense_bytes);
      json_.member("stored_bytes", tensor.contents.stored_bytes);
      json_.end();
    }
    json_.end();
  }

  void write_timeline() {
    json_.begin_object("timeline");
    json_.member("bucket_cycles", profile_.timeline.bucket_cycles());
    for (size_t track = 0; track <= Timeline::channel_track; ++track) {
      json_.begin_array(track == Timeline::channel_track ? "dram" : unit_names[track]);
      for (const Timeline::Bucket& bucket : profile_.timeline.buckets()) {
        json_.member({}, bucket[track]);
      }
      json_.end();
    }
    json_.end();
  }

  void write_first_operations() {
    json_.begin_array("first_operations");
    for (const auto& [times, line] : profile_.first_operations) {
      json_.begin_object();
      write_place(line);
      json_.member("unit", name_of(times.unit));
      json_.member("start", times.start);
      json_.member("release", times.release);
      json_.member("finish", times.finish);
      json_.end();
    }
    json_.end();
  }

  const Profile& profile_;
  const Tally& total_;
  JsonWriter json_;
};

}  // namespace

std::string to_json(const Profile& profile) { return JsonReport(profile).for_scripts(); }

std::string to_html(const Profile& profile) {
  // The page names each part in a comment at its place. The profile goes in last, as it holds text
  // of the user's that could look like such a comment.
  std::string page(page_parts[0].second);
  const auto insert = [&page](std::string_view name, std::string_view text) {
    const std::string mark = fmt::format("/* {} */", name);
    page.replace(page.find(mark), mark.size(), text);
  };
  for (const auto& [name, text] : std::span(page_parts).subspan(1)) insert(name, text);
  insert("profile", JsonReport(profile).for_page());
  return page;
}

}  // namespace lacuna
