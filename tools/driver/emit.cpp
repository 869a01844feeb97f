// `sluice emit`.
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/compile.hpp"
#include "tools/pipeline/steps.hpp"

namespace sluice::tools {

void emit_command(const CommandLine& line, Reporter& reporter) {
  check_unknown_flags(line);
  const Program program = examine(line, reporter);
  const CheckedSource& source = program.sources[0];
  if (line.output && *line.output != "-") {
    const Path headers = line.output->string() + ".headers";
    const bool is_spellable = headers.filename().string().find('"') == std::string::npos;
    const Path prefix = (is_spellable ? headers.filename() : std::filesystem::absolute(headers)) / "";
    write_file(*line.output, lower(line, program, source, headers, prefix, reporter).text);
    write_dependencies(line, source, *line.output);
  } else {
    const Path headers = cache_folder("headers") / hash_text(source.unit.files[0].real_path);
    llvm::outs() << lower(line, program, source, headers, headers / "", reporter).text;
    write_dependencies(line, source, source.path.filename().replace_extension(".o"));
    mark_used(headers);
    prune_cache(headers.parent_path());
  }
}

}  // namespace sluice::tools
