// The views of a profile. Each returns whole lines, ready to be printed or saved.
#pragma once

#include <string>

#include "simulator/profile/profile.h"

namespace lacuna {

/// Instructions, cycles and energy in one line. It reads neither line tables nor `run.tensors`.
std::string summary_line(const RunRecord& run);

/// A summary that fits one screen, then the annotated source.
std::string to_text(const Profile& profile, bool colour);

inline constexpr int json_profile_version = 1;

std::string to_json(const Profile& profile);

/// One page that needs no other file.
std::string to_html(const Profile& profile);

std::string to_callgrind(const Profile& profile);

/// What changed between the runs that wrote two JSON files.
std::string diff_profiles(const std::string& before_path, const std::string& after_path,
                          bool colour);

}  // namespace lacuna
