// Finds the abnormal exits of a statement in Clang's AST, such as a call that may throw. The profiler ends a block
// there. It over-approximates: what it cannot see may leave.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "frontend/sema/checker.hpp"

namespace sluice::analysis {

bool destructor_may_throw(clang::QualType type);

/// Whether code has an #if, of which the C++ compiler may take another branch than Clang does.
bool has_conditionals(const frontend::Place& code);

class Exits {
 public:
  explicit Exits(const frontend::Checker& checker) : checker_(checker) {}

  /// By an exception, `exit`, `longjmp`, a suspension, or a `push` of a cancelled filter. If unsure, it may.
  bool may_leave(const clang::Stmt* code);

 private:
  bool scan(const clang::Stmt* code);
  bool scan_call(const clang::FunctionDecl* callee);

  const frontend::Checker& checker_;
  llvm::DenseMap<const clang::FunctionDecl*, bool> known_;
  llvm::DenseSet<const clang::FunctionDecl*> seen_;  // in this query, with no way out so far
};

}  // namespace sluice::analysis
