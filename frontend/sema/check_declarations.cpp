// The rules about a filter's header, its redeclarations and overrides, and about synchronized members.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Index/USRGeneration.h>

#include <clang/AST/ASTLambda.h>

#include "frontend/sema/deduction.hpp"

namespace sluice::frontend {
namespace {

class DeclarationCheck {
 public:
  DeclarationCheck(Checker& checker, const clang::FunctionDecl& function)
      : checker_(checker),
        function_(function),
        types_(stream_types_of(&function)),
        spot_(checker.locator().spot(function.getLocation())) {}

  void run() {
    if (clang::isLambdaCallOperator(&function_)) return check_lambda();
    record_symbol();
    if (!checker_.unit().uses_sluice) return;
    check_redeclaration();
    check_overrides();
    check_synchronized();
    const std::optional<FilterId> id = spot_.file->syntax.filter_named_at(spot_.offset);
    if (!types_ || !id) return;
    if (function_.isConstexprSpecified() || function_.isConsteval()) error(message::unsupported_filter, "'constexpr'");
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function_);
    if (types_->is_deduced() && method != nullptr && method->isVirtual())
      error(message::unsupported_filter, "virtual and have deduced types");
    check_header(*types_, {spot_.file, *id});
    if (function_.isThisDeclarationADefinition() && !spot_.file->syntax.filters[*id].is_remote)
      check_not_declared_remote();
  }

 private:
  /// Attributes are taken from the definition, so the filter would stay on rank 0 in silence.
  void check_not_declared_remote() {
    for (const clang::FunctionDecl* other : function_.redecls()) {
      const Spot spot = checker_.locator().spot(other->getLocation());
      const std::optional<FilterId> id = spot ? spot.file->syntax.filter_named_at(spot.offset) : std::nullopt;
      if (id && spot.file->syntax.filters[*id].is_remote) return (void)error(message::remote_only_declared, name());
    }
  }

  void check_lambda() {
    const std::optional<WrittenFilter> written = types_ ? written_filter(checker_, function_) : std::nullopt;
    if (types_ && written) check_header(*types_, *written);
  }

  void check_header(const StreamTypes& types, const WrittenFilter& written) {
    check_element(types.input, written.syntax().input);
    check_element(types.output, written.syntax().output);
    for (const clang::QualType type : {types.input, types.output}) {
      if (!is_deduced(type)) note_element(checker_, type);
    }
    check_parameters();
    if (function_.isVariadic()) error(message::unsupported_filter, "variadic with '...'; use a parameter pack");
    if (!function_.isTemplateInstantiation()) record_facts(written.file->facts.filters[written.id]);
  }

  template <class... Arguments>
  Diagnostic& error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    return checker_.error(checker_.place(function_), format, std::forward<Arguments>(arguments)...);
  }

  std::string name() const { return function_.getNameAsString(); }

  void note_declaration(Diagnostic& diagnostic, const clang::FunctionDecl& other) const {
    const auto types = stream_types_of(&other);
    diagnostic.note(checker_.place(other), message::note_declared_as,
                    types ? "'" + checker_.spell(*types) + "'" : "a function");
  }

