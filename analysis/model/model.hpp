// Typed operations on memory, calls, and the interpreter of the library's models (`analysis/library/`), all as IR.
//
// A library's call is known by the kinds of its types and by the traits of its function. The files `model_*.cpp` each
// handle some of those, and `model_defaults.cpp` all the rest.
#pragma once

#include <optional>

#include "analysis/ir/builder.hpp"
#include "analysis/library/manipulators.hpp"
#include "analysis/model/unit.hpp"

namespace sluice::analysis {

/// A value, or an object by its address. Objects of class type are always the latter.
struct Operand {
  ValueId value = none;
  clang::QualType type;
  bool is_address = false;
  bool is_moved = false;          // from an object that lives on
  SiteId site = none;             // for accesses to the object
  llvm::StringRef function = {};  // the name, if it names one
  SiteId spelling = none;         // of a pointer that is given to a library
};

using Operands = llvm::ArrayRef<Operand>;
using library::Trait;

struct LibraryCall {
  std::string name;
  const clang::FunctionDecl* callee = nullptr;
  std::optional<Operand> object;
  std::vector<Operand> arguments;
  clang::QualType result;
  bool gives_address = false;  // the result is a reference
  ValueId destination = none;  // for a result of class type
  bool is_own = false;         // the program declares it, so it is not the C library's, whatever its name
  std::vector<library::Length> scanned = {};  // what the format of a `scanf` says of the arguments after it
  llvm::ArrayRef<library::Effect> described = {};

  /// Whether a model file says what it does to an argument, or to `Effect::object`.
  bool describes(std::size_t operand) const {
    return llvm::any_of(described, [&](const library::Effect& each) { return each.describes(operand); });
  }
  const library::FunctionModel& model() const {
    return is_own ? library::find_function(library::Origin::other, name) : model_of(*callee, name);
  }
  bool has(Trait trait) const { return model().traits.has(trait); }
  /// For the operations that the interpreter defines itself, such as those of iterators and atomics.
  bool is(std::initializer_list<llvm::StringRef> names) const { return llvm::is_contained(names, name); }
  bool is_const() const;
  /// Whether a template takes an argument as whatever it is, which says nothing about writing it.
  bool takes_anything(std::size_t index) const;
};

/// The signature of a function, or of a pointer or reference to one. Null for any other type.
const clang::FunctionProtoType* signature_of(clang::QualType type);

/// Whether a random distribution holds its parameters and nothing else. The others may keep a spare number.
bool is_memoryless_distribution(clang::QualType type);

class Model {
 public:
  Model(UnitExtractor& unit, Builder& builder) : unit_(unit), types_(unit.types()), code_(builder) {}

  // model_memory.cpp
  /// A variant may arrive as the alternative that it holds, so this gives an object with the contents of both.
  Operand as_pushed(const Operand& element);
  Operand temporary(clang::QualType type);
  Operand member(const Operand& object, const clang::FieldDecl& field);
  ValueId elements(const Operand& container);
  ValueId value_of(const Operand& operand);
  ValueId load(const Operand& object, Flags flags = {});
  void store(const Operand& object, ValueId value, Flags flags = {});
  void copy(const Operand& to, const Operand& from, Flags flags = {});
  void copy_members(const Operand& to, const Operand& from);
  /// Makes an object as `T(arguments...)` would.
  void construct(const Operand& object, Operands arguments);
  void destroy(const Operand& object);
  /// Gives a new object of a class with virtual members its dynamic type.
  void set_dynamic_type(const Operand& object);

  // model_calls.cpp
  /// Calls one of the program's functions with arguments that are bound already.
  ValueId call(const clang::FunctionDecl& callee, llvm::ArrayRef<ValueId> arguments, bool is_virtual = false);
  Operand invoke(const Operand& callable, Operands arguments);
  void assume_body(const clang::FunctionDecl& function);
  void adapt(clang::QualType callable, const clang::FunctionProtoType& signature, bool is_stored);
  void forward_to_override(const clang::CXXMethodDecl& method);
  /// The parameters of the function that is being built, in their order.
  Operand parameter(clang::QualType type);

