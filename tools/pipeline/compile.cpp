#include "tools/pipeline/compile.hpp"

#include <algorithm>
#include <deque>

#include "frontend/basic/invariant.hpp"
#include "tools/pipeline/coverage.hpp"
#include "tools/support/depfile.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

/// The commands are those of the program's sources, and then the runtime's.
void run_compiler(const std::vector<Words>& commands, const Program& program, const Compiler& compiler) {
  const std::optional<std::size_t> failed = run_all(commands);
  if (!failed) return;
  if (*failed >= program.sources.size()) fail("the C++ compiler '{}' cannot build Sluice's runtime", compiler.name());
  throw Failure(Status::program_error, fmt::format("the C++ compiler '{}' failed on '{}'", compiler.name(),
                                                   program.sources[*failed].path.string()));
}

/// Adds the files that were read, and those whose absence decided which file an #include found.
void add_inputs(const CheckedSource& source, const Path& folder, Inputs& inputs) {
  std::vector<Path> search_path;
  for (std::size_t i = 1; i < source.flags.size(); ++i) {
    if (llvm::is_contained({"-I", "-iquote", "-isystem"}, source.flags[i - 1]))
      search_path.emplace_back(source.flags[i]);
  }
  std::vector<std::string> others = parse_depfile(try_read(folder / "depends").value_or(""));
  std::erase_if(others, [&](const std::string& file) { return file.starts_with(folder.string()); });
  for (const frontend::UnitFile& file : source.unit.files) {
    inputs.emplace(file.source().path(), hash_text(file.source().text()));
    if (file.is_system) continue;
    for (const std::string& name : file.sought_names) {
      others.push_back(Path(file.source().path()).parent_path() / name);
      for (const Path& searched : search_path) others.push_back(searched / name);
    }
  }
  for (const std::string& file : others) {
    if (!inputs.contains(file)) inputs.emplace(file, hash_file(file));
  }
}

void add_link_inputs(const BuildOptions& options, Inputs& inputs) {
  for (const Path& object : options.objects) inputs.emplace(object, hash_file(object));
  for (const std::string& folder : options.link_inputs) {
    for (const std::string& library : options.link_inputs) {
      if (!folder.starts_with("-L") || !library.starts_with("-l")) continue;
      const Path archive = Path(folder.substr(2)) / ("lib" + library.substr(2) + ".a");
      inputs.emplace(archive, hash_file(archive));
    }
  }
}

/// A launcher such as ccache knows a file again only under the same path. With coverage or a profile the path is
/// random, so that it has no hit: it would neither restore the notes nor see that the profile has changed.
TemporaryFolder workspace_for(const Program& program) {
  const auto is_about_profiles = [](const std::string& flag) { return flag.starts_with("-fprofile-"); };
  std::string purpose;
  for (const CheckedSource& source : program.sources) {
    if (coverage_of(source.flags) != codegen::Coverage::none || llvm::any_of(source.flags, is_about_profiles))
      return TemporaryFolder();
    purpose += absolute(source.path).string() + '\n';
  }
  return TemporaryFolder(purpose);
}

/// The files of gcov's notes that a build's compiler commands write.
class CoverageNotes {
 public:
  explicit CoverageNotes(const Compiler& compiler) : compiler_(compiler) {}

  /// Returns the flags that have the source's notes go there, if it has any.
  Words add(const CheckedSource& source, const Path& notes) {
    if (coverage_of(source.flags) != codegen::Coverage::arcs) return {};
    if (llvm::is_contained(files_, notes))
      fail("two sources would both write '{}'; compile them with '-c'", notes.string());
    return flags_for_notes(files_.emplace_back(notes), compiler_.is_clang());
  }

  /// After the commands have run.
  const std::vector<Path>& finish() const {
    for (const Path& notes : files_) {
      reveal_coroutines(notes);
      std::error_code ignored;
      std::filesystem::remove(Path(notes).replace_extension(".gcda"), ignored);  // they count another build's lines
    }
    return files_;
  }

 private:
  const Compiler& compiler_;
  std::vector<Path> files_;
};

}  // namespace

