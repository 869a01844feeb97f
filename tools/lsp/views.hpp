// The C++ views that clangd is shown, and the way from its answers back to the user's text.
#pragma once

#include "frontend/syntax/edits.hpp"
#include "tools/lsp/documents.hpp"

namespace sluice::lsp {

class View {
 public:
  /// A construct that is half typed at the `cursor` is finished, if that is simple, so that its C++ is in the view.
  explicit View(frontend::SourceRef source, std::optional<frontend::Offset> cursor = std::nullopt);

  const frontend::SourceFile& source() const { return *source_; }
  const frontend::SourceFile& text() const { return *text_; }

  /// Nothing if the view has no such place. At an edge, it goes with what is before it or with what is behind.
  std::optional<frontend::Offset> to_view(frontend::Offset offset, bool leans_back) const;
  /// Nothing for what the user has not written.
  std::optional<frontend::Range> to_source(frontend::Range range) const;

 private:
  frontend::SourceRef source_;
  frontend::Range filled_in_;
  frontend::EditedText edited_;
  frontend::SourceRef text_;
};

/// By the files' real paths.
using Views = std::map<std::string, std::shared_ptr<const View>>;

/// Moves the ranges in clangd's answer about a file to the user's text, and drops what is about the view alone.
json::Value translate_answer(json::Value answer, const std::string& path, const Views& views,
                             const Documents& documents);

/// The protocol's DocumentSymbol for each filter.
json::Array list_filters(const frontend::SourceRef& source, Encoding encoding);

}  // namespace sluice::lsp
