#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/JSON.h>

#include "frontend/basic/utf8.hpp"
#include "tools/pipeline/profile_use.hpp"
#include "tools/profile/results.hpp"

namespace sluice::profile {
namespace {

namespace json = llvm::json;
using frontend::as_utf8;

const char* name_of(BlockResult::Status status) {
  return std::array{"converged", "not converged", "never reached", "estimated"}[static_cast<std::size_t>(status)];
}

/// With the fewest digits that give the same double again.
void write_number(json::OStream& out, double number) { out.rawValue(fmt::format("{}", number)); }

void write_number(json::OStream& out, llvm::StringRef key, double number) {
  out.attributeBegin(key);
  write_number(out, number);
  out.attributeEnd();
}

void write_blocks(json::OStream& out, const FunctionResult& result) {
  const frontend::SourceFile& file = *result.function->place.file;
  for_each_block(result, [&](const analysis::SourceBlock& block, const BlockResult& each) {
    const frontend::LineColumn start = file.position(block.pieces[0].begin);
    const frontend::Offset end = std::ranges::max(block.pieces, {}, &frontend::Range::end).end;
    out.object([&] {
      out.attribute("file", as_utf8(file.path()));
      out.attribute("line", start.line);
      out.attribute("column", start.column);
      out.attribute("last_line", file.position(end - 1).line);
      out.attribute("function", as_utf8(result.function->name));
      write_number(out, "mean", each.mean);
      out.attributeBegin("interval");
      out.rawValue(fmt::format("[{}, {}]", each.interval.low, each.interval.high));
      out.attributeEnd();
      out.attribute("status", name_of(each.status));
      out.attribute("hot", each.is_hot);
    });
  });
}

/// What tools/pipeline/profile_use.cpp reads.
void write_function(json::OStream& out, const FunctionResult& result) {
  const Function& function = *result.function;
  const double units = result.blocks[function.unit].mean;
  if (units == 0) return;
  const frontend::Range text = function.place.range;
  std::vector<std::string> pieces;
  for_each_block(result, [&](const analysis::SourceBlock& block, const BlockResult& each) {
    for (const frontend::Range piece : block.pieces) {
      if (text.contains(piece.begin) && piece.end <= text.end)
        pieces.push_back(
            fmt::format("[{}, {}, {}]", piece.begin - text.begin, piece.end - text.begin, each.mean / units));
    }
  });
  out.object([&] {
    out.attribute("name", as_utf8(function.name));
    out.attribute("length", text.end - text.begin);
    out.attribute("digest", tools::hash_text(function.place.file->text(text)));
    out.attributeBegin("pieces");
    out.rawValue(fmt::format("[{}]", fmt::join(pieces, ", ")));
    out.attributeEnd();
  });
}

void write_sampling(json::OStream& out, const Results& results, const Options& options) {
  out.attribute("samples", results.samples);
  out.attribute("converged", results.has_converged);
  write_number(out, "epsilon", options.accuracy.runs);
  if (options.accuracy.share > 0) write_number(out, "relative_epsilon", options.accuracy.share);
  write_number(out, "confidence", options.confidence);
  out.attribute("seed", options.seed);
  out.attribute("counters", results.counters);
  out.attribute("failed_samples", results.failures);
  out.attributeArray("failures", [&] {
    for (const auto& [number, outcome] : results.first_failures) {
      out.value(json::Object{{"sample", number},
                             {"fault", outcome.fault},
                             {"input", as_utf8(outcome.input)},
                             {"errors", as_utf8(outcome.errors)}});
    }
  });
}

}  // namespace

std::string to_json(const Results& results, const Options& options) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, 2);
  out.object([&] {
    out.attribute("format", tools::profile_format);
    out.attribute("version", tools::profile_version);
    const char* const sampled = options.runs_program ? "program" : "function";
    out.attribute("method", options.is_static ? "static" : sampled);
    if (!options.is_static) write_sampling(out, results, options);
    out.attributeArray("blocks", [&] {
      for (const FunctionResult& each : results.functions) write_blocks(out, each);
    });
    out.attributeArray("functions", [&] {
      for (const FunctionResult& each : results.functions) write_function(out, each);
    });
  });
  return text + '\n';
}

}  // namespace sluice::profile