  // model_library.cpp
  ValueId call_library(LibraryCall call);

  // model_hooks.cpp
  void call_hooks(const LibraryCall& call);

  // model_locks.cpp
  /// Whether Clang's thread-safety attributes say all that a call does. If so, `result` is its result.
  static bool orders_nothing(clang::QualType lock);
  bool call_annotated(const clang::FunctionDecl& callee, llvm::ArrayRef<ValueId> arguments, ValueId& result);

 private:
  /// The positions that an argument of a library function stands for.
  struct Stretch {
    Operand any;  // one of its elements
    ValueId first = none;
    ValueId length = none;
    bool is_written = false;
  };

  /// What a function with no rule of its own does with its arguments.
  struct Effects {
    /// A buffer that the function's model describes.
    struct Filled {
      Operand first;
      library::Length length;
      std::size_t output;  // how many of the call's outputs come before it
    };

    std::vector<ValueId> inputs;
    std::vector<Operand> written;
    std::vector<Operand> overwritten;
    std::vector<Filled> filled;
    std::vector<Operand> touched;  // written, with values that no later call depends on
    std::vector<ValueId> reached;  // output buffers behind a struct's pointers, of which only what is new gets read
    ValueId target = none;         // of the result
    ValueId polled = none;         // the result, if it says whether a signal has come
  };

  /// A manipulator with its argument, if it has one.
  struct Manipulation {
    const library::Manipulator* manipulator = nullptr;
    ValueId argument = none;
  };

  /// Some rows and columns of a matrix. Each row is an array of its own, whatever the layout in memory.
  struct Region {
    ValueId first_row = none;  // its address
    ValueId rows = none;
    ValueId first_column = none;
    ValueId columns = none;
    ValueId whole = none;  // the object that holds an image's pixels, if the region is all of them
  };

  library::Role role(const Operand& operand) { return types_.role(operand.type); }
  TypeKind kind(const Operand& operand) { return types_.kind(operand.type); }
  bool same(clang::QualType left, clang::QualType right) const;
  Flags pointer_flags(clang::QualType type);
  ValueId depend(llvm::ArrayRef<ValueId> values) { return code_.emit(Op::compute, values); }
  /// A zero that depends on a value. Adding it brings the dependence along, and leaves an index as it is.
  ValueId zero_from(ValueId value) { return code_.emit(Op::multiply, {value, code_.constant(0)}); }
  ValueId hidden_global(const std::string& name, bool is_safe);

  // model_memory.cpp
  Operand part(const Operand& object, llvm::StringRef step, clang::QualType type);
  Operand component(const Operand& tuple, std::size_t index);
  Operand size_field(const Operand& object);
  Operand data_field(const Operand& view);
  /// What a pointer, handle or view leads to, or the first element of a container.
  Operand pointee(const Operand& operand);
  Operand in_memory(const Operand& operand);
  void assign(const Operand& to, const Operand& from);
  void destroy_owned(const Operand& owner, clang::QualType type);
  void construct_own(const Operand& object, Operands arguments);
  ValueId fresh(Flags flags = {});
  ValueId lesser(ValueId left, ValueId right) {
    return code_.emit(Op::choose, {code_.emit(Op::less, {left, right}), left, right});
  }

  // model_calls.cpp
  ValueId bind(clang::QualType parameter, const Operand& argument);
  Operand call_through(ValueId callee, const clang::FunctionProtoType& signature, ValueId object, Operands arguments);
  Operand invoke_class(const Operand& callable, Operands arguments);
  Operand invoke_binder(const Operand& binder, Operands arguments);
  std::vector<const clang::FunctionProtoType*> signatures_of(clang::QualType callable);
  int fit(const clang::FunctionDecl& function, Operands arguments);
  void store_callable(const Operand& function, const Operand& callable);
  void store_binder(const Operand& binder, Operands arguments);

