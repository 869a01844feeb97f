// The C library, and the compiler's built-in functions.
#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSwitch.h>

#include "analysis/extract/model.hpp"

namespace sluice::analysis {
namespace {

/// The function whose hidden variable a function of the C library writes, or null.
const char* owner_of_hidden_state(llvm::StringRef function) {
  return llvm::StringSwitch<const char*>(function)
      .Case("strtok", "strtok")
      .Cases("localtime", "gmtime", "localtime")
      .Cases("asctime", "ctime", "asctime")
      .Cases("rand", "srand", "rand")
      .Cases("drand48", "lrand48", "mrand48", "srand48", "drand48")
      .Cases("setenv", "putenv", "unsetenv", "getenv", "setenv")
      .Cases("getpwnam", "getpwuid", "getpwent", "getpwnam")
      .Cases("getgrnam", "getgrgid", "getgrent", "getgrnam")
      .Cases("gethostbyname", "gethostbyaddr", "gethostbyname")
      .Cases("getopt", "getopt_long", "getopt")
      .Cases("ecvt", "fcvt", "ecvt")
      .Cases("mblen", "mbtowc", "wctomb", "mbtowc")
      .Case("setlocale", "setlocale")
      .Case("localeconv", "localeconv")
      .Case("tmpnam", "tmpnam")
      .Case("ttyname", "ttyname")
      .Case("crypt", "crypt")
      .Default(nullptr);
}

}  // namespace

std::optional<ValueId> Model::call_c_function(const LibraryCall& call) {
  llvm::StringRef name = call.name;
  name.consume_front("__builtin_");
  if (!call.callee->isExternC() && call.callee->getBuiltinID() == 0) return std::nullopt;
  mark_standard_input(call);
  if (name == "pthread_create" || name == "thrd_create" || name == "atexit") {
    ValueId result = none;
    spawn([&] { result = call_by_default(call); });
    return result;
  }
  if (name == "expect" || name == "launder" || name == "assume_aligned" || name == "addressof")
    return call.arguments[0].value;
  if (name.starts_with("__sync_") && !call.arguments.empty()) {
    const Operand target = pointee(call.arguments[0]);
    const ValueId old = load(target, Flag::atomic);
    return store(target, depend({old}), Flag::atomic | Flag::partial), old;
  }
  if (llvm::is_contained({"malloc", "calloc", "aligned_alloc", "alloca"}, name))
    return code_.emit_named(Op::elements, unit_.type_name({}), {fresh()});
  if (llvm::is_contained({"memcpy", "memmove", "memset"}, name) && call.arguments.size() == 3) {
    const auto stretch = [&](const Operand& start) {
      Operand any = pointee(start);
      if (any.type.isNull() || any.type->isIncompleteType()) any.type = unit_.context().CharTy;
      const ValueId width = code_.constant(unit_.context().getTypeSizeInChars(any.type).getQuantity());
      const ValueId count = code_.emit(Op::divide, {value_of(call.arguments[2]), width});
      any.value = code_.emit(Op::between, {any.value, code_.offset(any.value, count)});
      return any;
    };
    const Operand to = stretch(call.arguments[0]);
    name == "memset" ? store(to, value_of(call.arguments[1]), Flag::covers)
                     : copy(to, stretch(call.arguments[1]), Flag::covers);
    return call.arguments[0].value;
  }
  if (llvm::is_contained({"read", "recv", "recvfrom", "accept", "poll", "select", "epoll_wait", "waitpid"}, name))
    code_.emit(Op::wait);
  // A FILE has a lock of its own, but reading moves its position.
  const auto file = llvm::find_if(
      call.arguments, [&](const Operand& each) { return class_name(types_.element(each.type)) == "_IO_FILE"; });
  if (file != call.arguments.end() && (name.contains("get") || name.contains("read") || name.contains("scanf"))) {
    LibraryCall reading = call;
    const Operand position = pointee(*file);
    reading.arguments[file - call.arguments.begin()] = {load(position, Flag::atomic), unit_.context().IntTy};
    store(position, code_.unknown(), Flag::atomic | Flag::partial);
    return call_by_default(reading);
  }
  const char* const owner = owner_of_hidden_state(name);
  if (owner == nullptr) return std::nullopt;
  const Operand state{hidden_global(fmt::format("the hidden state of {}", owner), false), {}, true};
  const bool carries_on = name.ends_with("rand") || name.ends_with("rand48") || name == "getenv";
  const ValueId old = carries_on && !name.starts_with('s') ? load(state) : code_.unknown();
  const ValueId result = call_by_default(call);
  if (name != "getenv") store(state, depend({old, result}));
  const bool points_to_state = call.result->isPointerType() && name != "strtok";
  if (points_to_state) return state.value;
  return call.result->isPointerType() ? result : depend({old, result});
}

}  // namespace sluice::analysis
