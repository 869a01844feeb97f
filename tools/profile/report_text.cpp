#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "frontend/basic/utf8.hpp"
#include "tools/profile/results.hpp"
#include "tools/profile/statistics.hpp"

namespace sluice::profile {
namespace {

using Status = BlockResult::Status;

constexpr int figures_width = 22;

std::string spell(double number) { return fmt::format("{:.{}f}", number, number < 1000 ? 2 : 0); }

std::string figures_of(const BlockResult& block) {
  if (block.status == Status::never_reached) return fmt::format("{:>12}", "never");
  const double margin = std::max(block.interval.high - block.mean, block.mean - block.interval.low);
  const std::string mean = block.mean < 0.005 && block.mean > 0 ? fmt::format("{:.1g}", block.mean) : spell(block.mean);
  return fmt::format("{}{:>11}{}{}", block.is_hot ? '*' : ' ', mean, block.has_varied ? " +-" + spell(margin) : "",
                     block.status == Status::not_converged ? "?" : "");
}

/// Blanks that reach as far as the text does.
std::string blanks_for(std::string_view text) {
  std::string blanks;
  for (const char byte : text) {
    if (!frontend::is_continuation(byte)) blanks += byte == '\t' ? '\t' : ' ';
  }
  return blanks;
}

/// A function with the lambdas and local classes in it.
struct Passage {
  const Function* function;
  bool has_run = false;
  std::multimap<frontend::Offset, const BlockResult*> blocks;
  std::set<frontend::Offset> piece_starts;
};

std::vector<Passage> passages_of(const Results& results) {
  std::vector<Passage> passages;
  for (const FunctionResult& result : results.functions) {
    const Function* const last = passages.empty() ? nullptr : passages.back().function;
    if (last == nullptr || last->real_path != result.function->real_path ||
        !last->place.range.contains(result.function->place.range.begin))
      passages.push_back({result.function, false, {}, {}});
    passages.back().has_run |= result.blocks[0].status != Status::never_reached;
    for_each_block(result, [&](const analysis::SourceBlock& block, const BlockResult& each) {
      passages.back().blocks.emplace(block.pieces[0].begin, &each);
      for (const frontend::Range piece : block.pieces) passages.back().piece_starts.insert(piece.begin);
    });
  }
  return passages;
}

/// A block that starts a line's code stands beside it, and the others below, each with a caret.
std::string annotate(const Passage& passage) {
  const auto& [file, range] = passage.function->place;
  const unsigned first = file->position(range.begin).line;
  std::string text = fmt::format("\n{}:{}: {}\n", file->path(), first, passage.function->name);
  auto block = passage.blocks.begin();
  for (unsigned number = first; number <= file->position(range.end - 1).line; ++number) {
    const frontend::Range line = file->line_at(file->offset_of({number, 1}));
    const auto is_on_line = [&] { return block != passage.blocks.end() && block->first <= line.end; };
    const bool starts_line = is_on_line() && *passage.piece_starts.lower_bound(line.begin) == block->first;
    const std::string figures = starts_line ? figures_of(*(block++)->second) : "";
    text +=
        fmt::format("{:<{}}{:>5} |{}{}\n", figures, figures_width, number, line.empty() ? "" : " ", file->text(line));
    for (; is_on_line(); ++block) {
      text += fmt::format("{:<{}}      | {}^\n", figures_of(*block->second), figures_width,
                          blanks_for(file->text({line.begin, block->first})));
    }
  }
  return text;
}

std::string heading(const Results& results, const Options& options) {
  if (options.is_static)
    return fmt::format("Estimated runs of each block in one call of {}, or in one action.\n",
                       options.function.empty() ? "its function" : '\'' + options.function + '\'');
  return fmt::format("Mean runs of each block in one {}, from {} sample{}, with {:g}% intervals.\n",
                     options.runs_program ? "run of the program" : "call of '" + options.function + '\'',
                     results.samples, results.samples == 1 ? "" : "s", 100 * options.confidence);
}

std::string list_places(const char* title, const Words& places) {
  return places.empty() ? "" : fmt::format("{}: {}\n", title, fmt::join(places, ", "));
}

}  // namespace

std::string to_annotated_source(const Results& results, const Options& options) {
  std::string text = heading(results, options);
  Words never_called;
  Words never_reached;
  Words not_converged;
  double needed = least_samples;
  for (const Passage& passage : passages_of(results)) {
    const frontend::SourceFile& file = *passage.function->place.file;
    if (!passage.has_run) {
      never_called.push_back(fmt::format("{} ({}:{})", passage.function->name, file.path(),
                                         file.position(passage.function->place.range.begin).line));
      continue;
    }
    text += annotate(passage);
    for (const auto& [start, block] : passage.blocks) {
      const auto [line, column] = file.position(start);
      Words& list = block->status == Status::never_reached ? never_reached : not_converged;
      const bool is_listed = block->status == Status::never_reached || block->status == Status::not_converged;
      if (is_listed) list.push_back(fmt::format("{}:{}:{}", file.path(), line, column));
      needed = std::max(needed, std::ceil(block->samples_needed));
    }
  }
  text += fmt::format("\n* the hot core: the blocks that make {:g}% of all runs\n", 100 * core_share);
  text += list_places("never reached", never_reached) + list_places("never called", never_called);
  if (not_converged.empty()) return text;
  const auto [runs, share] = options.accuracy;
  return text + list_places("? did not converge", not_converged) +
         fmt::format("  an epsilon of {} needs about {:.0f} samples{}\n",
                     share > 0 ? fmt::format("{:g}%", 100 * share) : fmt::format("{:g}", runs), needed,
                     share > 0 ? "" : "; '--epsilon 10%' goes by each block's own mean");
}

}  // namespace sluice::profile
