// The profile on a terminal.
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "simulator/profile/listing.h"
#include "simulator/profile/reports.h"
#include "simulator/profile/table.h"
#include "simulator/profile/verdict.h"
#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

using namespace wording;

/// Anything less would not show in a percentage.
constexpr double least_share = 0.001;
constexpr double least_file_share = 0.05;
constexpr size_t max_bars = 8;
constexpr size_t max_table_rows = 12;
constexpr size_t max_source_lines = 200;

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string headline(const Tally& total, const MachineConfig& machine) {
  return fmt::format("{}, {} ({} at {} MHz), {}", counted(total.instructions, "instruction"),
                     counted(total.cycles(), "cycle"),
                     duration(total.cycles(), machine.core.clock_mhz), machine.core.clock_mhz,
                     energy(total.energy_pj.total()));
}

struct Bar {
  std::string_view name;
  double share = 0;
  Style style = Style::plain;

  std::string drawing() const {
    constexpr int eighths_in_all = 8 * 8;
    constexpr std::array<std::string_view, 9> blocks = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    std::string text;
    for (long eighths = std::lround(share * eighths_in_all); eighths > 0; eighths -= 8) {
      text += blocks[std::min(eighths, 8L)];
    }
    return text;
  }
};

void add_bars(std::vector<Bar>& bars, const auto& breakdown, double whole, Style style) {
  for (size_t index = 0; index < breakdown.values.size(); ++index) {
    const double part = share(breakdown.values[index], whole);
    if (part >= least_share) bars.push_back({breakdown.names[index], part, style});
  }
}

/// The share of the dense MACs that are not among these. Padding for `nm` may leave none.
double saved(const Tally& tally, Macs kind) {
  return std::max(0.0, 1 - share(tally.macs[kind], tally.macs[Macs::dense]));
}

Style heat(double share) {
  return share >= 0.1 ? Style::red : share >= 0.02 ? Style::yellow : Style::plain;
}

class TextReport {
 public:
  TextReport(const Profile& profile, bool colour)
      : profile_(profile), total_(profile.total), colour_(colour) {}

  std::string write() && {
    write_verdict();
    write_bars();
    write_totals();
    write_regions();
    write_labels();
    write_tensors();
    write_source();
    return std::move(text_);
  }

 private:
  void write_line(std::string_view line, Style style) {
    text_ += paint(line, style, colour_) + '\n';
  }

  void write_table(const Table& table, size_t shown = 0, size_t all = 0) {
    text_ += '\n' + table.render(colour_);
    if (all > shown) {
      write_line(fmt::format("and {} more, which --json lists", grouped(all - shown)), Style::dim);
    }
  }

  Table::Cell cycle_share(const Tally& tally) const {
    const double part = share(tally.cycles(), total_.cycles());
    return {percent(part), heat(part)};
  }

  void write_verdict() {
    write_line(headline(total_, profile_.machine), Style::bold);
    text_ += wrap(printable(profile_.verdict.sentence));
    const auto line = std::ranges::find(profile_.lines, profile_.verdict.line, &Profile::Line::id);
    if (line == profile_.lines.end()) return;
    text_ += fmt::format("Look first at {}: {:.60}\n",
                         paint(profile_.place_of(line->id), Style::cyan, colour_),
                         printable(statement_of(line->text)));
  }

  void write_bars() {
    std::array<std::vector<Bar>, 3> panels;
    auto& [cycles, units, energy] = panels;
    add_bars(cycles, total_.work, total_.cycles(), Style::green);
    add_bars(cycles, total_.stalls, total_.cycles(), Style::red);
    add_bars(units, total_.busy, total_.cycles(), Style::cyan);
    if (profile_.channel_cycles != 0) {
      units.push_back({"dram", share(profile_.channel_cycles, total_.cycles()), Style::cyan});
    }
    add_bars(energy, total_.energy_pj, total_.energy_pj.total(), Style::yellow);

    std::vector<std::vector<Table::Cell>> rows(max_bars,
                                               std::vector<Table::Cell>(3 * panels.size()));
    size_t rows_used = 0;
    for (size_t panel = 0; panel < panels.size(); ++panel) {
      const auto bars = greatest(panels[panel], max_bars, [](const Bar& bar) { return bar.share; });
      for (size_t row = 0; row < bars.size(); ++row) {
        rows[row][3 * panel] = std::string(bars[row]->name);
        rows[row][3 * panel + 1] = percent(bars[row]->share);
        rows[row][3 * panel + 2] = {bars[row]->drawing(), bars[row]->style};
      }
      rows_used = std::max(rows_used, bars.size());
    }
    Table table("<><<><<><");
    table.add_heading({"Cycles", "", "", "Busy", "", "", "Energy"});
    for (size_t row = 0; row < rows_used; ++row) table.add(std::move(rows[row]));
    write_table(table);
  }

