#pragma once

#include "simulator/profile/profile.h"

namespace lacuna {

/// Finds what bounds the program, from the rest of its profile.
Profile::Verdict judge(const Profile& profile);

/// "xs from classify.s:20", or "xs from line 20" for a reader who is in that file.
std::string describe(const Profile& profile, const Profile::Awaited& awaited,
                     std::optional<uint32_t> readers_file = {});

}  // namespace lacuna