  // model_library.cpp
  void construct_library(const Operand& object, Operands arguments);
  void construct_opaque(const Operand& object, Operands arguments);
  /// Makes a call's result, which points to `target` if it is a pointer of any kind.
  ValueId give(const LibraryCall& call, ValueId target, ValueId value);
  ValueId give(const LibraryCall& call, const Operand& result);
  void fill(const Operand& result, ValueId target, ValueId value);
  std::optional<ValueId> call_free_function(const LibraryCall& call, bool is_standard);
  std::optional<ValueId> call_member(const LibraryCall& call, const Operand& object);
  std::optional<ValueId> call_sluice(const LibraryCall& call);
  std::optional<ValueId> call_identity(const LibraryCall& call);
  std::optional<ValueId> call_maker(const LibraryCall& call);
  std::optional<ValueId> call_arithmetic(const LibraryCall& call);
  std::optional<ValueId> call_invoker(const LibraryCall& call);
  void swap(const Operand& left, const Operand& right);

  // model_handles.cpp
  void construct_handle(const Operand& handle, Operands arguments);
  void construct_view(const Operand& view, Operands arguments);
  std::optional<ValueId> call_on_handle(const LibraryCall& call, const Operand& handle, Operands rest);
  std::optional<ValueId> move_iterator(const LibraryCall& call, const Operand& iterator, Operands rest);
  std::optional<ValueId> compare_handles(const LibraryCall& call, const Operand& left, const Operand& right);
  std::optional<ValueId> call_on_view(const LibraryCall& call, const Operand& view);
  std::optional<ValueId> access_element(const LibraryCall& call, ValueId first, ValueId size);
  ValueId advance(clang::QualType iterator, ValueId position, ValueId by, bool backwards);
  ValueId length_of(const Operand& range);
  bool is_position(const Operand& operand);

  // model_containers.cpp
  void construct_container(const Operand& container, Operands arguments);
  std::optional<ValueId> call_on_container(const LibraryCall& call, const Operand& container);
  std::optional<ValueId> look_up(const LibraryCall& call, const Operand& container);
  ValueId insert(const LibraryCall& call, const Operand& container);
  ValueId take_in(const Operand& container, Operands arguments);
  void add_element(const Operand& container, const Operand& element);
  void add_default_element(const Operand& container);
  void note_growth(const Operand& container, ValueId value);

  // model_locks.cpp
  void construct_guard(const Operand& guard, Operands arguments);
  void release_guard(const Operand& guard);
  std::optional<ValueId> call_on_lock(const LibraryCall& call, const Operand& lock);
  std::optional<ValueId> call_locking(const LibraryCall& call);
  ValueId named_lock(const clang::Expr& written, const clang::FunctionDecl& callee, llvm::ArrayRef<ValueId> arguments);
  void emit_lock(Op op, const Operand& lock, Flags flags = {});

  // model_atomics.cpp
  ValueId await_change(const LibraryCall& call, const Operand& value);
  std::optional<ValueId> call_on_atomic(const LibraryCall& call, const Operand& atomic);
  std::optional<ValueId> call_atomic_function(LibraryCall call);
  std::int64_t memory_order_of(const LibraryCall& call);
  void emit_fence(const LibraryCall& call);

  // model_signals.cpp
  void construct_safe(const Operand& object, Operands arguments);
  std::optional<ValueId> call_on_safe(const LibraryCall& call, const Operand& object);
  std::optional<ValueId> call_c_signalling(const LibraryCall& call);
  ValueId use_semaphore(const Operand& semaphore, Op op);
  ValueId await_predicate(const LibraryCall& call, const Operand& predicate);
  ValueId await(llvm::function_ref<ValueId()> condition);
  void signal(Signal kind, llvm::ArrayRef<ValueId> operands) {
    code_.emit_numbered(Op::signal, static_cast<std::int64_t>(kind), operands);
  }
  /// Whether an object has been signalled, for a call that does not wait for that.
  ValueId poll(ValueId object) { return code_.emit(Op::load, {object}, Flag::atomic | Flag::quiet | Flag::acquires); }

  // model_deleters.cpp
  std::optional<Operand> deleter_of(const Operand& owner);
  std::vector<clang::QualType> shared_deleters(const Operand& owner);
  void keep_deleter(const Operand& owner, const Operand& pointer, const Operand& deleter);
  void release_shared(const Operand& owner);

