#include "analysis/ir/caller.hpp"

#include "analysis/ir/builder.hpp"

namespace sluice::analysis {

Function make_caller(const Function& filter, frontend::Replication replication, Names& names) {
  Builder code(names);
  code.function().id = names.add(names[filter.id] + ".caller");
  code.function().stages.emplace_back().replication = replication;
  std::vector<ValueId> operands{code.emit_named(Op::function, filter.id)};
  for (const Instruction& each : filter.code) {
    if (each.op != Op::parameter) continue;
    operands.push_back(each.has(Flag::pointer) ? code.emit(Op::allocate, {}, Flag::external | Flag::pointer)
                                               : code.unknown());
  }
  code.emit_numbered(Op::start, 0, operands);
  code.emit_numbered(Op::run, 0);
  code.end_block(Op::leave, {}, {});
  return code.finish();
}

}  // namespace sluice::analysis