  void write_totals() {
    Table table("<<");
    if (total_.busy[Unit::mac] != 0) {
      table.add({{"MACs", Style::bold},
                 fmt::format("{} dense, {} issued, {} effectual; MAC use {}",
                             grouped(total_.macs[Macs::dense]), grouped(total_.macs[Macs::issued]),
                             grouped(total_.macs[Macs::effectual]),
                             percent(profile_.mac_utilisation(total_)))});
    }
    if (total_.bytes.total() != 0) {
      table.add({{"Bytes", Style::bold},
                 fmt::format("main memory {} read, {} written; scratchpad {} read, {} written",
                             bytes(total_.bytes[Traffic::dram_read]),
                             bytes(total_.bytes[Traffic::dram_written]),
                             bytes(total_.bytes[Traffic::scratchpad_read]),
                             bytes(total_.bytes[Traffic::scratchpad_written]))});
    }
    add_counts(table);
    write_table(table);
  }

  /// The accelerator's instructions come first, however few they are.
  void add_counts(Table& table) const {
    constexpr size_t max_mnemonics = 20;
    const auto mnemonics =
        greatest(profile_.mnemonics, max_mnemonics, [](const Profile::Group& group) {
          return std::pair(group.tally.busy.total() > group.tally.busy[Unit::core],
                           group.tally.instructions);
        });
    std::vector<std::string> counts;
    counts.reserve(mnemonics.size() + 1);
    for (const Profile::Group* group : mnemonics) {
      counts.push_back(fmt::format("{} {}", group->name, grouped(group->tally.instructions)));
    }
    if (const size_t rest = profile_.mnemonics.size() - mnemonics.size(); rest != 0) {
      counts.push_back(fmt::format("and {} more", rest));
    }
    std::string title = "Counts";
    std::string line;
    for (const std::string& count : counts) {
      if (line.size() + count.size() > screen_columns - 12) {
        table.add({{std::exchange(title, ""), Style::bold}, std::exchange(line, "") + ','});
      }
      line += (line.empty() ? "" : ", ") + count;
    }
    table.add({{title, Style::bold}, line});
  }

  void write_regions() {
    if (profile_.regions.empty()) return;
    Table table("<>>>>>>>");
    table.add_heading(
        {"Region", "cycles", "share", "MAC use", "skipped", "zeros", "DRAM", "energy"});
    for (const auto& [name, depth, entries, tally] : profile_.regions) {
      const auto if_macs = [dense = tally.macs[Macs::dense]](double part) {
        return dense != 0 ? percent(part) : "";
      };
      table.add({std::string(2 * depth, ' ') + name, grouped(tally.cycles()), cycle_share(tally),
                 if_macs(profile_.mac_utilisation(tally)), if_macs(saved(tally, Macs::issued)),
                 if_macs(saved(tally, Macs::effectual)), bytes(tally.dram_bytes()),
                 energy(tally.energy_pj.total())});
    }
    write_table(table);
  }

  void write_labels() {
    if (profile_.labels.size() < 2) return;
    const auto labels = greatest(profile_.labels, max_table_rows,
                                 [](const Profile::Group& label) { return label.tally.cycles(); });
    Table table("<>>>");
    table.add_heading({"Label", "cycles", "share", "instructions"});
    for (const Profile::Group* label : labels) {
      table.add({label->name, grouped(label->tally.cycles()), cycle_share(label->tally),
                 grouped(label->tally.instructions)});
    }
    write_table(table, labels.size(), profile_.labels.size());
  }

  void write_tensors() {
    if (profile_.tensors.empty()) return;
    const auto tensors = greatest(profile_.tensors, max_table_rows,
                                  [](const Profile::Tensor& tensor) { return tensor.dense_bytes; });
    Table table("<<<<>>>");
    table.add_heading({"Tensor", "type", "format", "in", "zeros", "stored", "of dense"});
    for (const Profile::Tensor* tensor : tensors) {
      table.add({tensor->name, tensor->type, tensor->format,
                 tensor->in_scratchpad ? "scratchpad" : "memory", percent(tensor->sparsity()),
                 bytes(tensor->contents.stored_bytes),
                 percent(share(tensor->contents.stored_bytes, tensor->dense_bytes))});
    }
    write_table(table, tensors.size(), profile_.tensors.size());
  }

