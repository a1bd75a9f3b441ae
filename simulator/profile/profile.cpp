#include "simulator/profile/profile.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <map>

#include "isa/error.h"
#include "simulator/core/program.h"
#include "simulator/profile/verdict.h"
#include "simulator/timing/pipeline.h"

namespace lacuna {
namespace {

std::vector<std::string> split_lines(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(text, '\n')) lines.push_back(line.rtrim().str());
  return lines;
}

std::vector<Profile::Group> to_groups(const std::map<std::string_view, Tally>& tallies) {
  std::vector<Profile::Group> groups;
  groups.reserve(tallies.size());
  for (const auto& [name, tally] : tallies) groups.push_back({std::string(name), tally});
  return groups;
}

/// A label's instructions come one after another.
void add_to_line(Profile::Line& line, std::string_view label, const Tally& tally) {
  std::vector<Profile::Group>& parts = line.by_label;
  if (parts.empty() && label != line.label) parts.push_back({line.label, line.tally});
  if (!parts.empty()) {
    if (parts.back().name != label) parts.push_back({std::string(label)});
    parts.back().tally += tally;
  }
  line.tally += tally;
}

class Builder {
 public:
  explicit Builder(const RunRecord& run)
      : run_(run), program_(run.program), ledger_(run.pipeline.ledger()) {}

  Profile build() && {
    profile_.machine = run_.config;
    profile_.exit_code = run_.exit_code;
    profile_.simulate_seconds = run_.simulate_seconds;
    profile_.total = total_of(run_);
    profile_.core_waits = ledger_.core_waits();
    profile_.channel_cycles = ledger_.channel_cycles();
    add_units();
    add_instructions();
    add_regions();
    add_tensors();
    add_timeline();
    profile_.verdict = judge(profile_);
    return std::move(profile_);
  }

 private:
  void add_units() {
    profile_.unit_instructions = ledger_.unit_operations();
    profile_.unit_instructions[Unit::core] =
        profile_.total.instructions - ledger_.unit_operations().total();
    profile_.unit_cycles = ledger_.unit_cycles();
    profile_.unit_cycles[Unit::core] = profile_.total.work[Unit::core];
  }

  void add_instructions() {
    std::map<std::string_view, Tally> mnemonics;
    std::map<std::string_view, Tally> labels;
    for (uint32_t index = 0; index < run_.executed.size(); ++index) {
      const Ledger::Site* site = ledger_.site(index);
      if (run_.executed[index] == 0 && site == nullptr) continue;
      const InstructionInfo& info = info_of(program_.code()[index]->opcode);
      const MachineConfig::Core& core = run_.config.core;
      Tally tally = core_tally(run_.executed[index],
                               run_.executed[index] * core.cycles_of(info.cost) +
                                   run_.taken[index] * core.taken_branch_cycles,
                               run_.config.energy.instruction_pj);
      Profile::Line& line = line_of(index);
      if (site != nullptr) {
        tally += site->tally;
        for (const Dependency& dependency : site->dependencies) add_awaited(line, dependency);
      }
      const std::string_view label = label_of(index);
      add_to_line(line, label, tally);
      mnemonics[info.mnemonic] += tally;
      labels[label] += tally;
    }
    profile_.mnemonics = to_groups(mnemonics);
    profile_.labels = to_groups(labels);
    profile_.lines.reserve(lines_.size());
    while (!lines_.empty()) {
      Profile::Line line = std::move(lines_.extract(lines_.begin()).mapped());
      std::ranges::stable_sort(line.awaited, std::greater(), &Profile::Awaited::cycles);
      profile_.lines.push_back(std::move(line));
    }
  }

  std::string_view label_of(uint32_t instruction) const {
    const Symbol* symbol = program_.symbol_at(program_.address_of(instruction));
    return symbol != nullptr ? std::string_view(symbol->name) : "(no label)";
  }

  LineId line_id(uint32_t instruction) {
    const SourceLocation location = program_.location_of(program_.address_of(instruction));
    const auto [file, is_new] = file_numbers_.try_emplace(location.file, profile_.files.size());
    if (is_new) {
      const auto text = location.file.empty() ? std::nullopt : program_.source_text(location.file);
      profile_.files.push_back({location.file});
      if (text) profile_.files.back().lines = split_lines(*text);
    }
    return {file->second, location.file.empty() ? instruction + 1 : location.line};
  }