  // model_threads.cpp
  void mark_last_call(llvm::function_ref<void()> emit_call, Flags flags);
  /// Marks the calls that `emit_call` makes as running apart from their caller.
  void spawn(llvm::function_ref<void()> emit_call, Flags flags = {});
  /// Returns the object that stands for the thread, and that holds its result.
  ValueId start_thread(Operands callable_and_arguments, bool gives_stop_token, Flags flags = {});
  void construct_completion(const Operand& handle, Operands arguments);
  std::optional<ValueId> call_on_completion(const LibraryCall& call, const Operand& handle);
  std::optional<ValueId> call_threading(const LibraryCall& call);
  /// Where a `packaged_task` keeps its future's pointer.
  Operand completion_of(const Operand& task);
  Operand result_in(ValueId completion, clang::QualType type);
  /// Whether destroying an object may wait for a thread.
  bool joins_thread(clang::QualType type, unsigned depth = 0);

  // model_attachments.cpp
  void attach_unguarded(const Operand& user, ValueId state);
  ValueId unguarded_of(ValueId user);
  void write_unguarded(ValueId user);
  Operands attach_to_container(const Operand& container, Operands arguments);
  void use_attachments(const LibraryCall& call, const Operand& container);
  void note_caching(const Operand& view);

  // model_hooks.cpp
  void add_with_contents(const Operand& operand, std::vector<Operand>& all, unsigned depth = 0);
  std::vector<Operand> inputs_of(const LibraryCall& call);
  bool call_hook(const clang::FunctionDecl& hook, const std::optional<Operand>& input);

  // model_described.cpp
  /// The object that a `base` or an `alias` stands for. Any other operand is returned as it is.
  Operand resolve(Operand operand);
  /// What a pointer leads to, or else the operand itself.
  Operand target_of(const Operand& operand);
  std::optional<Operand> operand_of(const LibraryCall& call, const library::Effect& effect);
  bool construct_described(const Operand& object, Operands arguments);
  void build_on_services(const Operand& service, Operands others);
  void use_services(const LibraryCall& call);
  void read_described(const LibraryCall& call, Effects& effects);
  /// Returns what the result points to, or none.
  ValueId write_described(const LibraryCall& call, ValueId value);
  ValueId make_handle(const LibraryCall& call, const library::Effect& effect);

  // model_concurrent.cpp
  std::optional<ValueId> call_on_concurrent(const LibraryCall& call, const Operand& object);
  std::optional<ValueId> call_on_concurrent_container(const LibraryCall& call, const Operand& container);
  std::optional<ValueId> call_on_queue(const LibraryCall& call, const Operand& queue);
  ValueId lock_element(LibraryCall call, const Operand& container);
  void add_concurrently(const LibraryCall& call, const Operand& container);

  // model_matrices.cpp
  Region region_of(const Operand& matrix);
  Region region_at(ValueId first_row);
  ValueId element_at(const Region& region, ValueId row, ValueId column);
  /// Any of the elements that a view shows.
  Operand shown_by(const Operand& view);
  void overwrite_view(const Operand& view, ValueId value);
  void show(const Operand& view, const Region& region);
  void construct_matrix_view(const Operand& view, Operands arguments);
  std::optional<ValueId> call_on_matrix(const LibraryCall& call, const Operand& matrix);
  std::optional<ValueId> locate_in_matrix(const LibraryCall& call, const Operand& matrix);
  std::optional<Region> select_region(const LibraryCall& call, const Operand& matrix);
  std::optional<Region> select_by_records(Region region, Operands records);
  void narrow(Region& region, bool is_of_rows, ValueId first, ValueId count);
  ValueId member_named(const Operand& record, llvm::StringRef name);

  // model_streams.cpp
  /// For a stream, the text that it holds, and for a view of a matrix its elements. For anything else, the object
  /// itself.
  Operand contents(const Operand& object);
  void mark_stream_use(const LibraryCall& call);
  std::optional<ValueId> follow_condition(const LibraryCall& call, const Operand& stream);
  ValueId has_read(const LibraryCall& call);
  void renew_condition(const Operand& stream);
  ValueId count_read(const Operand& stream, ValueId wanted, ValueId value);
  bool is_fixed_origin(const Operand& direction);
  void mark_standard_input(const LibraryCall& call);
  std::optional<ValueId> call_on_stream(const LibraryCall& call);

