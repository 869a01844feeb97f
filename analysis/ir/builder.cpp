#include "analysis/ir/builder.hpp"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace sluice::analysis {
namespace {

bool has_effect(const Instruction& instruction) {
  return instruction.op == Op::parameter || instruction.op == Op::allocate || instruction.op >= Op::load;
}

}  // namespace

/// mem2reg: turns scalar variables into values, after Braun and others, "Simple and Efficient Construction of Static
/// Single Assignment Form" (2013).
class Builder::Promotion {
 public:
  explicit Promotion(Builder& builder)
      : builder_(builder), code_(builder.function_.code), is_promoted_(builder.is_scalar_) {}

  void run() {
    find_escapes();
    std::vector<std::pair<ValueId, BlockId>> early_loads;
    for (const BlockId block : builder_.blocks_.ids()) {
      for (const ValueId id : builder_.blocks_[block].code) {
        if (rewrite(id, block)) early_loads.emplace_back(id, block);
      }
    }
    for (const auto& [id, block] : early_loads) {
      const ValueId value = value_on_entry(variable_of(id), block);
      become(id, value);
    }
    // Filling a phi may add more of them.
    for (std::size_t i = 0; i < phis_.size(); ++i) fill(phis_[i]);  // NOLINT(modernize-loop-convert)
    while (remove_trivial_phis()) {
    }
    for (Instruction& instruction : code_) {
      for (ValueId& operand : instruction.operands) operand = resolve(operand);
    }
    for (const Phi& phi : phis_) {
      std::vector<ValueId>& code = builder_.blocks_[phi.block].code;
      code.insert(code.begin(), phi.value);
    }
  }

 private:
  struct Phi {
    ValueId value;
    VariableId variable;
    BlockId block;
  };

  void find_escapes() {
    for (const Instruction& instruction : code_) {
      const bool is_access = instruction.op == Op::load || instruction.op == Op::store;
      // A value could not show that a filter's variable may keep what an earlier action has left in it.
      const bool stays_in_memory = instruction.has(Flag::may_fail) && builder_.function_.is_filter;
      for (const ValueId operand : llvm::drop_begin(instruction.operands, is_access && !stays_in_memory ? 1 : 0)) {
        if (code_[operand].op == Op::local) is_promoted_[code_[operand].variable()] = false;
      }
    }
  }

  VariableId variable_of(ValueId access) const { return code_[code_[access].operands[0]].variable(); }

  /// Returns true for a load whose value comes from another block.
  bool rewrite(ValueId id, BlockId block) {
    const Instruction& instruction = code_[id];
    if (instruction.op != Op::load && instruction.op != Op::store) return false;
    if (code_[instruction.operands[0]].op != Op::local || !is_promoted_[variable_of(id)]) return false;
    const VariableId variable = variable_of(id);
    if (instruction.op == Op::store) {
      become(id, instruction.operands[1]);
      last_values_[{variable, block}] = id;
      return false;
    }
    const auto last = last_values_.find({variable, block});
    if (last == last_values_.end()) return true;
    become(id, last->second);
    return false;
  }

  /// A filter keeps the access as an alias, so that a warning about its state can point there.
  void become(ValueId access, ValueId value) {
    const std::string& name = builder_.function_.variables[variable_of(access)].name;
    const bool is_kept = builder_.function_.is_filter && !name.empty();
    code_[access] = {Op::alias, {}, code_[access].site, is_kept ? builder_.names_.add(name) : none, 0, {value}};
    if (!is_kept) replacements_[access] = value;
  }

  ValueId value_on_entry(VariableId variable, BlockId block) {
    while (builder_.blocks_[block].predecessors.size() == 1) {
      block = builder_.blocks_[block].predecessors[0];
      if (const auto last = last_values_.find({variable, block}); last != last_values_.end()) return last->second;
    }
    const auto [entry, is_new] = entry_values_.try_emplace({variable, block}, code_.end_id());
    if (is_new) {
      code_.emplace_back().op = block == entry_block ? Op::compute : Op::phi;
      phis_.push_back({entry->second, variable, block});
    }
    return entry->second;
  }

  void fill(Phi phi) {
    for (const BlockId from : builder_.blocks_[phi.block].predecessors) {
      const auto last = last_values_.find({phi.variable, from});
      const ValueId value = last != last_values_.end() ? last->second : value_on_entry(phi.variable, from);
      code_[phi.value].operands.push_back(value);
    }
  }

  bool remove_trivial_phis() {
    bool removed = false;
    for (const Phi& phi : llvm::reverse(phis_)) {
      if (replacements_.contains(phi.value)) continue;
      llvm::SmallVector<ValueId, 4> others;
      for (const ValueId operand : code_[phi.value].operands) {
        if (resolve(operand) != phi.value) others.push_back(resolve(operand));
      }
      if (others.empty() || !llvm::all_equal(others)) continue;
      replacements_[phi.value] = others[0];
      removed = true;
    }
    return removed;
  }

  ValueId resolve(ValueId value) {
    const auto replacement = replacements_.find(value);
    if (replacement == replacements_.end()) return value;
    return replacement->second = resolve(replacement->second);
  }

