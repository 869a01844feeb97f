#include "tools/tune/journal.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <fstream>

namespace sluice::tune {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

constexpr const char* format_name = "sluice-search";
constexpr int format_version = 1;

json::Value parse_line(llvm::StringRef line) { return llvm::expectedToOptional(json::parse(line)).value_or(nullptr); }

std::string line_of(json::Object object) { return llvm::formatv("{0}\n", json::Value(std::move(object))); }

}  // namespace

Journal::Journal(Path path, const std::string& identity, const search::Breeding& breeding)
    : path_(std::move(path)), breeding_(breeding) {
  if (const std::optional<std::string> text = tools::try_read(path_)) {
    if (read(*text, identity)) return;
    Path aside;
    for (int number = 1; aside.empty() || fs::exists(aside); ++number)
      aside = fmt::format("{}.{}", path_.string(), number);
    fs::rename(path_, aside);
    notes_.push_back(fmt::format(
        "the earlier search was of another program, input, objective or list of flags, or is damaged; it is now '{}'",
        aside.string()));
  }
  append(line_of(json::Object{{"format", format_name},
                              {"version", format_version},
                              {"identity", identity},
                              {"seed", breeding.seed},
                              {"islands", breeding.islands},
                              {"population", breeding.population},
                              {"migration_period", breeding.migration_period},
                              {"mutation", breeding.mutation}}));
}

bool Journal::read(llvm::StringRef text, const std::string& identity) {
  const auto [first_line, rest] = text.split('\n');
  const json::Value heading = parse_line(first_line);
  json::Path::Root root;
  json::ObjectMapper fields(heading, root);
  int version = 0;
  if (!fields || !fields.map("version", version)) return false;
  if (version > format_version) fail("'{}' is of a newer Sluice; give another '--out'", path_.string());
  std::string theirs;
  search::Breeding breeding;
  constexpr std::size_t largest = 1000;
  if (!fields.map("identity", theirs) || theirs != identity || !fields.map("seed", breeding.seed) ||
      !fields.map("islands", breeding.islands) || !fields.map("population", breeding.population) ||
      !fields.mapOptional("migration_period", breeding.migration_period) ||
      !fields.mapOptional("mutation", breeding.mutation) || breeding.migration_period < 1 ||
      breeding.islands - 1 >= largest || breeding.population - 1 >= largest)
    return false;
  breeding_ = breeding;
  int damaged = 0;
  for (const llvm::StringRef line : llvm::split(rest, '\n')) {
    if (line.trim().empty()) continue;
    std::optional<Trial> trial = trial_from(parse_line(line));
    trial ? remember(std::move(*trial)) : void(++damaged);
  }
  if (damaged > 0) notes_.push_back(fmt::format("passing over damaged lines in '{}': {}", path_.string(), damaged));
  if (!text.ends_with("\n")) append("\n");
  return true;
}

const Trial* Journal::find(const Candidate& candidate) const {
  const auto found = places_.find(candidate);
  return found != places_.end() ? &trials_[found->second] : nullptr;
}

const Trial* Journal::find_twin(const Trial& trial) const {
  const auto found = llvm::find_if(trials_, [&](const Trial& each) {
    return each.digest == trial.digest && each.candidate.settings == trial.candidate.settings;
  });
  return found != trials_.end() ? &*found : nullptr;
}

void Journal::add(Trial trial) {
  append(line_of(to_json(trial)));
  remember(std::move(trial));
}

void Journal::remember(Trial trial) {
  if (places_.emplace(trial.candidate, trials_.size()).second) trials_.push_back(std::move(trial));
}

void Journal::append(const std::string& line) const {
  if (!(std::ofstream(path_, std::ios::app) << line << std::flush))
    fail("cannot write '{}': {}", path_.string(), std::generic_category().message(errno));
}

}  // namespace sluice::tune
