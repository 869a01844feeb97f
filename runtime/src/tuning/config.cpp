#include <sluice/tuning/config.hpp>

#include <algorithm>
#include <optional>

namespace sluice::detail {
namespace {

constexpr std::string_view config_heading = "sluice-tuning";
constexpr std::string_view config_version = "1";
constexpr std::string_view blanks = " \t\r";

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Takes what comes before the next separator.
std::string_view take_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return trim(part);
}

// A name may hold `=`, as in `operator=`, but a value never does.
std::optional<Assignment> parse_assignment(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string_view::npos || text.find('\0') != std::string_view::npos) return std::nullopt;
  Assignment result{std::string(trim(text.substr(0, sign))), std::string(trim(text.substr(sign + 1)))};
  return result.name.empty() || result.value.empty() ? std::nullopt : std::optional(result);
}

constexpr std::string_view hex_digits = "0123456789abcdef";

/// Writes as \xHH what would end the line, be trimmed or start a comment.
std::string escape_name(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<unsigned char>(name[i]);
    const bool is_at_edge = i == 0 || i + 1 == name.size();
    if (byte < ' ' || byte == '\\' || (is_at_edge && (byte == ' ' || byte == '#'))) {
      text += {'\\', 'x', hex_digits[byte / 16], hex_digits[byte % 16]};
    } else {
      text += name[i];
    }
  }
  return text;
}

std::string unescape_name(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    const bool is_escape = text.size() >= 4 && text.starts_with("\\x") &&
                           text.substr(2, 2).find_first_not_of(hex_digits) == std::string_view::npos;
    name += is_escape ? static_cast<char>((hex_digits.find(text[2]) * 16) + hex_digits.find(text[3])) : text[0];
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return name;
}

/// Returns false, with the fault noted, unless the line names this format and version.
bool check_heading(std::string_view line, Config& config) {
  const std::string_view version = line.starts_with(config_heading) ? trim(line.substr(config_heading.size())) : "";
  if (version == config_version) return true;
  config.is_newer =
      !version.empty() && version[0] != '0' && version.find_first_not_of("0123456789") == std::string::npos;
  config.fault = config.is_newer ? "it has version " + std::string(version) + ", and this program reads version 1"
                                 : "it does not start with the line 'sluice-tuning 1'";
  return false;
}

}  // namespace

bool matches(std::string_view pattern, std::string_view name) noexcept {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // The earliest place for each piece leaves the most for the rest.
  for (std::size_t next = 0; (next = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(next + 1)) {
    const std::size_t found = name.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + next);
  }
  return name.ends_with(pattern);
}

std::vector<Assignment> parse_pins(std::string_view text, std::vector<std::string>& rejected) {
  std::vector<Assignment> pins;
  while (!text.empty()) {
    const std::string_view part = take_part(text, ',');
    if (const std::optional<Assignment> pin = parse_assignment(part)) {
      pins.push_back(*pin);
    } else if (!part.empty()) {
      rejected.emplace_back(part);
    }
  }
  return pins;
}

Config parse_config(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Config config;
  bool has_heading = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_part(text, '\n');
    if (line.empty() || line.starts_with('#')) continue;
    if (!has_heading) {
      has_heading = check_heading(line, config);
      if (!has_heading) return config;
    } else if (const std::optional<Assignment> value = parse_assignment(line)) {
      config.values.push_back({unescape_name(value->name), value->value});
    } else {
      return {{}, "line " + std::to_string(number) + " is not of the form 'name = value'"};
    }
  }
  if (!has_heading) config.fault = "it is empty";
  return config;
}

std::string format_config(const std::vector<Assignment>& values) {
  std::string text = std::string(config_heading) + ' ' + std::string(config_version) + '\n';
  for (const auto& [name, value] : values) text += escape_name(name) + " = " + value + '\n';
  return text;
}

}  // namespace sluice::detail