  Builder& builder_;
  Table<ValueId, Instruction>& code_;
  Table<VariableId, bool> is_promoted_;
  llvm::DenseMap<std::pair<VariableId, BlockId>, ValueId> last_values_;
  llvm::DenseMap<std::pair<VariableId, BlockId>, ValueId> entry_values_;
  llvm::DenseMap<ValueId, ValueId> replacements_;
  std::vector<Phi> phis_;
};

Builder::Builder(Names& names) : names_(names), blocks_(1) {}

BlockId Builder::add_block() { return blocks_.add({}); }

void Builder::end_block(Op op, llvm::ArrayRef<ValueId> operands, llvm::ArrayRef<BlockId> successors) {
  SLUICE_CHECK(op >= Op::jump);
  emit(op, operands);
  blocks_[current_].successors.assign(successors.begin(), successors.end());
}

VariableId Builder::add_variable(Variable variable, bool is_scalar) {
  is_scalar_.push_back(is_scalar);
  return function_.variables.add(std::move(variable));
}

ValueId Builder::emit(Op op, llvm::ArrayRef<ValueId> operands, Flags flags) {
  const ValueId id = function_.code.add({op, flags, site, none, 0, {operands.begin(), operands.end()}});
  blocks_[current_].code.push_back(id);
  return id;
}

ValueId Builder::emit_numbered(Op op, std::int64_t number, llvm::ArrayRef<ValueId> operands, Flags flags) {
  const ValueId id = emit(op, operands, flags);
  function_.code[id].number = number;
  return id;
}

ValueId Builder::emit_named(Op op, NameId name, llvm::ArrayRef<ValueId> operands, Flags flags) {
  const ValueId id = emit(op, operands, flags);
  function_.code[id].name = name;
  return id;
}

std::optional<std::int64_t> Builder::known_number(ValueId value) const {
  const Instruction& made = function_.code[value];
  return made.op == Op::constant ? std::optional(made.number) : std::nullopt;
}

void Builder::emit_optional(bool repeats, llvm::function_ref<void()> emit_body) {
  const BlockId head = add_block();
  const BlockId body = add_block();
  const BlockId after = add_block();
  end_block(Op::jump, {}, {head});
  continue_in(head);
  end_block(Op::branch, {}, {body, after});
  continue_in(body);
  emit_body();
  end_block(Op::jump, {}, {repeats ? head : after});
  continue_in(after);
}

void Builder::emit_unless_null(ValueId pointer, llvm::function_ref<void()> emit_body) {
  const BlockId body = add_block();
  const BlockId after = add_block();
  end_block(Op::branch, {pointer}, {body, after});
  function_.code.back().flags = Flag::owning;
  continue_in(body);
  emit_body();
  end_block(Op::jump, {}, {after});
  continue_in(after);
}

Function Builder::finish() {
  order_blocks();
  Promotion(*this).run();
  compact();
  return std::move(function_);
}

/// Keeps the blocks that can be reached, in reverse postorder.
void Builder::order_blocks() {
  std::vector<BlockId> postorder;
  Table<BlockId, BlockId> position(blocks_.size(), none);
  std::vector<std::pair<BlockId, std::size_t>> path{{entry_block, blocks_[entry_block].successors.size()}};
  position[entry_block] = entry_block;
  while (!path.empty()) {
    auto& [block, left] = path.back();
    if (left == 0) {
      postorder.push_back(block);
      path.pop_back();
    } else if (const BlockId next = blocks_[block].successors[--left]; std::exchange(position[next], next) == none) {
      path.emplace_back(next, blocks_[next].successors.size());
    }
  }
  Table<BlockId, OpenBlock> ordered;
  for (const BlockId block : llvm::reverse(postorder)) position[block] = ordered.add(std::move(blocks_[block]));
  for (const BlockId block : ordered.ids()) {
    for (BlockId& successor : ordered[block].successors) {
      successor = position[successor];
      ordered[successor].predecessors.push_back(block);
    }
  }
  blocks_ = std::move(ordered);
}

Table<ValueId, bool> Builder::find_live() const {
  Table<ValueId, bool> is_live(function_.code.size());
  std::vector<ValueId> pending;
  for (const OpenBlock& block : blocks_) {
    llvm::copy_if(block.code, std::back_inserter(pending), [&](ValueId id) { return has_effect(function_.code[id]); });
  }
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (is_live[id]) continue;
    is_live[id] = true;
    llvm::append_range(pending, function_.code[id].operands);
  }
  return is_live;
}

/// Numbers the live instructions block by block. A value from a block that cannot be reached is unknown.
void Builder::compact() {
  const Table<ValueId, bool> is_live = find_live();
  const ValueId unknown(0);
  Table<ValueId, ValueId> position(function_.code.size(), unknown);
  Table<ValueId, Instruction> code(1);
  for (const OpenBlock& open : blocks_) {
    const ValueId begin = function_.blocks.empty() ? unknown : code.end_id();
    for (const ValueId id : open.code) {
      if (is_live[id]) position[id] = code.add(std::move(function_.code[id]));
    }
    function_.blocks.push_back({begin, code.end_id(), open.successors, open.library_uses, open.statements});
  }
  for (Instruction& instruction : code) {
    for (ValueId& operand : instruction.operands) operand = position[operand];
  }
  code.shrink_to_fit();
  function_.code = std::move(code);
}

}  // namespace sluice::analysis
