// The small language that the analyses read. It knows memory, locks, calls and streams, and little else of C++.
//
// A function is in SSA form. Its variables are memory, except for scalars whose address is never taken. A value
// is named by the index of its instruction. A class object is always handled by its address.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ir/id.hpp"
#include "frontend/syntax/syntax.hpp"

namespace sluice::analysis {

using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;
using FunctionId = Id<struct FunctionTag>;
using NameId = Id<struct NameTag>;
using SiteId = Id<struct SiteTag>;
using FileId = Id<struct FileTag>;
using VariableId = Id<struct VariableTag>;

inline constexpr BlockId entry_block{0};

/// The operations come in groups, and code tests for a group by comparing: all from `load` on have an effect, say.
/// "Adding a feature" in docs/architecture.md lists what a new one needs.
enum class Op : std::uint8_t {
  // Values.
  constant,   // `number`
  parameter,  // the `number`th: `this` comes first, then the place for a result of class type
  compute,    // something that depends on the operands; if it has a `name`, on nothing else
  add,
  subtract,
  multiply,
  divide,
  remainder,
  less,
  equal,
  choose,   // condition, then, else
  phi,      // an operand for each predecessor
  alias,    // its operand; keeps the place where a filter read or wrote the variable `name`
  between,  // any position from the first operand up to the second; with `number` 1, just one of them

  // Addresses.
  local,     // the address of variable `number`
  global,    // of the variable `name`
  function,  // of the function `name`; also a pointer to the data member `name`
  allocate,  // of a new object
  field,     // of the member `name`, or of the one that a second operand points to; `number` is a BitField
  elements,  // of the first element of an array or container, whose elements have the type `name`;
             // `number` is its length, if the type fixes that

  // Accesses. A load or a store by a library may have one more operand: the number of elements that it reaches.
  load,   // address
  store,  // address, value; if it `removes`, `name` is the object's type
  copy,   // to, from; likewise

  // Synchronisation.
  lock,      // a semaphore has a second operand: the permits that it started with
  try_lock,  // gives whether the lock is held
  unlock,
  wait,    // for another thread; with an operand, for a signal on that object or for the end of that thread
  signal,  // object, and perhaps the value that it gets: a release. `number` is a Signal

  call,  // callee, arguments

  // Streams and statements.
  next,     // whether a work block has another element
  receive,  // puts it at an address; with a `number` from 0, for the key of that stage
  push,     // address
  send,     // address, teleport
  start,    // callee, arguments: the filter call of stage `number`
  count,    // these three give a value to stage `number`
  label,
  key,
  run,  // the statement whose root is stage `number`
  replica_index,
  replica_count,

  // Terminators.
  jump,
  branch,  // with an operand: to the first successor if that is true
  leave,   // with the result, if any
  raise,   // an exception, or with no operand a call that never returns
};

/// The `number` of a `compute`, which says if it is `a || b` or `a && b`.
enum class Logic : std::uint8_t { other, either, both };

/// What a `signal` does to its object. Those before `starts` are releases.
enum class Signal : std::uint8_t {
  event,    // it ends a `wait`
  sets,     // to the second operand
  raises,   // a counter
  lowers,   // likewise
  starts,   // the object stands for the thread of the call before it
  arrives,  // at a barrier
  departs,  // from a barrier, once all have arrived
};

/// Neighbouring bit-fields are one location, since they race as one. This tells them apart within it.
struct BitField {
  std::uint32_t index = 0;
  std::uint32_t count = 0;  // of those in the location; 0 for all of a location, or any other member

  static BitField unpack(std::int64_t number) {
    return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(static_cast<std::uint64_t>(number) >> 32U)};
  }
  std::int64_t pack() const { return static_cast<std::int64_t>((std::uint64_t{count} << 32U) | index); }
  bool contains(BitField other) const { return count == 0 || *this == other; }

  friend auto operator<=>(const BitField&, const BitField&) = default;
};

