// Dependency files in make's format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::tools {

std::string escape_for_make(std::string_view path);

/// `targets` are escaped already. With `adds_phony_targets`, make survives the removal of a header.
std::string format_depfile(const std::vector<std::string>& targets, const std::vector<std::string>& files,
                           bool adds_phony_targets);

/// The files of a rule with one plain target.
std::vector<std::string> parse_depfile(std::string_view text);

}  // namespace sluice::tools
