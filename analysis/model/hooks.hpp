// Finds the program's functions that a library's template calls by name: its customisation points, or hooks.
//
// `std::sort` calls the `operator<` of its elements, and `fmt::format` a `formatter`, though no argument names them.
// This is reachability over the bodies that Clang has instantiated, whatever the conditions in them, so it
// over-approximates. It misses a call that is virtual, that stands in compiled code, or that changes an object of the
// library's own.
#pragma once

#include <clang/AST/Decl.h>
#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "analysis/model/described.hpp"

namespace sluice::analysis {

class Hooks {
 public:
  using Functions = std::vector<const clang::FunctionDecl*>;

  explicit Hooks(Described& described) : described_(described) {}

  /// Leaves out what the models call themselves: constructors, destructors, callables and the members of a lock.
  Functions of(const clang::FunctionDecl& library_function);

 private:
  const Functions& named_in(const clang::FunctionDecl& library_function);

  Described& described_;
  llvm::DenseMap<const clang::FunctionDecl*, Functions> named_;
  llvm::DenseMap<const clang::FunctionDecl*, Functions> hooks_;
};

}  // namespace sluice::analysis