codegen::Generated lower(const BuildOptions& options, const Program& program, const CheckedSource& source,
                         const Path& header_folder, const std::string& header_prefix, Reporter& reporter) {
  const frontend::Activity activity("while lowering '%s'", source.path.c_str());
  codegen::LoweringOptions lowering;
  lowering.may_fuse = source.may_fuse;
  lowering.keeps_columns = options.keeps_columns;
  // Whoever compiles the result of `emit` knows of no overlays.
  lowering.coverage =
      std::min(coverage_of(source.flags), options.keeps_columns ? codegen::Coverage::regions : codegen::Coverage::arcs);
  if (options.is_movable) lowering.output_folder = weakly_canonical(absolute(header_folder).parent_path());
  codegen::Generated generated =
      codegen::generate(source.unit, program.repairs, source.tuning, lowering, header_prefix);
  reporter.report(generated.diagnostics);
  if (!generated.headers.empty()) make_folder(header_folder);
  for (const codegen::GeneratedHeader& header : generated.headers) write_file(header_folder / header.name, header.text);
  write_overlays(generated, header_folder);
  return generated;
}

Words without_forcing(const Words& flags, const std::vector<std::string>& headers) {
  Words others;
  for (const std::string& flag : flags) {
    // The name may be one that the compiler looks for in the include folders.
    const auto is_named = [&](const std::string& header) {
      std::error_code ignored;
      return exists(Path(flag), ignored) ? equivalent(Path(flag), header, ignored) : header.ends_with('/' + flag);
    };
    if (!others.empty() && others.back() == "-include" && llvm::any_of(headers, is_named)) {
      others.pop_back();
    } else {
      others.push_back(flag);
    }
  }
  return others;
}

Words flags_for_lowered(const Words& flags, const std::vector<std::string>& source_folders, const Path& header_folder) {
  Words more = Words{"-Wno-trigraphs"} + overlay_flags(flags, header_folder);  // `??(` is an operator here
  for (const std::string& folder : source_folders) {
    // A folder that is named twice would become a system's, and move to the end.
    const auto names_it = [&](const std::string& flag, const std::string& value) {
      std::error_code ignored;
      return (flag == "-I" || flag == "-iquote") && std::filesystem::equivalent(value, folder, ignored);
    };
    if (std::ranges::adjacent_find(flags, names_it) == flags.end()) more.insert(more.end(), {"-idirafter", folder});
  }
  return more;
}

Words compile_command(const BuildOptions& options, const Program& program, const CheckedSource& source,
                      const Compiler& compiler, const Path& folder, Reporter& reporter) {
  make_folder(folder);
  const codegen::Generated generated = lower(options, program, source, folder, "", reporter);
  Words command = compiler.command() + without_forcing(source.flags, generated.forced_headers) +
                  counter_flags(source.flags) + Words{"-isystem", resource_folder() / "include"};
  Path input = source.path;
  if (is_c_source(input)) command = command + Words{"-x", "c"};
  if (!generated.is_original) {
    input = folder / (source.path.filename().string() + ".cpp");
    write_file(input, generated.text);
    command = command + flags_for_lowered(source.flags, generated.source_folders, folder);
    // The same source should give the same object wherever it was lowered.
    command.push_back(fmt::format("-ffile-prefix-map={}=.", folder.string()));
    // Clang's notes name this file for its own helper functions, and it will be gone when gcov looks for it.
    if (coverage_of(source.flags) == codegen::Coverage::arcs && compiler.is_clang())
      command.push_back(fmt::format("-fdebug-prefix-map={}={}", input.string(), source.path.string()));
  }
  return command + Words{"-MD", "-MT", "object", "-MF", folder / "depends", "-c", input} +
         compiler.profile_flags(source.flags, source.path);
}

Words link_flags(const BuildOptions& options, const Program& program) {
  return program.sources.empty() ? Words{"-pthread"} + options.compile_flags : program.sources[0].flags;
}

bool needs_runtime(const BuildOptions& options, const Program& program) {
  const auto uses_sluice = [](const CheckedSource& source) { return source.unit.uses_sluice; };
  const auto names_a_library = [](const std::string& word) { return word.starts_with("-l") || word.ends_with(".a"); };
  return options.mpi_flags || !options.objects.empty() || std::ranges::any_of(options.link_inputs, names_a_library) ||
         std::ranges::any_of(program.sources, uses_sluice) || !program.repairs.empty();
}

