// The requests that may take long, or meet text that nothing has checked: references, renaming and formatting. Each
// runs in a fork, so it can neither hold the server up nor end it.
#pragma once

#include <list>

#include "tools/lsp/clangd.hpp"
#include "tools/lsp/project.hpp"

namespace sluice::lsp {

bool is_formatting(const Request& request);

class Jobs {
 public:
  Jobs(const Documents& documents, Project& project, Clangd& clangd)
      : documents_(documents), project_(project), clangd_(clangd) {}

  void start(const Request& request);
  void drop(llvm::function_ref<bool(const Request&)> is_dropped, const Refusal& why);
  /// After a document has changed. Formatting reads only its own document, and a search may read any.
  void drop_outdated(const std::string& uri, const std::string& reason);

  void watch(std::vector<pollfd>& descriptors) const;
  void advance();

 private:
  struct Run {
    Request request;
    std::unique_ptr<Child> child;
  };

  void answer(const Request& request, const json::Value& outcome);

  const Documents& documents_;
  Project& project_;
  Clangd& clangd_;
  std::list<Run> runs_;
};

}  // namespace sluice::lsp
