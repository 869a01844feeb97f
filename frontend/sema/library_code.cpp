// Tells the instantiations that are a library's own business from those that may call the program.
#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>

#include "frontend/sema/checker.hpp"

namespace sluice::frontend {
namespace {

/// Whether the program's own declarations are among the template arguments of something. If unsure, they are.
class Involvement {
 public:
  explicit Involvement(const Locator& locator) : locator_(locator) {}

  bool of(const clang::Decl& declaration) {
    if (const auto known = known_.find(&declaration); known != known_.end()) return known->second;
    const auto* const outer = llvm::dyn_cast<clang::Decl>(declaration.getDeclContext());
    const bool is_involved = locator_.is_users(declaration.getLocation()) || of(arguments_of(declaration)) ||
                             (llvm::isa<clang::TagDecl, clang::FunctionDecl>(outer) && of(*outer));
    return known_[&declaration] = is_involved;
  }

 private:
  static llvm::ArrayRef<clang::TemplateArgument> arguments_of(const clang::Decl& declaration) {
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration))
      return instance->getTemplateArgs().asArray();
    const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
    const auto* const list = function != nullptr ? function->getTemplateSpecializationArgs() : nullptr;
    return list != nullptr ? list->asArray() : llvm::ArrayRef<clang::TemplateArgument>();
  }

  bool of(llvm::ArrayRef<clang::TemplateArgument> arguments) {
    return llvm::any_of(arguments, [this](const clang::TemplateArgument& argument) {
      switch (argument.getKind()) {
        case clang::TemplateArgument::Type: return of(argument.getAsType());
        case clang::TemplateArgument::Pack: return of(argument.getPackAsArray());
        case clang::TemplateArgument::Integral: return false;
        default: return true;
      }
    });
  }

  bool of(clang::QualType type) {
    const clang::Type& plain = *type.getNonReferenceType()->getPointeeOrArrayElementType();
    if (plain.isPointerType()) return of(plain.getPointeeType());
    const clang::TagDecl* const tag = plain.getAsTagDecl();
    return tag != nullptr ? of(*tag) : !plain.isBuiltinType();
  }

  const Locator& locator_;
  llvm::DenseMap<const clang::Decl*, bool> known_;
};

}  // namespace

void skip_library_code(clang::Sema& sema, const Locator& locator) {
  Involvement involvement(locator);
  std::erase_if(sema.PendingInstantiations, [&](const clang::Sema::PendingImplicitInstantiation& pending) {
    auto* const function = llvm::dyn_cast<clang::FunctionDecl>(pending.first);
    if (function == nullptr || involvement.of(*function)) return false;
    sema.UndefinedButUsed.erase(function->getCanonicalDecl());  // or Clang would warn that it has no definition
    return true;
  });
}

}  // namespace sluice::frontend
