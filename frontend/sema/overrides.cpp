// Overrides with other stream types. C++ cannot override with another return type, so such a filter gets a name of
// its own, and a bridge under the old name overrides for it.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/QualTypeNames.h>

#include <algorithm>

#include "frontend/sema/checker.hpp"

namespace sluice::frontend {
namespace {

const clang::CXXMethodDecl* pattern_of(const clang::CXXMethodDecl& method) {
  const clang::FunctionDecl* const pattern = method.getTemplateInstantiationPattern(/*ForDefinition=*/false);
  return pattern != nullptr ? llvm::cast<clang::CXXMethodDecl>(pattern->getCanonicalDecl()) : nullptr;
}

/// One text serves all instantiations, so types that depend on a template parameter always count as others.
bool overrides_with_open_types(const clang::CXXMethodDecl& method) {
  const clang::CXXMethodDecl* const pattern = pattern_of(method);
  const clang::CXXMethodDecl& written = pattern != nullptr ? *pattern : method;
  const auto types = stream_types_of(&written);
  return types && types->is_dependent() && written.size_overridden_methods() > 0;
}

/// The most times that the stream types change on a way from a first virtual filter to this one.
unsigned count_type_changes(const Checker& checker, const clang::FunctionDecl& filter) {
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(filter.getCanonicalDecl());
  const auto own = stream_types_of(method);
  if (!own) return 0;
  unsigned most = 0;
  for (const clang::CXXMethodDecl* base : method->overridden_methods()) {
    const auto inherited = stream_types_of(base);
    if (!inherited) continue;
    const bool changes = overrides_with_open_types(*method) || !checker.same(*own, *inherited);
    most = std::max(most, count_type_changes(checker, *base) + (changes ? 1 : 0));
  }
  return most;
}

class OverrideCheck {
 public:
  OverrideCheck(Checker& checker, const clang::CXXMethodDecl& filter)
      : checker_(checker), filter_(filter), own_name_(lowered_name(checker, filter)) {}

  void run() {
    if (const clang::CXXMethodDecl* const clash = find_clash(filter_)) {
      return refuse(*clash, "it overrides filters of unrelated classes whose stream types differ");
    }
    const clang::CXXMethodDecl* const pattern = pattern_of(filter_);
    if (pattern == nullptr) return record(filter_, bridges());
    if (pattern->size_overridden_methods() == filter_.size_overridden_methods()) return;
    record_for_dependent_base(*pattern);
  }

 private:
  /// Finds two overridden filters that have one name in C++, but two return types.
  const clang::CXXMethodDecl* find_clash(const clang::CXXMethodDecl& method) {
    const auto types = stream_types_of(&method);
    if (!types) return nullptr;
    const auto [known, is_new] = types_by_name_.emplace(lowered_name(checker_, method), *types);
    if (!is_new && !checker_.same(known->second, *types)) return &method;
    for (const clang::CXXMethodDecl* base : method.overridden_methods()) {
      if (const clang::CXXMethodDecl* const clash = find_clash(*base)) return clash;
    }
    return nullptr;
  }

  std::vector<Bridge> bridges() const {
    std::vector<Bridge> result;
    for (const clang::CXXMethodDecl* base : filter_.overridden_methods()) {
      const std::string lowered = lowered_name(checker_, *base);
      const std::string name = lowered.empty() ? filter_.getNameAsString() : lowered;
      const auto types = stream_types_of(base);
      if (!types || lowered == own_name_ || std::ranges::count(result, name, &Bridge::name) > 0) continue;
      const std::string dependent_base = written_dependent_base(*base);
      result.push_back(dependent_base.empty() ? Bridge{name, spell(types->input), spell(types->output), {}}
                                              : Bridge{name, {}, {}, dependent_base});
    }
    return result;
  }

  /// The template's own words for the base class that brings `inherited`, if that depends on a parameter.
  std::string written_dependent_base(const clang::CXXMethodDecl& inherited) const {
    const clang::CXXMethodDecl* const pattern = pattern_of(filter_);
    if (pattern == nullptr || llvm::is_contained(pattern->overridden_methods(), &inherited)) return {};
    for (const clang::CXXBaseSpecifier& base : filter_.getParent()->bases()) {
      const clang::CXXRecordDecl& type = *base.getType()->getAsCXXRecordDecl();
      if (&type != inherited.getParent() && !type.isDerivedFrom(inherited.getParent())) continue;
      const clang::SourceRange written = base.getTypeSourceInfo()->getTypeLoc().getSourceRange();
      const Spot spot = checker_.locator().spot(written.getBegin());
      return spot ? spot.file->syntax.spell(checker_.locator().place(written).range) : "";
    }
    return {};
  }

  /// The template itself overrides nothing yet, so its instantiations decide, and they must agree.
  void record_for_dependent_base(const clang::CXXMethodDecl& pattern) {
    const clang::CXXMethodDecl& base = **filter_.begin_overridden_methods();
    const FilterFacts* const facts = facts_of(pattern);
    if (facts == nullptr) return;
    const std::vector<Bridge> needed = bridges();
    const auto is_pack = [](const clang::CXXBaseSpecifier& each) { return each.isPackExpansion(); };
    if (facts->is_override_known && (facts->own_name != own_name_ || facts->bridges != needed)) {
      refuse(base, "only some instantiations of its template change them");
    } else if (!needed.empty() &&
               (base.getAccess() == clang::AS_private || llvm::any_of(pattern.getParent()->bases(), is_pack))) {
      refuse(base, "its template cannot name that filter");
    } else {
      record(pattern, needed);
    }
  }

  void record(const clang::CXXMethodDecl& written, const std::vector<Bridge>& needed) const {
    for (const clang::FunctionDecl* declaration : written.redecls()) {
      FilterFacts* const facts = facts_of(*declaration);
      if (facts == nullptr) continue;
      facts->own_name = own_name_;
      facts->is_override_known = pattern_of(filter_) != nullptr;
      if (declaration->isFirstDecl()) facts->bridges = needed;
    }
  }

  FilterFacts* facts_of(const clang::FunctionDecl& declaration) const {
    const Spot spot = checker_.locator().spot(declaration.getLocation());
    const std::optional<FilterId> id = spot ? spot.file->syntax.filter_named_at(spot.offset) : std::nullopt;
    return id ? &spot.file->facts.filters[*id] : nullptr;
  }

  void refuse(const clang::CXXMethodDecl& base, const char* reason) const {
    Diagnostic& error =
        checker_.error(checker_.place(filter_), message::override_unsupported, filter_.getNameAsString(), reason);
    if (const auto types = stream_types_of(&base))
      error.note(checker_.place(base), message::note_declared_as, "'" + checker_.spell(*types) + "'");
  }

  std::string spell(clang::QualType type) const {
    clang::PrintingPolicy policy = checker_.context().getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    return clang::TypeName::getFullyQualifiedName(type.getCanonicalType(), checker_.context(), policy);
  }

  Checker& checker_;
  const clang::CXXMethodDecl& filter_;
  std::string own_name_;
  std::map<std::string, StreamTypes> types_by_name_;
};

}  // namespace

std::string lowered_name(const Checker& checker, const clang::FunctionDecl& filter) {
  const unsigned changes = count_type_changes(checker, filter);
  if (changes == 0) return {};
  return fmt::format("sluice_{}_{}", filter.getIdentifier() != nullptr ? filter.getName().str() : "operator", changes);
}

void plan_override(Checker& checker, const clang::CXXMethodDecl& filter) { OverrideCheck(checker, filter).run(); }

}  // namespace sluice::frontend
