// Calls that leave their outputs as they were if they fail. Each such store has a count that is positive only after a
// success, and the call's result is made from the same value. So a test of the result proves that the store was made.
#include <clang/AST/ASTContext.h>

#include "analysis/model/model.hpp"

namespace sluice::analysis {

using library::Failure;

/// A value that is not zero if the call has written the `output`th of its outputs. None if it cannot fail, or if the
/// length of its buffer says as much. `value` stands for all that the call depends on.
ValueId Model::success_of(const LibraryCall& call, ValueId value, std::size_t output) {
  switch (call.model().fails_by) {
    case Failure::never:
    case Failure::count: return none;
    case Failure::null: return value;
    case Failure::nonzero:
    case Failure::error_code: return code_.negation(value);
    case Failure::fields: return code_.emit(Op::less, {code_.constant(static_cast<std::int64_t>(output) + 1), value});
    case Failure::stream: return has_read(call);
  }
  llvm_unreachable("a kind of failure has no rule");
}

/// Gives the result of a call, which without a failure would be `result`.
ValueId Model::report_failure(const LibraryCall& call, ValueId result, ValueId value) {
  const Failure failure = call.model().fails_by;
  if (failure == Failure::error_code) set_result_member(call, 1, value);
  // Values are taken not to be negative, and `scanf` gives -1 at the end of its input.
  if (failure == Failure::fields) return code_.emit(Op::subtract, {value, code_.constant(1)});
  if (failure != Failure::null || !call.result->isPointerType()) return result;
  return code_.emit(Op::choose, {value, result, code_.constant(0)}, Flag::pointer);
}

}  // namespace sluice::analysis
