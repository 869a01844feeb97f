// Finds the functions of a module, and those that a call may reach, without a points-to analysis.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <memory>

#include "analysis/ir/control_flow.hpp"

namespace sluice::analysis {

class Functions {
 public:
  explicit Functions(const Module& module) : module_(module), flows_(module.functions.size()) {
    for (const Function& function : module.functions) by_id_[function.id] = &function;
    for (const Override& each : module.overrides) {
      if (const Function* const target = by_id_.lookup(each.function)) overrides_[each.member].push_back(target);
    }
  }

  const Module& module() const { return module_; }

  /// The function whose address an instruction gives, or null.
  const Function* at(const Instruction& value) const {
    return value.op == Op::function ? by_id_.lookup(value.name) : nullptr;
  }

  /// What a `call` or `start` names, or null if it goes through a pointer.
  const Function* named_by(const Function& caller, const Instruction& call) const {
    return at(caller.code[call.operands[0]]);
  }

  /// The same, or for a virtual call the overrides that the program has. Empty if that is not known.
  llvm::SmallVector<const Function*, 1> targets_of(const Function& caller, const Instruction& call) const {
    if (call.has(Flag::dispatch)) return overrides_.lookup(call.name);
    const Function* const named = named_by(caller, call);
    return named != nullptr ? llvm::SmallVector<const Function*, 1>{named} : llvm::SmallVector<const Function*, 1>{};
  }

  const ControlFlow& flow_of(const Function& function) const {
    std::unique_ptr<ControlFlow>& flow = flows_[&function - module_.functions.data()];
    if (flow == nullptr) flow = std::make_unique<ControlFlow>(function);
    return *flow;
  }

 private:
  const Module& module_;
  llvm::DenseMap<NameId, const Function*> by_id_;
  llvm::DenseMap<NameId, llvm::SmallVector<const Function*, 1>> overrides_;
  mutable std::vector<std::unique_ptr<ControlFlow>> flows_;
};

}  // namespace sluice::analysis