  /// The line's stalls and waits, but for those too small to show in a share of the run.
  std::vector<std::string> notes_on(const Profile::Line& line) const {
    const auto matters = [&](uint64_t cycles) {
      return share(cycles, total_.cycles()) >= least_share;
    };
    std::vector<std::string> stalls;
    for (size_t index = 0; index < stall_names.size(); ++index) {
      const uint64_t cycles = line.tally.stalls.values[index];
      if (matters(cycles)) {
        stalls.push_back(fmt::format("{} on {}", grouped(cycles), stall_names[index]));
      }
    }
    std::vector<std::string> waits;
    const auto add_wait = [&](uint64_t cycles, std::string_view what) {
      if (matters(cycles)) waits.push_back(fmt::format("{} for {}", grouped(cycles), what));
    };
    for (const Profile::Awaited& awaited : line.awaited) {
      add_wait(awaited.cycles, describe(profile_, awaited, line.id.file));
    }
    add_wait(line.tally.waits[Wait::queue], "its turn in the instruction queue");
    add_wait(line.tally.waits[Wait::channel], "the DRAM channel");

    std::vector<std::string> notes;
    if (!stalls.empty()) notes.push_back("stalled " + llvm::join(stalls, ", "));
    if (!waits.empty()) notes.push_back("waited " + llvm::join(waits, ", "));
    return notes;
  }

  /// Files other than that of the line to look at are summed up in a row if they cost little.
  void write_source() {
    std::vector<Tally> file_totals(profile_.files.size());
    for (const Profile::Line& line : profile_.lines) file_totals[line.id.file] += line.tally;
    const auto is_minor = [&](uint32_t file) {
      return file != profile_.verdict.line->file &&
             share(file_totals[file].cycles(), total_.cycles()) < least_file_share;
    };

    Table table(">>>><");
    std::optional<LineId> previous;
    for (const ListedLine& line : list_source(profile_, max_source_lines)) {
      if (is_minor(line.id.file)) continue;
      if (!previous || previous->file != line.id.file) {
        if (previous) table.add({});
        table.add_heading({"count", "cycles", "share", "line", title_of(line.id.file)});
      } else if (previous->line + 1 != line.id.line) {
        table.add({"", "", "", {"...", Style::dim}});
      }
      previous = line.id;
      add_line(table, line);
    }
    for (uint32_t file = 0; file < file_totals.size(); ++file) {
      if (!is_minor(file)) continue;
      const Tally& tally = file_totals[file];
      table.add({grouped(tally.instructions),
                 grouped(tally.cycles()),
                 cycle_share(tally),
                 "",
                 {fmt::format("(all of {})", title_of(file)), Style::dim}});
    }
    if (table.rows() != 0) write_table(table, max_source_lines, profile_.lines.size());
  }

  /// An absolute path is seldom the user's own choice, and says little.
  std::string_view title_of(uint32_t file) const {
    const std::string_view path = profile_.files[file].path;
    if (path.empty()) return "the code without source";
    return path.starts_with('/') ? path.substr(path.rfind('/') + 1) : path;
  }

  void add_line(Table& table, const ListedLine& listed) const {
    const auto& [id, text, line] = listed;
    const Table::Cell number(std::to_string(id.line), Style::dim);
    if (line == nullptr) {
      table.add({"", "", "", number, {std::string(text), Style::dim}});
      return;
    }
    const Table::Cell part = cycle_share(line->tally);
    table.add({grouped(line->tally.instructions),
               grouped(line->tally.cycles()),
               part,
               number,
               {std::string(text), part.style}});
    const std::string_view indentation = text.substr(0, text.find_first_not_of(" \t"));
    for (const std::string& note : notes_on(*line)) {
      table.add({"", "", "", "", {fmt::format("{}^ {}", indentation, note), Style::cyan}});
    }
  }

  const Profile& profile_;
  const Tally& total_;
  bool colour_;
  std::string text_;
};

}  // namespace

std::string summary_line(const RunRecord& run) {
  return headline(total_of(run), run.config) + '\n';
}

std::string to_text(const Profile& profile, bool colour) {
  return TextReport(profile, colour).write();
}

}  // namespace lacuna
