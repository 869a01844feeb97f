#include "frontend/clang/session.hpp"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/DiagnosticDriver.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>

#include "frontend/clang/flags.hpp"
#include "frontend/clang/versions.hpp"

namespace sluice::frontend {
namespace {

/// The paths of LLVM's files are absolute, or else start at the folder of this program.
std::string path_in_llvm(const char* path) {
  const std::filesystem::path program = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  return (program.parent_path() / path).lexically_normal();
}

std::vector<std::string> command_line(const ClangRun& run) {
  std::vector<std::string> words{
      path_in_llvm(SLUICE_CLANG_PROGRAM),      "-fsyntax-only", "-resource-dir",
      path_in_llvm(SLUICE_CLANG_RESOURCE_DIR), "-isystem",      run.options.resource_folder + "/include"};
  for (const std::string& prelude : run.preludes) words.insert(words.end(), {"-include", prelude});
  llvm::append_range(words, flags_for_clang(run.options.flags));
  // The flags may be meant for GCC; `??(` is an operator here; and probing a type draws errors on purpose.
  words.insert(words.end(),
               {"-Wno-unknown-warning-option", "-Wno-trigraphs", "-Wno-pragma-once-outside-header", "-Wno-fatal-errors",
                "-ferror-limit=0", "-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0"});
  if (!run.options.reports_cpp_warnings) words.emplace_back("-w");
  words.insert(words.end(), {"-x", run.main_path.ends_with(".c") ? "c" : "c++", "--", run.main_path});
  return words;
}

/// GCC knows processors and conventions that Clang does not. The checks can do without them.
void forget_unknown_targets(clang::TargetOptions& target) {
  clang::IgnoringDiagConsumer ignored;
  const versions::Engine engine(ignored);
  for (std::string* name : {&target.CPU, &target.ABI}) {
    clang::TargetOptions tried = target;
    const llvm::IntrusiveRefCntPtr<clang::TargetInfo> made = versions::make_target(engine, tried);
    if (made != nullptr) return;
    name->clear();
  }
}

}  // namespace

std::vector<std::string> flags_for_clang(const std::vector<std::string>& flags) {
  std::vector<std::string> words;
  for (const Flag& flag : read_flags(flags)) {
    // Clang would try to read a profile that may be GCC's, and knows fewer values of the others, which only shape code.
    if (flag.kind != Flag::Kind::compile || flag.name.starts_with("-fprofile-use") || flag.name == "-mtune=" ||
        flag.name == "-mfpmath=")
      continue;
    llvm::append_range(
        words, flag.name == "-include" ? decltype(words){"-Xclang", flag.name, "-Xclang", flag.value} : flag.words);
  }
  return words;
}

std::string builtin_header_folder() { return path_in_llvm(SLUICE_CLANG_RESOURCE_DIR "/include"); }

void run_clang(const ClangRun& run, clang::FrontendAction& action, clang::DiagnosticConsumer& consumer,
               Diagnostics& diagnostics) {
  const std::vector<std::string> words = command_line(run);
  std::vector<const char*> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) arguments.push_back(word.c_str());

  // What the driver says about single flags is for the C++ compiler to judge, which may be another one.
  clang::TextDiagnosticBuffer complaints;
  const versions::Engine engine(complaints);
  clang::CreateInvocationOptions how;
  how.Diags = engine.get();
  how.RecoverOnError = true;
  std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(arguments, how);
  if (invocation == nullptr) {
    diagnostics.error({}, "{}", complaints.err_begin() != complaints.err_end() ? complaints.err_begin()->second : "");
    return;
  }
  forget_unknown_targets(invocation->getTargetOpts());
  invocation->getFrontendOpts().DisableFree = false;
  clang::PreprocessorOptions& preprocessor = invocation->getPreprocessorOpts();
  const auto replace = [&](const std::string& path, std::string_view text) {
    preprocessor.addRemappedFile(path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
  };
  for (const SourceRef& file : run.options.unsaved) replace(file->path(), file->text());
  for (const auto& [path, text] : run.texts) replace(path, text);
  preprocessor.ImplicitPCHInclude = run.precompiled;
  invocation->getHeaderSearchOpts().ModulesValidateSystemHeaders = true;

  versions::make_compiler(std::move(invocation), consumer)->ExecuteAction(action);
}

Locator::Locator(Unit& unit, std::span<const std::optional<EditedText>> views) : unit_(unit), views_(views) {
  for (std::size_t i = 0; i < unit.files.size(); ++i) {
    llvm::sys::fs::UniqueID identity{};
    if (!llvm::sys::fs::getUniqueID(unit.files[i].real_path, identity)) by_identity_.emplace(identity, i);
  }
}

std::optional<std::size_t> Locator::index_of(clang::FileID id) const {
  const auto [entry, is_new] = by_id_.try_emplace(id);
  if (!is_new) return entry->second;
  if (id == sources_->getMainFileID() && !unit_.files.empty()) {
    entry->second = 0;
  } else if (const auto file = sources_->getFileEntryRefForID(id)) {
    const auto known = by_identity_.find(file->getUniqueID());
    if (known != by_identity_.end()) entry->second = known->second;
  }
  return entry->second;
}

Spot Locator::spot(clang::SourceLocation location) const {
  if (location.isInvalid()) return {};
  const auto [id, offset] = sources_->getDecomposedLoc(sources_->getFileLoc(location));
  const std::optional<std::size_t> index = index_of(id);
  if (!index) return {};
  if (*index >= views_.size() || !views_[*index]) return {&unit_.files[*index], offset, false};
  const EditedText::Origin origin = views_[*index]->origin_of(offset);  // NOLINT(bugprone-unchecked-optional-access)
  return {&unit_.files[*index], origin.offset, origin.is_inserted};
}

Offset Locator::end_of(clang::SourceLocation token) const {
  const clang::SourceLocation last =
      sources_->isMacroArgExpansion(token) ? sources_->getFileLoc(token) : sources_->getExpansionRange(token).getEnd();
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.CPlusPlus20 = 1;
  language.RawStringLiterals = language.DollarIdents = 1;
  const Spot start = spot(last);
  return start.offset + (start.is_inserted ? 0 : clang::Lexer::MeasureTokenLength(last, *sources_, language));
}

Place Locator::place(clang::SourceRange range) const {
  const Spot first = spot(range.getBegin());
  if (!first) return {};
  const bool ends_in_file = spot(range.getEnd()).file == first.file;
  const auto size = static_cast<Offset>(first.file->source().text().size());
  const Offset end = std::min(ends_in_file ? end_of(range.getEnd()) : first.offset, size);
  return {first.file->syntax.file, {first.offset, std::max(first.offset, end)}};
}

std::string Locator::with_users_columns(std::string text) const {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const std::optional<EditedText>& view = views_[i];
    if (!view) continue;
    const SourceFile& file = unit_.files[i].source();
    const std::string name = file.path() + ':';
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
      llvm::StringRef rest = llvm::StringRef(text).substr(at + name.size());
      LineColumn shown{};
      if (rest.consumeInteger(10, shown.line) || !rest.consume_front(":") || rest.consumeInteger(10, shown.column))
        continue;
      const Offset edited = SourceFile("", view->text).offset_of(shown);
      const auto [line, column] = file.position(view->origin_of(edited).offset);
      text.replace(at + name.size(), text.size() - rest.size() - at - name.size(), fmt::format("{}:{}", line, column));
    }
  }
  return text;
}

bool Locator::is_users(clang::SourceLocation location) const {
  const Spot where = spot(location);
  return where && (where.file->is_sluice || !where.file->is_system);
}

}  // namespace sluice::frontend
