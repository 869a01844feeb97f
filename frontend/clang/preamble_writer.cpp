#include "frontend/clang/preamble_writer.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/xxhash.h>

#include "frontend/clang/flags.hpp"
#include "frontend/clang/session.hpp"

namespace sluice::frontend {
namespace {

using Reach = PreambleWriter::Reach;

/// Whether the file there is one that each check reads anew.
bool is_checked(const clang::SourceManager& sources, clang::SourceLocation location, Reach reach) {
  const auto file = sources.getFileEntryRefForID(sources.getFileID(location));
  return file &&
         (is_sluice_path(file->getName()) || (reach != Reach::plain_headers && !sources.isInSystemHeader(location)));
}

class PreambleCallbacks final : public clang::PPCallbacks {
 public:
  PreambleCallbacks(PreambleWriter& writer, const clang::Preprocessor& preprocessor)
      : writer_(writer), sources_(preprocessor.getSourceManager()), language_(preprocessor.getLangOpts()) {}

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*keyword*/, llvm::StringRef name,
                          bool is_angled, clang::CharSourceRange /*range*/, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*search_path*/, llvm::StringRef /*relative_path*/,
                          const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (!file) return;
    const bool is_system = clang::SrcMgr::isSystem(kind);
    if (takes_plain_headers()) {
      if (is_sluice_path(name) && !is_checked(hash)) writer_.abandon();  // only its view is C++
      if (!is_sluice_path(name) && !is_system && is_checked(hash))
        writer_.include(file->getFileEntry().tryGetRealPathName());
      return;
    }
    const bool may_be_beside = !is_angled && sources_.isInSystemHeader(hash);
    if (is_system && !is_sluice_path(name) && !may_be_beside && is_checked(hash)) writer_.include(name);
  }

  void LexedFileChanged(clang::FileID id, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                        clang::FileID /*previous*/, clang::SourceLocation /*location*/) override {
    const auto file = sources_.getFileEntryRefForID(id);
    if (writer_.is_closed() || reason != LexedFileChangeReason::EnterFile || !file) return;
    if (is_checked(sources_.getLocForStartOfFile(id)) || (takes_plain_headers() && clang::SrcMgr::isSystem(kind)))
      return;
    writer_.note_header(fmt::format("{} {} {:x}", file->getName().str(), file->getModificationTime(),
                                    llvm::xxh3_64bits(sources_.getBufferData(id))));
  }

  void If(clang::SourceLocation keyword, clang::SourceRange /*condition*/, ConditionValueKind /*value*/) override {
    note_directive(keyword);
  }
  void Ifdef(clang::SourceLocation keyword, const clang::Token& /*name*/,
             const clang::MacroDefinition& /*definition*/) override {
    note_directive(keyword);
  }
  void Ifndef(clang::SourceLocation keyword, const clang::Token& /*name*/,
              const clang::MacroDefinition& /*definition*/) override {
    note_directive(keyword);
  }
  void PragmaDirective(clang::SourceLocation keyword, clang::PragmaIntroducerKind /*kind*/) override {
    const llvm::StringRef text = sources_.getCharacterData(keyword);
    if (text.starts_with("#pragma once")) return;
    note_directive(keyword);
    if (!text.starts_with("#pragma GCC system_header")) writer_.note_effect();
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override {
    note_directive(name.getLocation());
    if (!is_checked(name.getLocation())) return writer_.note_effect();
    const clang::MacroInfo& macro = *directive->getMacroInfo();
    const auto range = clang::CharSourceRange::getTokenRange(macro.getDefinitionLoc(), macro.getDefinitionEndLoc());
    writer_.note_macro(name.getIdentifierInfo()->getName(),
                       "#define " + clang::Lexer::getSourceText(range, sources_, language_).str());
  }

  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& definition,
                      const clang::MacroDirective* /*directive*/) override {
    note_directive(name.getLocation());
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (!definition) return;
    if (!is_checked(name.getLocation())) return writer_.note_effect();
    const bool is_own = is_checked(definition.getMacroInfo()->getDefinitionLoc());
    is_own ? writer_.note_macro(text, "#undef " + text.str()) : writer_.close();
  }

