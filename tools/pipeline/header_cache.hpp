// Keeps precompiled the system headers that sources start with, since parsing them is most of a check. It decides which
// are worth a place in the cache; frontend/clang/precompiled_header.hpp stores them.
#pragma once

#include <string>

#include "frontend/frontend.hpp"

namespace sluice::tools {

/// Gives the path of the headers' precompiled form, or an empty string. If it `may_write`, it makes that form when it
/// meets them for the second time, so a single build pays nothing.
std::string find_precompiled(const frontend::LeadingHeaders& headers, const frontend::Options& options, bool may_write);

}  // namespace sluice::tools
