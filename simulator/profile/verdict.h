#pragma once

#include "simulator/profile/profile.h"

namespace lacuna {

/// Finds what bounds the program, from the rest of its profile.
Profile::Verdict judge(const Profile& profile);

/// "xs from classify.s:20"
std::string describe(const Profile& profile, const Profile::Awaited& awaited);

}  // namespace lacuna