  Profile::Line& line_of(uint32_t instruction) {
    const LineId id = line_id(instruction);
    const auto [place, is_new] = lines_.try_emplace(id);
    Profile::Line& line = place->second;
    if (is_new) {
      const std::vector<std::string>& source = profile_.files[id.file].lines;
      line.id = id;
      line.label = label_of(instruction);
      line.text = id.line - 1 < source.size()
                      ? llvm::StringRef(source[id.line - 1]).trim().str()
                      : program_.disassemble(program_.address_of(instruction));
    }
    return line;
  }

  void add_awaited(Profile::Line& line, const Dependency& dependency) {
    const LineId producer = line_id(dependency.instruction);
    const DeclaredTensor* tensor = program_.tensor_named_at(dependency.tensor);
    const std::string name = tensor != nullptr ? tensor->name : "";
    const auto known = std::ranges::find_if(line.awaited, [&](const Profile::Awaited& awaited) {
      return awaited.line == producer && awaited.tensor == name;
    });
    if (known == line.awaited.end()) {
      line.awaited.push_back({producer, name, dependency.cycles});
    } else {
      known->cycles += dependency.cycles;
    }
  }

  void add_regions() {
    std::vector<Ledger::Region> regions = ledger_.regions(run_.cycles, profile_.total.instructions);
    for (size_t index = regions.size(); index-- > 1;) {
      regions[regions[index].parent].tally += regions[index].tally;
    }
    add_regions_within(regions, 0, 0);
  }

  void add_regions_within(const std::vector<Ledger::Region>& regions, uint32_t parent,
                          unsigned depth) {
    // Regions are numbered as they are first entered, which is the order to show them in.
    std::vector<uint32_t> children;
    children.reserve(regions[parent].children.size());
    for (const auto& [name, child] : regions[parent].children) children.push_back(child);
    std::ranges::sort(children);
    for (const uint32_t child : children) {
      profile_.regions.push_back(
          {regions[child].name, depth, regions[child].entries, regions[child].tally});
      add_regions_within(regions, child, depth + 1);
    }
  }

  void add_tensors() {
    for (size_t index = 0; index < run_.tensors.size(); ++index) {
      if (!run_.tensors[index]) continue;
      const DeclaredTensor& tensor = program_.tensors()[index];
      const Descriptor& descriptor = tensor.descriptor;
      const TensorContents& contents = *run_.tensors[index];
      profile_.tensors.push_back({tensor.name, to_string(descriptor.type, descriptor.shape),
                                  to_string(tensor.format),
                                  program_.scratchpad().contains(descriptor.address),
                                  bytes_of(descriptor.type, contents.elements), contents});
    }
  }

  void add_timeline() {
    profile_.timeline = ledger_.timeline();
    profile_.timeline.extend_to(run_.cycles);
    for (const Scheduled& times : ledger_.first_operations()) {
      profile_.first_operations.push_back({times, line_id(times.instruction)});
    }
  }

  const RunRecord& run_;
  const Program& program_;
  const Ledger& ledger_;
  Profile profile_;
  std::map<std::string, uint32_t> file_numbers_;
  std::map<LineId, Profile::Line> lines_;
};

}  // namespace

std::string Profile::place_of(LineId id) const {
  const std::string& path = files[id.file].path;
  if (path.empty()) return fmt::format("instruction {}", id.line);
  return fmt::format("{}:{}", llvm::sys::path::filename(path).str(), id.line);
}

double Profile::mac_utilisation(const Tally& tally) const {
  const double cycles = std::max(tally.cycles(), tally.busy[Unit::mac]);
  return share(tally.multiplier_cycles, cycles * machine.mac.multipliers());
}

Tally total_of(const RunRecord& run) {
  const uint64_t instructions = std::reduce(run.executed.begin(), run.executed.end());
  return run.pipeline.ledger().total(run.cycles, instructions);
}

Profile build_profile(const RunRecord& run) { return Builder(run).build(); }

}  // namespace lacuna
