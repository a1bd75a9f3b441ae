// Compares two profiles, as `to_json` wrote them.
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "isa/error.h"
#include "isa/files.h"
#include "simulator/profile/listing.h"
#include "simulator/profile/reports.h"
#include "simulator/profile/table.h"
#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

using Json = nlohmann::json;
using Figures = std::map<std::string, double>;

constexpr size_t max_rows = 12;

/// What is compared, section by section.
struct Run {
  std::string verdict;
  Figures totals, causes, energy, mnemonics, regions, lines, machine;
};

void add_members(Figures& figures, const Json& object, const std::string& prefix = "") {
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (key == "utilisation") continue;
    figures[prefix + key] = value.is_boolean() ? value.get<bool>() : value.get<double>();
  }
}

/// Lines are matched by their instruction's text, since an edit moves them.
std::string key_of(std::string_view line) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(wording::statement_of(line), words);
  return llvm::join(words, " ");
}

Run read_run(const Json& json) {
  Run run;
  run.verdict = json.at("bound").at("sentence").get<std::string>();
  for (const char* key : {"cycles", "instructions", "energy_pj"}) {
    run.totals[key] = json.at(key).at("total").get<double>();
  }
  add_members(run.totals, json.at("macs"), "macs.");
  add_members(run.totals, json.at("bytes"), "bytes.");
  add_members(run.causes, json.at("cycles").at("work"));
  add_members(run.causes, json.at("cycles").at("stalls"));
  add_members(run.energy, json.at("energy_pj"));
  run.energy.erase("total");
  add_members(run.mnemonics, json.at("instructions").at("by_mnemonic"));
  add_members(run.machine, json.at("machine"));

  std::vector<std::string> path;
  for (const Json& region : json.at("regions")) {
    path.resize(std::min(path.size(), region.at("depth").get<size_t>()));
    path.push_back(region.at("name").get<std::string>());
    if (path.size() > Ledger::max_region_depth) path.pop_back();
    run.regions[llvm::join(path, " / ")] += region.at("cycles").at("total").get<double>();
  }
  for (const Json& line : json.at("lines")) {
    run.lines[key_of(line.at("text").get_ref<const std::string&>())] +=
        line.at("cycles").at("total").get<double>();
  }
  return run;
}

Run read_run(const std::string& path) {
  const FileContents file = read_file(path);
  try {
    const Json json = Json::parse(file.text());
    if (const int version = json.at("version").get<int>(); version != json_profile_version) {
      fail("'{}' is a profile of version {}, and this Lacuna reads version {}", path, version,
           json_profile_version);
    }
    return read_run(json);
  } catch (const Json::exception& error) {
    // What precedes the bracket is the library's name for the error.
    fail("'{}' is not a profile from --json: {}", path,
         wording::printable(llvm::StringRef(error.what()).split("] ").second.take_front(200)));
  }
}

struct Change {
  std::string_view name;
  double before = 0;
  double after = 0;
};

std::string whole(double value) {
  return value >= 0 && value < 1e19 ? wording::grouped(std::round(value))
                                    : fmt::format("{}", value);
}

std::vector<Change> changes_between(const Figures& before, const Figures& after) {
  std::map<std::string_view, Change> all;
  for (const auto& [name, value] : before) all[name].before = value;
  for (const auto& [name, value] : after) all[name].after = value;
  std::vector<Change> changes;
  for (const auto& [name, change] : all) {
    if (change.before != change.after) changes.push_back({name, change.before, change.after});
  }
  return changes;
}

std::vector<Table::Cell> row_of(const Change& change) {
  const auto& [name, before, after] = change;
  const Style style = after < before ? Style::green : Style::red;
  return {std::string(name),
          whole(before),
          whole(after),
          {(after < before ? "-" : "+") + whole(std::abs(after - before)), style},
          {before == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (after - before) / before), style}};
}

void begin_section(Table& table, std::string_view title) {
  if (table.rows() != 0) table.add({});
  table.add_heading({title, "before", "after", "change"});
}

void add_section(Table& table, std::string_view title, const Figures& before,
                 const Figures& after) {
  std::vector<Change> changes = changes_between(before, after);
  if (changes.empty()) return;
  const auto size = [](const Change& change) { return std::abs(change.after - change.before); };
  const double negligible = size(*std::ranges::max_element(changes, {}, size)) / 1000;
  std::erase_if(changes, [&](const Change& change) { return size(change) < negligible; });
  begin_section(table, title);
  for (const Change* change : greatest(changes, max_rows, size)) table.add(row_of(*change));
  if (changes.size() > max_rows) {
    table.add({{fmt::format("and {} more", changes.size() - max_rows), Style::dim}});
  }
}

}  // namespace

std::string diff_profiles(const std::string& before_path, const std::string& after_path,
                          bool colour) {
  const Run before = read_run(before_path);
  const Run after = read_run(after_path);

  Table table("<>>>>");
  if (const auto keys = changes_between(before.machine, after.machine); !keys.empty()) {
    table.add_heading({"Machine", "before", "after"});
    for (const Change& key : keys) {
      table.add(
          {std::string(key.name), fmt::format("{}", key.before), fmt::format("{}", key.after)});
    }
  }
  if (const auto totals = changes_between(before.totals, after.totals); !totals.empty()) {
    begin_section(table, "Totals");
    for (const Change& change : totals) table.add(row_of(change));
  }
  add_section(table, "Cycles by cause", before.causes, after.causes);
  add_section(table, "Cycles by region", before.regions, after.regions);
  add_section(table, "Cycles by line", before.lines, after.lines);
  add_section(table, "Energy in pJ", before.energy, after.energy);
  add_section(table, "Instructions", before.mnemonics, after.mnemonics);
  if (table.rows() == 0) return "The two runs do not differ.\n";

  const double old_cycles = before.totals.at("cycles");
  const double new_cycles = after.totals.at("cycles");
  std::string headline = fmt::format("{} cycles in both runs", whole(old_cycles));
  if (old_cycles != new_cycles) {
    headline = fmt::format("{} cycles, then {}", whole(old_cycles), whole(new_cycles));
    if (const auto [fewer, more] = std::minmax(old_cycles, new_cycles); fewer > 0) {
      headline += fmt::format(": {:.2f} times as {}", more / fewer,
                              new_cycles < old_cycles ? "fast" : "slow");
    }
  }
  return paint(headline, Style::bold, colour) + '\n' +
         wrap("Before: " + wording::printable(before.verdict), 8) +
         wrap("After:  " + wording::printable(after.verdict), 8) + '\n' + table.render(colour);
}

}  // namespace lacuna