  void record_symbol() const {
    if (types_ && types_->is_deduced()) return;
    const bool may_clash = types_ || function_.isMain() || function_.getReturnType()->isVoidType();
    if (!may_clash || function_.isTemplated() || function_.isTemplateInstantiation() ||
        !function_.isExternallyVisible() || llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function_)) {
      return;
    }
    llvm::SmallString<128> id;
    if (clang::index::generateUSRForDecl(&function_, id)) return;
    Symbol symbol{id.str().str(), function_.getQualifiedNameAsString(), {}, checker_.place(function_)};
    if (types_)
      symbol.stream_types = checker_.spell({types_->input.getCanonicalType(), types_->output.getCanonicalType()});
    symbol.is_defined = function_.isThisDeclarationADefinition();
    symbol.is_used = function_.isUsed() && !function_.getCanonicalDecl()->isPureVirtual();
    checker_.unit().symbols.push_back(std::move(symbol));
  }

  void check_redeclaration() {
    const clang::FunctionDecl* const earlier = function_.getPreviousDecl();
    if (earlier == nullptr || function_.isInvalidDecl()) return;
    const auto earlier_types = stream_types_of(earlier);
    if (types_.has_value() != earlier_types.has_value()) {
      note_declaration(error(message::filter_and_function, name()), *earlier);
    } else if (types_ && earlier_types && function_.getFriendObjectKind() == clang::Decl::FOK_None &&
               earlier->getFriendObjectKind() == clang::Decl::FOK_None && !checker_.same(*types_, *earlier_types)) {
      note_declaration(error(message::stream_types_differ, name()), *earlier);
    }
  }

  void check_overrides() {
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function_);
    if (method == nullptr || !method->isFirstDecl()) return;
    bool is_sound = types_ && !types_->is_deduced();
    for (const clang::CXXMethodDecl* base : method->overridden_methods()) {
      const auto inherited = stream_types_of(base);
      if (types_.has_value() != inherited.has_value()) {
        note_declaration(
            error(message::override_kind, types_ ? "filter" : "function", name(), types_ ? "function" : "filter"),
            *base);
      } else if (types_ && inherited && !types_->is_dependent() && !types_->is_deduced()) {
        is_sound &= check_override_types(*types_, *base, *inherited);
      }
    }
    if (is_sound && method->size_overridden_methods() > 0) plan_override(checker_, *method);
  }

  bool check_override_types(const StreamTypes& own, const clang::CXXMethodDecl& base, const StreamTypes& inherited) {
    const auto fits = [&](clang::QualType from, clang::QualType to) {
      return checker_.same(from, to) || checker_.connects(from, to);
    };
    if (!fits(inherited.input, own.input)) {
      note_declaration(
          error(message::override_input, name(), checker_.spell(inherited.input), checker_.spell(own.input)), base);
    } else if (!fits(own.output, inherited.output)) {
      note_declaration(
          error(message::override_output, name(), checker_.spell(inherited.output), checker_.spell(own.output)), base);
    } else {
      return true;
    }
    return false;
  }

  /// A base with synchronized members that cannot find the object around it, and does not start where that does.
  const clang::CXXRecordDecl* find_base_apart(const clang::CXXRecordDecl& record, bool is_apart) const {
    for (const clang::CXXBaseSpecifier& each : record.bases()) {
      const clang::CXXRecordDecl* const base = each.getType()->getAsCXXRecordDecl();
      const bool lies_apart = is_apart || each.isVirtual() ||
                              !checker_.context().getASTRecordLayout(&record).getBaseClassOffset(base).isZero();
      const auto locks_object = [](const clang::CXXMethodDecl* method) {
        return !method->isStatic() && is_synchronized(*method);
      };
      if (lies_apart && !base->isPolymorphic() && llvm::any_of(base->methods(), locks_object)) return base;
      if (const clang::CXXRecordDecl* const found = find_base_apart(*base, lies_apart)) return found;
    }
    return nullptr;
  }

  /// The runtime finds an object's bases in the description of its type, which these two flags together rule out.
  void check_bases_can_be_locked(const clang::CXXMethodDecl& method) {
    const clang::LangOptions& language = checker_.context().getLangOpts();
    const clang::CXXRecordDecl& record = *method.getParent();
    if (language.RTTI || language.CXXExceptions || method.isStatic() || record.isDependentContext() ||
        record.isInvalidDecl())
      return;
    if (const clang::CXXRecordDecl* const base = find_base_apart(record, /*is_apart=*/false))
      error(message::synchronized_needs_types, base->getNameAsString());
  }

  void check_synchronized() {
    if (!is_synchronized(function_)) return;
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function_);
    if (method == nullptr) {
      error(message::synchronized_non_member);
      return;
    }
    if (!function_.doesThisDeclarationHaveABody() || function_.isDefaulted()) return;
    check_bases_can_be_locked(*method);
    const clang::Stmt* body = function_.getBody();
    if (const auto* const attempt = llvm::dyn_cast_or_null<clang::CXXTryStmt>(body)) body = attempt->getTryBlock();
    if (body == nullptr) return;
    if (body->getBeginLoc().isMacroID()) {
      error(message::construct_in_macro, "a '#define'");
    } else if (const Spot brace = checker_.locator().spot(body->getBeginLoc())) {
      brace.file->facts.lock_guards[brace.offset] = method->isStatic() ? method->getParent()->getNameAsString() : "";
    }
  }

  void check_element(clang::QualType type, Range written) {
    if (type->isVoidType() || (type->isDependentType() && !type->isReferenceType())) return;
    const Place place{spot_.file->syntax.file, written};
    if (type->isReferenceType()) {
      checker_.error(place, message::reference_element, checker_.spell(type))
          .fix(written, checker_.spell(type.getNonReferenceType().getUnqualifiedType()));
    } else if (type->isRecordType() && !checker_.is_complete(type)) {
      if (function_.isThisDeclarationADefinition())
        checker_.error(place, message::incomplete_element, checker_.spell(type));
    } else if (type->isArrayType() || type->isFunctionType() || !checker_.moves(type)) {
      checker_.error(place, message::unmovable_element, checker_.spell(type));
    }
  }

  void check_parameters() {
    for (const clang::ParmVarDecl* parameter : function_.parameters()) {
      const clang::QualType type = parameter->getType();
      if (!type->isRecordType() || type->isDependentType() || parameter->isInvalidDecl()) continue;
      if (checker_.is_complete(type) && !checker_.moves(type)) {
        checker_.error(checker_.place(*parameter), message::unmovable_parameter, checker_.spell(type));
      }
    }
  }

  void record_facts(FilterFacts& facts) const {
    facts.is_known = true;
    facts.needs_inline = types_ && types_->is_deduced() && !function_.isInlineSpecified() && !function_.isTemplated() &&
                         !function_.getLexicalDeclContext()->isRecord() && !function_.isLocalExternDecl();
    facts.has_c_linkage = function_.isExternC() || function_.isInExternCContext();
    facts.parameters.clear();
    for (const clang::ParmVarDecl* parameter : function_.parameters()) facts.parameters.push_back(describe(*parameter));
  }

  Parameter describe(const clang::ParmVarDecl& declaration) const {
    const Locator& locator = checker_.locator();
    const clang::QualType type = declaration.getType();
    Parameter parameter;
    parameter.name = declaration.getName();
    parameter.range = locator.place(declaration.DeclaratorDecl::getSourceRange()).range;
    // An unnamed parameter's location is the token behind the place for its name.
    parameter.name_offset = locator.spot(declaration.getLocation()).offset;
    parameter.is_pack = declaration.isParameterPack();
    parameter.is_const_object = type.isConstQualified() && !type->isScalarType() && !parameter.is_pack;
    parameter.may_be_unused = declaration.hasAttr<clang::UnusedAttr>();
    return parameter;
  }

  Checker& checker_;
  const clang::FunctionDecl& function_;
  std::optional<StreamTypes> types_;
  Spot spot_;
};

}  // namespace

bool is_synchronized(const clang::FunctionDecl& function) {
  return llvm::any_of(function.specific_attrs<clang::AnnotateAttr>(),
                      [](const clang::AnnotateAttr* each) { return each->getAnnotation() == synchronized_annotation; });
}

void check_declaration(Checker& checker, const clang::FunctionDecl& function) {
  DeclarationCheck(checker, function).run();
}

}  // namespace sluice::frontend