/// What refines an instruction.
enum class Flag : std::uint8_t {
  pointer,      // the value or the copied object may hold addresses
  owning,       // it is the only owner of what it points to; a call is made only if there is an object
  atomic,       // an access that cannot race with another such
  quiet,        // a step of a model that is no access of its own
  partial,      // a store that leaves some of the old value
  keeps_value,  // a store that nothing can observe, such as `reserve`
  empties,      // the object is empty afterwards
  removes,      // a store that lets go of elements, or a load that takes an object from its only owner
  covers,       // a store to all the elements that will be read
  unseen,       // made by a function whose body is not analysed, and so perhaps of further elements too
  shared,       // a lock in shared mode, a pointer that is one of several owners, or the call of their deleter
  informal,     // a flag or semaphore that works as a lock
  unordered,    // taken by `std::lock` or the like; or an informal unlock that is relaxed
  reentrant,    // its holder may take it again
  initialiser,  // held while a static is initialised
  dispatch,     // a virtual call of the member `name`
  unique,       // an atomic increment; its value has the old one, the amount and the address as operands
  external,     // the object's contents are unknown
  consumes,     // a load that takes input from a stream
  rewinds,      // a load by a call that makes a stream start anew, such as `seekg` or `open`
  aliases,      // a load by a call that makes a second way to read a stream, such as `rdbuf`
  spawns,       // a call that runs apart from its caller: on a thread of its own, or at exit
  terminated,   // an access to a C string: a load that stops at the first zero, or a store whose last element is one
  may_fail,     // a store that has happened only if its count is positive
  guessed,      // a store by a function of which nothing is known, so that it may read the old value or leave it
  acquires,     // a load after which all that came before the `signal` that it has seen is visible
};

class Flags {
 public:
  constexpr Flags() = default;
  constexpr Flags(Flag flag) : bits_(1U << static_cast<unsigned>(flag)) {}  // NOLINT(google-explicit-constructor)
  constexpr explicit Flags(std::uint32_t bits) : bits_(bits) {}

  constexpr bool has(Flag flag) const { return (bits_ & Flags(flag).bits_) != 0; }
  constexpr std::uint32_t bits() const { return bits_; }

 private:
  std::uint32_t bits_ = 0;
};

constexpr Flags operator|(Flags left, Flags right) { return Flags(left.bits() | right.bits()); }
constexpr Flags operator|(Flag left, Flag right) { return Flags(left) | right; }
constexpr Flags flag_if(bool condition, Flag flag) { return condition ? flag : Flags(); }

struct Instruction {
  Op op = Op::compute;
  Flags flags;
  SiteId site = none;
  NameId name = none;
  std::int64_t number = 0;
  llvm::SmallVector<ValueId, 2> operands;

  bool has(Flag flag) const { return flags.has(flag); }
  /// Of a `local`.
  VariableId variable() const {
    SLUICE_CHECK(op == Op::local);
    return VariableId(number);
  }
  Signal signal() const {
    SLUICE_CHECK(op == Op::signal);
    return static_cast<Signal>(number);
  }
  bool signals(Signal kind) const { return op == Op::signal && signal() == kind; }
  /// The operands that the result may point into.
  llvm::ArrayRef<ValueId> pointer_sources() const;
  /// For a load or a store: the index of the operand that says how many elements it reaches, if it has one.
  std::optional<std::size_t> count_operand() const;
};

/// Stands among the library uses of a block that calls a library which keeps something in a `thread_local`.
inline constexpr const char* thread_local_use = "thread_local";

/// The name of a global that exists if the program calls `sync_with_stdio(false)`.
inline constexpr const char* unsynchronised_streams = "unsynchronised streams";

/// The name of the global that `scanf` and its kind read.
inline constexpr const char* standard_input = "stdin";

/// A call of a library, whose model may have left no instruction. It has no position within its block.
struct LibraryUse {
  NameId name = none;
  bool is_self_contained = false;  // it is known to keep nothing but what its model shows
  // The rest is for calls outside the standard library.
  NameId full_name = none;
  NameId model = none;  // the name of the library whose model was used
  SiteId site = none;
};

/// The instructions from `begin` up to `end`, of which the last leads to the successors.
struct Block {
  ValueId begin;
  ValueId end;
  llvm::SmallVector<BlockId, 2> successors;
  llvm::SmallVector<LibraryUse, 0> library_uses;
  llvm::SmallVector<frontend::Offset, 0> statements;  // where its code starts in the function's file, for profiles