void compile_objects(const BuildOptions& options, const Program& program, const Compiler& compiler,
                     Reporter& reporter) {
  const SignalGuard signals;
  const TemporaryFolder workspace = workspace_for(program);
  std::vector<Path> outputs;
  std::deque<PendingFile> objects;
  CoverageNotes notes(compiler);
  std::vector<Words> commands;
  for (const CheckedSource& source : program.sources) {
    const Path output = options.output.value_or(source.path.filename().replace_extension(".o"));
    if (llvm::is_contained(outputs, output)) fail("two sources would both be compiled to '{}'", output.string());
    outputs.push_back(output);
    const Path folder = workspace.path() / std::to_string(commands.size());
    commands.push_back(compile_command(options, program, source, compiler, folder, reporter) +
                       notes.add(source, Path(output).replace_extension(".gcno")) +
                       Words{"-o", objects.emplace_back(output).path()});
  }
  run_compiler(commands, program, compiler);
  notes.finish();
  for (std::size_t i = 0; i < program.sources.size(); ++i) {
    objects[i].commit();
    if (std::filesystem::is_regular_file(outputs[i])) save_summary(program.sources[i], outputs[i]);
    write_dependencies(options, program.sources[i], outputs[i]);
  }
}

Inputs compile_and_link(const BuildOptions& options, const Program& program, const Compiler& compiler,
                        const Path& output, Reporter& reporter) {
  const SignalGuard signals;
  const TemporaryFolder workspace = workspace_for(program);
  PendingFile executable(output);
  const auto folder_of = [&](std::size_t index) { return workspace.path() / std::to_string(index); };
  std::vector<Words> commands;
  Words link_inputs = options.link_inputs;
  CoverageNotes notes(compiler);
  for (std::size_t i = 0; i < program.sources.size(); ++i) {
    const Path object = folder_of(i) / (program.sources[i].path.filename().string() + ".o");
    // `run` has its executable in the cache, where nobody would look for the notes.
    const Path& source = program.sources[i].path;
    const Path own_notes = options.output ? notes_for_program(*options.output, source, program.sources.size() == 1)
                                          : source.filename().replace_extension(".gcno");
    commands.push_back(compile_command(options, program, program.sources[i], compiler, folder_of(i), reporter) +
                       notes.add(program.sources[i], own_notes) + Words{"-o", object});
    std::ranges::replace(link_inputs, program.sources[i].path.string(), object.string());
  }

  const Words flags = link_flags(options, program);
  RuntimeBuild runtime(compiler, flags);
  if (needs_runtime(options, program)) {
    for (Words& command : runtime.commands()) commands.push_back(std::move(command));
    link_inputs = runtime.objects() + link_inputs + runtime.libraries();
  }
  std::optional<RuntimeBuild> mpi;
  if (options.mpi_flags && !llvm::is_contained(link_inputs, "-shared")) {
    llvm::append_range(commands, mpi.emplace(compiler, flags, *options.mpi_flags).commands());
    link_inputs = mpi->objects() + link_inputs + Words{"-Wl,--wrap=main"};
  }
  if (!program.linked_verdicts.empty()) {
    const Path verdicts = workspace.path() / "verdicts.cpp";
    const Path object = workspace.path() / "verdicts.o";
    write_file(verdicts, codegen::lower_linked_verdicts(program.linked_verdicts));
    commands.push_back(runtime.command_for(verdicts, object));
    link_inputs.insert(link_inputs.begin(), object);
  }
  // The runtime's threads and records outlive each statement, so a plug-in has to stay when it is closed.
  if (llvm::is_contained(link_inputs, "-shared") && needs_runtime(options, program))
    link_inputs.emplace_back("-Wl,-z,nodelete");
  run_compiler(commands, program, compiler);
  runtime.commit();
  if (mpi) mpi->commit();
  if (run_all({compiler.command() + flags + link_inputs + Words{"-o", executable.path()}})) {
    throw Failure(Status::program_error, "linking failed");
  }
  executable.commit();

  Inputs inputs;
  for (std::size_t i = 0; i < program.sources.size(); ++i) add_inputs(program.sources[i], folder_of(i), inputs);
  add_link_inputs(options, inputs);
  for (const Path& file : notes.finish()) inputs.emplace(file, hash_file(file));
  return inputs;
}

void write_dependencies(const BuildOptions& options, const CheckedSource& source, const Path& output) {
  const DependencyOptions& wanted = options.dependencies;
  if (!wanted.is_wanted) return;
  std::vector<std::string> files;
  for (const frontend::UnitFile& file : source.unit.files) {
    if (!file.is_system || !wanted.skips_system_headers) files.push_back(file.source().path());
  }
  llvm::append_range(files, options.models);
  const Words targets = wanted.targets.empty() ? Words{escape_for_make(output.string())} : wanted.targets;
  write_file(wanted.file.empty() ? Path(output).replace_extension(".d") : wanted.file,
             format_depfile(targets, files, wanted.adds_phony_targets));
}

}  // namespace sluice::tools