 private:
  bool is_checked(clang::SourceLocation location) const {
    return frontend::is_checked(sources_, location, writer_.reach());
  }
  bool takes_plain_headers() const { return writer_.reach() == Reach::plain_headers; }

  void note_directive(clang::SourceLocation location) const {
    if (!writer_.is_closed() && is_checked(location) && !sources_.isInSystemHeader(location)) writer_.note_own_text();
  }

  PreambleWriter& writer_;
  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
};

class PrecompileAction final : public clang::GeneratePCHAction {
 public:
  explicit PrecompileAction(std::string output) : output_(std::move(output)) {}

 private:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.getFrontendOpts().OutputFile = output_;
    compiler.getLangOpts().PCHInstantiateTemplates = 1;
    return true;
  }

  std::string output_;
};

}  // namespace

void PreambleWriter::listen_to(clang::Preprocessor& preprocessor) {
  sources_ = &preprocessor.getSourceManager();
  preprocessor.addPPCallbacks(std::make_unique<PreambleCallbacks>(*this, preprocessor));
}

void PreambleWriter::read(const clang::Token& token) {
  open_braces_ += (token.is(clang::tok::l_brace) ? 1 : 0) - (token.is(clang::tok::r_brace) ? 1 : 0);
  if (is_closed_) return;
  if (reach_ == Reach::leading_headers) {
    const clang::SourceLocation location = sources_->getExpansionLoc(token.getLocation());
    // Asking once for each run of a file's tokens is enough, and much quicker.
    const unsigned file = sources_->getFileID(location).getHashValue();
    if (std::exchange(last_file_, file) != file && is_checked(*sources_, location, reach_)) close();
  }
  note_effect();
}

void PreambleWriter::abandon() {
  close();
  text_ = includes_ = undefinitions_ = "";
}

void PreambleWriter::note_header(llvm::StringRef identity) {
  unkeyed_headers_ += identity.str() + '\n';
  if (entered_.insert(identity).second) note_effect();
}

void PreambleWriter::note_effect() {
  if (is_closed_ || unkeyed_headers_.empty()) return;
  key_ += std::exchange(unkeyed_macros_, {}) + std::exchange(unkeyed_headers_, {});
}

void PreambleWriter::include(llvm::StringRef name) {
  if (is_closed_ || open_braces_ > 0) return;  // the latter as in `extern "C" {`
  const std::string directive = fmt::format("#include <{}>\n", name.str());
  unkeyed_headers_.clear();
  unkeyed_macros_ += unseen_macros_;
  text_ += std::exchange(unseen_macros_, {}) + directive;
  undefinitions_ += std::exchange(unseen_undefinitions_, {});
  includes_ += directive;
}

void PreambleWriter::note_macro(llvm::StringRef name, const std::string& directive) {
  unseen_macros_ += directive + '\n';
  unseen_undefinitions_ += fmt::format("#undef {}\n", name.str());
}

// The unit will include each header again. Doing so here makes one that cannot bear it fail now.
std::string PreambleWriter::text() const { return text_ + includes_ + undefinitions_; }

void precompile(const std::string& header, const Options& options, const std::string& output, const std::string& base) {
  Options own{without_forced_headers(options.flags), options.resource_folder};
  // The user's headers would not be read again, so their warnings would be lost.
  own.reports_cpp_warnings = !base.empty();
  if (own.reports_cpp_warnings) own.flags.emplace_back("-Werror");
  PrecompileAction action(output);
  clang::IgnoringDiagConsumer later;
  Diagnostics ignored;
  run_clang({own, header, {options.resource_folder + "/view_prelude.hpp"}, {}, base}, action, later, ignored);
}

}  // namespace sluice::frontend