  ValueId last() const { return end - 1; }
};

struct Variable {
  std::string name;  // empty for a temporary
  SiteId site = none;
  NameId type = none;  // of one that the program declares
};

/// A call or a graph in a parallel statement. Parents come before their children.
struct Stage {
  frontend::GraphKind kind = frontend::GraphKind::single;  // which stands for a call if it has no children
  frontend::Replication replication = frontend::Replication::none;
  frontend::Split split = frontend::Split::unmarked;
  Index parent = none;
  SiteId site = none;
  bool joins_first_come = false;
  bool is_block = false;
  bool reads = false;  // for a root: the input of the filter around it
  bool writes = false;
  bool is_in_try = false;   // for a root that reads
  bool is_routed = false;   // its branches take the alternatives of a variant
  bool regroups = false;    // it is the library's `reduce`, whose instances fold into results of their own
  NameId zipped_as = none;  // for a branch before `&=>`: the member of the tuple that its output becomes
};

struct Function {
  NameId id = none;  // the same in every unit
  std::string name;
  SiteId site = none;
  bool has_this = false;
  bool is_template = false;     // an instantiation, or something inside one
  bool is_initialiser = false;  // of a global
  bool is_assumed = false;      // stands in for a body that this unit does not have
  bool is_unreadable = false;   // assumed, because Clang has no CFG for it

  bool is_filter = false;
  SiteId head = none;  // where an attribute would go
  bool is_pinned = false;
  bool is_replicable = false;
  bool is_remote = false;
  std::string input;
  std::string output;

  Table<VariableId, Variable> variables;
  Table<ValueId, Instruction> code;
  Table<BlockId, Block> blocks;  // in reverse postorder
  std::vector<Stage> stages;

  llvm::ArrayRef<Instruction> code_of(const Block& block) const {
    return llvm::ArrayRef<Instruction>(code).slice(block.begin, block.end - block.begin);
  }
};

struct Global {
  NameId id = none;
  std::string name;
  SiteId site = none;
  bool is_safe = false;  // a standard stream, or the world outside the program
  bool is_constant = false;
  bool is_thread_local = false;
  bool is_defined = false;
  bool is_local = false;  // declared in a function
};

/// In objects of a class, a virtual member means this function.
struct Override {
  NameId table = none;  // the global that such objects point to
  NameId member = none;
  NameId function = none;
};

struct File {
  std::string path;
  std::string real_path;
  bool is_library = false;
};

struct Site {
  FileId file = none;
  frontend::Range range;
  bool allows_race = false;
};

/// Steps in a path that are not members of the program's own.
namespace step {
inline constexpr const char* data = "(data)";
inline constexpr const char* size = "(size)";
inline constexpr const char* table = "(virtuals)";
inline constexpr const char* text = "(text)";
inline constexpr const char* format = "format)";  // ends the steps to a stream's settings
inline constexpr const char* pointee = "(pointee)";
inline constexpr const char* unguarded = "(unguarded)";  // leads to what each use of an object writes with no lock
}  // namespace step

class Names {
 public:
  NameId add(llvm::StringRef text);
  NameId find(llvm::StringRef text) const;
  const std::string& operator[](NameId id) const { return texts_[id]; }
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  Table<NameId, std::string> texts_;
  llvm::StringMap<NameId> ids_;
};

/// The code of one translation unit, or of a linked program.
struct Module {
  Names names;
  Table<FileId, File> files;
  Table<SiteId, Site> sites;
  Table<FunctionId, Function> functions;
  std::vector<Global> globals;
  std::vector<Override> overrides;
  std::vector<NameId> racy_fields;  // marked `allow_race`
};

/// Adds a unit to a program. Of two definitions the first counts, unless it is only assumed.
class Linker {
 public:
  void add(const Module& unit);
  Module take() { return std::move(program_); }

 private:
  Module program_;
  llvm::StringMap<FileId> files_;
  llvm::DenseMap<NameId, FunctionId> functions_;
  llvm::DenseMap<NameId, Index> globals_;
};

}  // namespace sluice::analysis
