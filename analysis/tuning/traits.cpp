#include "analysis/tuning/traits.hpp"

#include <llvm/ADT/Sequence.h>

#include <array>
#include <functional>

#include "analysis/tuning/cost.hpp"

namespace sluice::analysis {
namespace {

/// Whether a library's function may wait for another thread: on a pipe, a socket, a lock file or a queue of its own.
bool may_wait_for_thread(llvm::StringRef name, bool is_self_contained) {
  static constexpr std::array names{"read",       "readv",  "write",        "writev", "send",  "sendto",  "sendmsg",
                                    "open",       "fopen",  "fread",        "fgets",  "fgetc", "getc",    "getline",
                                    "operator>>", "fscanf", "flock",        "lockf",  "pause", "sigwait", "pop",
                                    "push",       "pull",   "pthread_join", "fwrite", "fputs", "mq_send", "mq_receive"};
  if (name.contains("sleep")) return false;
  return waits(name) || (!is_self_contained && (llvm::is_contained(names, name) || name.contains("wait")));
}

bool is_watch(const Instruction& step) {
  return step.op == Op::lock || step.op == Op::try_lock || (step.op == Op::load && step.has(Flag::atomic));
}

bool is_watch(llvm::StringRef function) {
  return function.contains("sleep") || function.starts_with("try_acquire") || function == "stop_requested";
}

}  // namespace

TraitFinder::TraitFinder(const Functions& functions)
    : functions_(functions), effects_(indirect_target() + 1), callers_(effects_.size()) {
  const Module& program = functions.module();
  for (const Global& global : program.globals) {
    if (global.is_thread_local) thread_locals_.insert(global.id);
  }
  for (const Function& function : program.functions) add_calls(function);
  for (const Function& function : program.functions) add_own_effects(function);
  const auto is_main = [&](const Function& each) { return program.names[each.id] == "main"; };
  if (llvm::none_of(program.functions, is_main) || llvm::any_of(program.functions, std::mem_fn(&Function::is_assumed)))
    add(indirect_target(), unseen_effects);

  for (const Function& function : program.functions) {
    const auto polls = [&](BlockId block) { return is_polling_loop(function, block); };
    if (llvm::any_of(llvm::seq(size_of(function.blocks)), polls)) add(index_of(function), spins);
  }
}

Id TraitFinder::index_of(const Function& function) const {
  return static_cast<Id>(&function - functions_.module().functions.data());
}

void TraitFinder::add_calls(const Function& function) {
  for (const Instruction& each : function.code) {
    const bool calls = each.op == Op::call || each.op == Op::start;
    for (const ValueId operand : llvm::drop_begin(each.operands, calls ? 1 : 0)) {
      if (const Function* const escaping = functions_.at(function.code[operand]))
        callers_[index_of(*escaping)].push_back(indirect_target());
    }
    if (!calls) continue;
    const auto targets = functions_.targets_of(function, each);
    for (const Function* target : targets) callers_[index_of(*target)].push_back(index_of(function));
    if (targets.empty()) callers_[indirect_target()].push_back(index_of(function));
  }
}

void TraitFinder::add_own_effects(const Function& function) {
  unsigned effects = function.is_assumed ? unseen_effects : 0;
  for (const Instruction& each : function.code) {
    if (each.op == Op::global && thread_locals_.contains(each.name)) effects |= uses_thread_locals;
    if (each.op == Op::wait) effects |= blocks;
    if (is_watch(each)) effects |= watches;
  }
  for (const Block& block : function.blocks) {
    for (const LibraryUse& use : block.library_uses) {
      const llvm::StringRef name = functions_.module().names[use.name];
      if (name == thread_local_use) effects |= uses_thread_locals;
      if (name == "yield" || name == "sched_yield") effects |= spins;
      if (is_watch(name)) effects |= watches;
      if (may_wait_for_thread(name, use.is_self_contained)) effects |= blocks;
    }
  }
  add(index_of(function), effects);
}

/// Gives the effects to a function and to all that can call it.
void TraitFinder::add(Id vertex, unsigned effects) {
  for (llvm::SmallVector<Id> pending{vertex}; !pending.empty();) {
    const Id each = pending.pop_back_val();
    if ((effects_[each] & effects) == effects) continue;
    effects_[each] |= effects;
    llvm::append_range(pending, callers_[each]);
  }
}

/// Whether a block starts a loop that may go on until another thread ends it: it watches something, and no exit depends
/// on a variable that it changes. A compare-and-swap loop waits only for threads that are running already.
bool TraitFinder::is_polling_loop(const Function& function, BlockId header) const {
  const ControlFlow& flow = functions_.flow_of(function);
  if (flow.loop_of(header) != header) return false;
  bool is_watching = false;
  for (BlockId block = header; block < function.blocks.size(); ++block) {
    if (!flow.is_in_loop(block, header)) continue;
    for (const LibraryUse& use : function.blocks[block].library_uses) {
      const llvm::StringRef name = functions_.module().names[use.name];
      if (name.starts_with("compare_exchange")) return false;
      is_watching |= is_watch(name);
    }
    for (const Instruction& each : function.code_of(function.blocks[block])) {
      if (each.op == Op::next || each.op == Op::push) return false;
      const auto is_watcher = [&](const Function* callee) { return (effects_[index_of(*callee)] & watches) != 0; };
      is_watching |=
          is_watch(each) || (each.op == Op::call && llvm::any_of(functions_.targets_of(function, each), is_watcher));
    }
  }
  return is_watching && !flow.is_counted(header);
}

FilterTraits TraitFinder::traits_of(const Function& filter) const {
  const unsigned effects = effects_[index_of(filter)];
  const bool is_task = filter.input == "void" && filter.output == "void";
  const Module& program = functions_.module();
  const bool is_channel_sink = filter.name == "channel::sink" && filter.site != none &&
                               program.files[program.sites[filter.site].file].is_library;
  FilterTraits traits;
  (is_channel_sink ? traits.may_be_closed : traits.may_leave) = functions_.flow_of(filter).leaves_early();
  traits.uses_thread_locals = !is_task && (effects & uses_thread_locals) != 0;
  traits.may_block = is_task && (effects & blocks) != 0;
  traits.may_spin = is_task && (effects & spins) != 0;
  return traits;
}

}  // namespace sluice::analysis
