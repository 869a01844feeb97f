// Translates one function. Clang's CFG gives the blocks, and the order of calls, declarations and destructors in them.
// What it leaves inside an expression is evaluated when the expression needs it.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/Analysis/CFG.h>

#include <functional>

#include "analysis/model/model.hpp"

namespace sluice::analysis {

class Body {
 public:
  Body(UnitExtractor& unit, Builder& builder)
      : unit_(unit), types_(unit.types()), code_(builder), model_(unit, builder) {}

  /// Returns false, with nothing emitted, if Clang has no CFG for the function.
  bool translate(const clang::FunctionDecl& function);
  void initialise_global(const clang::VarDecl& variable);

 private:
  /// Emits the address at which an expression of class type is to make its object.
  using Destination = std::function<ValueId()>;

  /// What a variable of the view stands for.
  struct Role {
    Op op = Op::push;
    Index stage = none;
    const clang::VarDecl* element = nullptr;  // for a send
    SiteId site = none;
  };

  // body_flow.cpp
  void take_parameters();
  void copy_parameter(const clang::ParmVarDecl& declaration, const Operand& given);
  void translate_block(const clang::CFGBlock& block);
  void note_start(const clang::Stmt& statement);
  void translate_element(const clang::CFGElement& element);
  void translate_statement(const clang::Stmt& statement);
  bool is_in_try(frontend::Offset offset) const;
  void enter_try_blocks(const clang::Stmt& statement);
  void unwind_after(const clang::CallExpr& call);
  void end_block(const clang::CFGBlock& block);
  BlockId block_for(const clang::CFGBlock& block);
  void declare(const clang::VarDecl& declaration);
  Operand initialised_by(const clang::CXXCtorInitializer& initialiser);
  Operand variable(const clang::VarDecl& declaration);
  Operand this_object();
  void emit_own_lock(Op op);

  // body_places.cpp
  void plan(const clang::Stmt* statement, Destination destination = nullptr);
  bool plan_parts(const clang::Expr& expression, const Destination& destination);
  void defer(const clang::Stmt* statement);
  ValueId destination_of(const clang::Expr& expression);
  ValueId allocation_of(const clang::CXXNewExpr& expression);
  std::vector<std::pair<const clang::Expr*, std::function<Operand()>>> parts_of(const clang::Expr& aggregate,
                                                                                const Destination& whole);
  void initialise(const Operand& object, const clang::Expr& initialiser);
  ValueId evaluate_afresh(const clang::Expr& expression, Destination destination);

  // body_expressions.cpp
  ValueId evaluate(const clang::Expr& expression);
  ValueId evaluate_once(const clang::Expr& expression);
  ValueId evaluate_other(const clang::Expr& expression);
  ValueId evaluate_aggregate(const clang::Expr& expression, const Destination& destination);
  ValueId evaluate_scalar(const clang::Expr& expression);
  Operand operand(const clang::Expr& expression);
  ValueId evaluate_name(const clang::ValueDecl& declaration, const clang::Expr& use);
  ValueId evaluate_member(const clang::MemberExpr& member);
  ValueId evaluate_cast(const clang::CastExpr& cast);
  ValueId evaluate_load(const clang::Expr& lvalue, const clang::Expr* cast);
  ValueId evaluate_unary(const clang::UnaryOperator& unary);
  ValueId evaluate_binary(const clang::BinaryOperator& binary);
  ValueId evaluate_comparison(clang::BinaryOperatorKind kind, ValueId left, ValueId right);
  ValueId evaluate_arithmetic(clang::BinaryOperatorKind kind, ValueId left, const clang::Expr& right,
                              clang::QualType type);
  ValueId evaluate_choice(const clang::AbstractConditionalOperator& choice, bool loads);
  std::optional<std::int64_t> constant_value(const clang::Expr& expression) const;

  // body_calls.cpp
  bool may_assign_to_base(const clang::CallExpr& call);
  ValueId evaluate_call(const clang::CallExpr& call);
  ValueId call_library(const clang::CallExpr& call, const std::optional<Operand>& object,
                       llvm::ArrayRef<const clang::Expr*> arguments);
  void note_library_use(const clang::FunctionDecl& callee, llvm::ArrayRef<Operand> operands);
  void note_lockable(const clang::FunctionDecl& member, ValueId object);
  ValueId evaluate_construction(const clang::CXXConstructExpr& construction);
  ValueId evaluate_new(const clang::CXXNewExpr& expression);
  std::optional<Operand> object_of(const clang::CallExpr& call);

  // body_streams.cpp
  void plan_construct(const frontend::Marked& marked);
  void call_serialisers();
  Index add_stage(const frontend::UnitFile& file, const frontend::Graph& graph, Index parent);
  Index add_stage(const frontend::UnitFile& file, const frontend::Operand& operand, Index parent);
  void note_streams(Index root, const frontend::UnitFile& file, frontend::Offset statement);
  void play_role(const clang::VarDecl& declaration, const Role& role);
  void emit_key(const clang::VarDecl& key, Index stage);
  void start_filter(const clang::CallExpr& call, llvm::ArrayRef<ValueId> operands, bool is_virtual);
  void pass_mark(const clang::CallExpr& mark);

  UnitExtractor& unit_;
  Types& types_;
  Builder& code_;
  Model model_;
  const clang::FunctionDecl* function_ = nullptr;
  std::unique_ptr<clang::CFG> graph_;
  std::vector<BlockId> blocks_;
  llvm::DenseSet<const clang::CFGBlock*> entered_try_blocks_;

  std::vector<std::pair<const clang::VarDecl*, clang::SourceRange>> scopes_;  // of locals with destructors
  clang::SourceLocation scope_end_;

  ValueId this_ = none;
  ValueId result_address_ = none;
  VariableId result_ = none;  // the variable for a result that is not of class type
  llvm::DenseMap<const clang::ValueDecl*, VariableId> variables_;  // locals
  llvm::DenseMap<const clang::ValueDecl*, ValueId> bound_;         // references, and parameters of class type
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures_;
  clang::FieldDecl* captured_this_ = nullptr;
  std::vector<ValueId> arguments_;  // as they were passed
  Destination aggregate_;           // what `this` means in a default member initialiser

  llvm::DenseMap<const clang::Expr*, ValueId> values_;
  llvm::DenseMap<const clang::Expr*, Destination> destinations_;
  llvm::DenseMap<const clang::Expr*, ValueId> allocations_;  // of `new`, and of temporaries to destroy
  llvm::DenseSet<const clang::Stmt*> deferred_;  // the parts of a static's initialiser, which is emitted whole

  std::map<frontend::Offset, Index> stages_by_offset_;  // of their calls, and of blocks
  std::map<frontend::Offset, Role> roles_by_offset_;
  std::map<unsigned, Index> roots_;  // by the statement's number
  llvm::DenseMap<const clang::Expr*, Index> stages_by_call_;
  llvm::DenseMap<Index, clang::QualType> stage_inputs_;
  llvm::DenseMap<const clang::VarDecl*, Role> roles_;
};

}  // namespace sluice::analysis
