// Finds which headers of a unit can be precompiled. It listens to the preprocessor, and gives the text of a header that
// includes them under the same macros, and a key that changes when their meaning may.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>

#include <cstdint>
#include <string>

namespace clang {
class Preprocessor;
class SourceManager;
class Token;
}  // namespace clang

namespace sluice::frontend {

class PreambleWriter {
 public:
  enum class Reach : std::uint8_t {
    system_headers,
    leading_headers,  // the system headers before the unit's own text
    plain_headers,    // the user's C++ headers that Sluice files include
  };

  explicit PreambleWriter(Reach reach) : reach_(reach) {}

  Reach reach() const { return reach_; }
  void listen_to(clang::Preprocessor& preprocessor);
  void read(const clang::Token& token);

  void include(llvm::StringRef name);
  /// A #define or #undef of the user's, which later headers may look at.
  void note_macro(llvm::StringRef name, const std::string& directive);

  /// One of the headers is entered.
  void note_header(llvm::StringRef identity);
  /// One of them gives a token, changes a macro or has a pragma.
  void note_effect();
  /// The user's own text has something other than an #include.
  void note_own_text() { is_closed_ |= reach_ == Reach::leading_headers; }

  /// Takes no more headers, since what comes now would be wrong for the lines above.
  void close() { is_closed_ = true; }

  /// Takes none at all.
  void abandon();

  bool is_closed() const { return is_closed_; }

  std::string text() const;
  /// Headers with the same key mean the same, though one may repeat what another has included.
  const std::string& key() const { return key_; }

 private:
  Reach reach_;
  const clang::SourceManager* sources_ = nullptr;
  std::string key_;
  std::string unkeyed_macros_;  // which count only if a header is entered under them
  llvm::StringSet<> entered_;
  /// Headers that are entered again, as <cstdio> can be. They join the key only if note_effect() follows.
  std::string unkeyed_headers_;
  unsigned last_file_ = 0;  // the number of the FileID that the last token came from
  int open_braces_ = 0;
  bool is_closed_ = false;
  std::string text_;
  std::string includes_;
  std::string undefinitions_;
  std::string unseen_macros_;  // by any header so far
  std::string unseen_undefinitions_;
};

}  // namespace sluice::frontend