  // model_formats.cpp
  void note_manipulator(const LibraryCall& call);
  std::optional<ValueId> call_formatting(const LibraryCall& call, const Operand& stream);
  void change_format(const Operand& stream, const Manipulation& change);
  void restore_format(const Operand& stream, ValueId saved, bool only_flags);
  void pad_next_item();
  ValueId read_format(const Operand& stream, clang::QualType item, bool is_input);

  // model_c_library.cpp
  std::optional<ValueId> call_c_function(const LibraryCall& call);
  ValueId call_memory_function(const LibraryCall& call);
  std::optional<ValueId> call_with_hidden_state(const LibraryCall& call);
  void write_unlocked_file(const LibraryCall& call);
  void follow_members(const LibraryCall& call, std::size_t index, Effects& effects);

  // model_buffers.cpp
  static bool is_end_of_range(const LibraryCall& call, std::size_t index);
  ValueId read_argument(const LibraryCall& call, std::size_t index);
  ValueId read_buffer(ValueId first, Flags flags, ValueId count = none);
  ValueId measure_string(ValueId first);
  static std::optional<Effects::Filled> filled_through(const LibraryCall& call, std::size_t index,
                                                       const Operand& object);
  ValueId fill_buffer(const LibraryCall& call, const Operand& first, library::Length length, ValueId value,
                      ValueId succeeds);
  ValueId count_of(const LibraryCall& call, const Operand& first, library::Length length, ValueId value);
  void set_result_member(const LibraryCall& call, unsigned index, ValueId value);

  // model_failures.cpp
  ValueId success_of(const LibraryCall& call, ValueId value, std::size_t output);
  ValueId report_failure(const LibraryCall& call, ValueId result, ValueId value);

  // model_algorithms.cpp
  std::size_t first_output(const LibraryCall& call);
  std::vector<Stretch> find_stretches(const LibraryCall& call, std::vector<bool>& is_taken);
  std::optional<Operand> call_back(const Operand& callable, llvm::ArrayRef<Stretch> stretches, Operands others);
  Stretch as_written(const LibraryCall& call, Stretch stretch, ValueId returned);
  void move_from(const Operand& source);
  void write_stretch(const LibraryCall& call, const Stretch& stretch, const std::optional<Operand>& source,
                     ValueId value);
  ValueId length_at(const LibraryCall& call, std::size_t& index, std::size_t output, llvm::ArrayRef<Stretch> earlier);
  ValueId position_in(const LibraryCall& call, llvm::ArrayRef<Stretch> stretches);
  bool is_iterator(const LibraryCall& call, std::size_t index);

  // model_defaults.cpp
  ValueId read(const Operand& operand);
  ValueId call_by_default(const LibraryCall& call);
  ValueId give_unseen(const LibraryCall& call, ValueId target, ValueId value, bool is_in_range);
  void use_argument(const LibraryCall& call, std::size_t index, Effects& effects);
  void use_object(const LibraryCall& call, Effects& effects);
  void write_objects(const LibraryCall& call, const Effects& effects, ValueId value);
  std::optional<Operand> written_through(const LibraryCall& call, std::size_t index);
  static bool is_overwritten(const LibraryCall& call, const Operand& object, bool is_pointer);
  ValueId target_in(const LibraryCall& call, const Operand& argument);

  UnitExtractor& unit_;
  Types& types_;
  Builder& code_;
  std::int64_t parameters_ = 0;
  unsigned conversions_ = 0;
  bool has_release_fence_ = false;
  llvm::DenseMap<ValueId, Manipulation> manipulations_;  // by the object that `setfill` or its like has made
  ValueId was_good_ = none;        // whether the stream of the current call was known to be good before it
  std::optional<Operand> padded_;  // the stream in which a `setw` waits for the next item
  llvm::SmallVector<ValueId, 1> pending_widths_;  // the stores that stand for those
};

}  // namespace sluice::analysis
