#include "tools/lsp/server.hpp"

#include <unistd.h>

#include <csignal>

#include "tools/lsp/clangd.hpp"
#include "tools/lsp/client.hpp"
#include "tools/lsp/jobs.hpp"
#include "tools/lsp/scheduler.hpp"
#include "tools/support/failure.hpp"

namespace sluice::lsp {
namespace {

struct Forwarded {
  const char* method;
  const char* capability;
};

constexpr std::array<Forwarded, 6> forwarded{{{"textDocument/completion", "completionProvider"},
                                              {"textDocument/signatureHelp", "signatureHelpProvider"},
                                              {"textDocument/definition", "definitionProvider"},
                                              {"textDocument/declaration", "declarationProvider"},
                                              {"textDocument/typeDefinition", "typeDefinitionProvider"},
                                              {"textDocument/documentHighlight", "documentHighlightProvider"}}};

constexpr std::array encoding_names{"utf-8", "utf-16", "utf-32"};

/// The editor lists those that it takes, the best first.
Encoding choose_encoding(const json::Value& capabilities) {
  const json::Array* const offered = member(capabilities, {"general", "positionEncodings"}).getAsArray();
  for (const json::Value& each : offered != nullptr ? *offered : json::Array()) {
    const auto* const found = llvm::find(encoding_names, each.getAsString().value_or(""));
    if (found != encoding_names.end()) return static_cast<Encoding>(found - encoding_names.begin());
  }
  return Encoding::utf16;
}

class Server {
 public:
  explicit Server(const tools::BuildOptions& line) : project_(line) {}

  /// Returns whether the editor has ended it in good order.
  bool run() {
    for (bool is_open = true; is_open && !has_exited_;) {
      constexpr int longest_sleep = 500;  // in milliseconds; deadlines need be no more exact
      std::vector<pollfd> descriptors{{STDIN_FILENO, POLLIN, 0}};
      scheduler_.watch(descriptors);
      jobs_.watch(descriptors);
      clangd_.watch(descriptors);
      poll(descriptors.data(), descriptors.size(), descriptors.size() > 1 ? longest_sleep : -1);
      tools::throw_if_interrupted();
      if (descriptors[0].revents != 0) is_open = reader_.fill(STDIN_FILENO);
      while (!has_exited_ && take_message()) {
      }
      scheduler_.advance();
      jobs_.advance();
      clangd_.advance();
      std::erase_if(waiting_, [&](const Request& request) { return try_answer(request); });
      for (const auto& [uri, document] : documents_.open) {
        if (document.hovers && unprepared_.erase(uri) > 0) prepare(document);
      }
    }
    return is_shut_down_;
  }

 private:
  void prepare(const Document& document) {
    clangd_.prepare(document);
    // ANTLR learns its decisions as it parses. What it learns here, every later check inherits.
    for (const std::string& path : document.includes.value_or(std::set<std::string>())) {
      const frontend::SourceRef source = frontend::is_sluice_path(path) ? documents_.read(path) : nullptr;
      if (source != nullptr) list_filters(source, documents_.encoding);
    }
  }

  bool take_message() {
    std::optional<json::Value> id = json::Value(nullptr);  // of whom to tell of a fault
    try {
      const std::optional<json::Value> message = reader_.next();
      if (!message) return false;
      const json::Object* const object = message->getAsObject();
      if (object == nullptr) throw Refusal{ErrorCode::invalid_request, "a message must be an object"};
      if (object->get("result") != nullptr || object->get("error") != nullptr) return true;
      id = member(*message, {"id"});
      const std::optional<llvm::StringRef> method = object->getString("method");
      if (!method) throw Refusal{ErrorCode::invalid_request, "a message needs a method"};
      const json::Value& params = member(*message, {"params"});
      const std::string uri = member(params, {"textDocument", "uri"}).getAsString().value_or("").str();
      if (object->get("id") == nullptr) id.reset();
      id ? take_request({*id, method->str(), params, uri}) : take_notification(*method, params, uri);
    } catch (const Refusal& refusal) {
      id ? refuse(*id, refusal) : log_line("ignoring a notification: " + refusal.reason);
    }
    return true;
  }

  void take_request(const Request& request) {
    if (is_shut_down_) throw Refusal{ErrorCode::invalid_request, "the server has been shut down"};
    if (request.method == "initialize") return reply(request.id, initialize(request.params));
    if (!is_initialized_) throw Refusal{ErrorCode::not_initialized, "'initialize' must come first"};
    if (request.method == "shutdown") {
      is_shut_down_ = true;
      drop_waiting([](const Request&) { return true; }, {ErrorCode::cancelled, "the server is shutting down"});
      return reply(request.id, nullptr);
    }
    const bool is_known =
        llvm::any_of(forwarded, [&](const Forwarded& each) { return request.method == each.method; }) ||
        llvm::is_contained(
            {"textDocument/hover", "textDocument/codeAction", "textDocument/documentSymbol", "textDocument/references",
             "textDocument/rename", "textDocument/formatting", "textDocument/rangeFormatting"},
            request.method);
    if (!is_known) throw Refusal{ErrorCode::method_not_found, fmt::format("unknown method '{}'", request.method)};
    if (!try_answer(request)) waiting_.push_back(request);
  }

  json::Value initialize(const json::Value& params) {
    if (std::exchange(is_initialized_, true)) throw Refusal{ErrorCode::invalid_request, "'initialize' has come before"};
    const json::Value& editor = member(params, {"capabilities"});
    if (const auto root = member(params, {"rootUri"}).getAsString()) project_.set_root(real_path_of(path_of(*root)));
    documents_.encoding = choose_encoding(editor);
    takes_symbol_trees_ = member(editor, {"textDocument", "documentSymbol", "hierarchicalDocumentSymbolSupport"})
                              .getAsBoolean()
                              .value_or(false);
    can_watch_files_ =
        member(editor, {"workspace", "didChangeWatchedFiles", "dynamicRegistration"}).getAsBoolean().value_or(false);
    clangd_.set_capabilities(editor);
    constexpr int incremental = 2;
    json::Object capabilities{
        {"positionEncoding", encoding_names[static_cast<std::size_t>(documents_.encoding)]},
        {"textDocumentSync", json::Object{{"openClose", true}, {"change", incremental}, {"save", true}}},
        {"hoverProvider", true},
        {"documentSymbolProvider", true},
        {"referencesProvider", true},
        {"renameProvider", true},
        {"documentFormattingProvider", true},
        {"documentRangeFormattingProvider", true},
        {"codeActionProvider", true}};
    if (clangd_.is_installed()) {
      for (const Forwarded& each : forwarded) capabilities[each.capability] = true;
      capabilities["completionProvider"] = json::Object{{"triggerCharacters", {".", ">", ":"}}};
      capabilities["signatureHelpProvider"] = json::Object{{"triggerCharacters", {"(", ","}}};
    }
    return json::Object{{"capabilities", std::move(capabilities)},
                        {"serverInfo", json::Object{{"name", "sluice"}, {"version", SLUICE_VERSION}}}};
  }

  void take_notification(llvm::StringRef method, const json::Value& params, const std::string& uri) {
    has_exited_ = method == "exit";
    if (!is_initialized_ || is_shut_down_) return;
    if (method == "initialized" && !clangd_.is_installed())
      log_line("clangd was not found, so there is no completion for C++; SLUICE_CLANGD can name it");
    if (method == "initialized" && can_watch_files_) ask_to_watch_files();
    if (method == "textDocument/didOpen") open(uri, member(params, {"textDocument"}));
    if (method == "textDocument/didChange") change(document_at(uri), params);
    if (method == "textDocument/didClose") close(document_at(uri));
    if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") scheduler_.note_changed("");
    if (method != "$/cancelRequest") return;
    const json::Value& id = member(params, {"id"});
    drop_waiting([&](const Request& each) { return each.id == id; },
                 {ErrorCode::cancelled, "the request was cancelled"});
    clangd_.cancel(id);
  }

  Document& document_at(const std::string& uri) {
    const auto found = documents_.open.find(uri);
    if (found == documents_.open.end()) throw Refusal{ErrorCode::invalid_params, fmt::format("'{}' is not open", uri)};
    return found->second;
  }

  void open(const std::string& uri, const json::Value& item) {
    std::string text = require_text(member(item, {"text"}), "text");
    if (uri.empty()) throw Refusal{ErrorCode::invalid_params, "a document needs a URI"};
    if (documents_.open.contains(uri)) close(document_at(uri));
    std::string path = path_of(uri);
    // A text that is in no file yet counts as a source in the working folder.
    if (path.empty()) path = std::filesystem::absolute(tools::hash_text(uri).substr(0, 8) + ".xcpp");
    Document& document = documents_.open[uri];
    document.uri = uri;
    document.version = member(item, {"version"});
    document.source = std::make_shared<frontend::SourceFile>(path, std::move(text));
    scheduler_.note_opened(document);
    unprepared_.insert(uri);
  }

  void change(Document& document, const json::Value& params) {
    document.change(member(params, {"contentChanges"}), documents_.encoding);
    document.version = member(params, {"textDocument", "version"});
    scheduler_.note_changed(document.source->path());
    drop_waiting([&](const Request& each) { return each.uri == document.uri; },
                 {ErrorCode::content_modified, "the text has changed"});
    jobs_.drop_outdated(document.uri, "the text has changed");
  }

  void close(const Document& document) {
    const std::string uri = document.uri;
    scheduler_.note_closed(document);
    jobs_.drop_outdated(uri, "a document was closed");
    clangd_.forget(document);
    documents_.open.erase(uri);
    notify("textDocument/publishDiagnostics", json::Object{{"uri", uri}, {"diagnostics", json::Array()}});
  }

  void drop_waiting(llvm::function_ref<bool(const Request&)> is_dropped, const Refusal& why) {
    std::erase_if(waiting_, [&](const Request& each) { return is_dropped(each) && (refuse(each.id, why), true); });
    jobs_.drop(is_dropped, why);
  }

  /// Returns false if a check has to end first.
  bool try_answer(const Request& request) {
    try {
      const Document& document = document_at(request.uri);
      if (request.method == "textDocument/documentSymbol") return reply(request.id, symbols_of(document)), true;
      if (request.method == "textDocument/codeAction") return try_offer_actions(request, document);
      if (request.method == "textDocument/hover") return try_hover(request, document);
      if (!document.includes && !is_formatting(request)) return false;
      if (llvm::any_of(forwarded, [&](const Forwarded& each) { return request.method == each.method; })) {
        clangd_.forward(request, document);
      } else {
        jobs_.start(request);
      }
      return true;
    } catch (const Refusal& refusal) {
      return refuse(request.id, refusal), true;
    }
  }

  json::Array symbols_of(const Document& document) const {
    json::Array symbols = list_filters(document.source, documents_.encoding);
    for (json::Value& symbol : symbols) {
      if (takes_symbol_trees_) break;
      symbol = json::Object{{"name", member(symbol, {"name"})},
                            {"kind", member(symbol, {"kind"})},
                            {"location", json::Object{{"uri", document.uri}, {"range", member(symbol, {"range"})}}}};
    }
    return symbols;
  }

  /// Editors ask at the cursor, which may be anywhere on a diagnostic's line.
  bool try_offer_actions(const Request& request, const Document& document) const {
    const frontend::SourceFile& file = *document.source;
    const frontend::Range asked = from_range(file, member(request.params, {"range"}), documents_.encoding);
    if (!document.verdict) return false;
    json::Array actions;
    for (const json::Value& action : *member(*document.verdict, {"actions"}).getAsArray()) {
      const json::Value& diagnostic = member(action, {"diagnostics"}).getAsArray()->front();
      const auto [begin, end] = from_range(file, member(diagnostic, {"range"}), documents_.encoding);
      if (file.line_at(begin).begin <= asked.end && asked.begin <= file.line_at(end).end) actions.push_back(action);
    }
    return reply(request.id, std::move(actions)), true;
  }

  bool try_hover(const Request& request, const Document& document) {
    const frontend::Offset offset =
        from_position(*document.source, member(request.params, {"position"}), documents_.encoding);
    if (!document.hovers) return false;
    for (const json::Value& hover : *document.hovers->getAsArray()) {
      if (from_range(*document.source, member(hover, {"range"}), documents_.encoding).contains(offset))
        return reply(request.id, hover), true;
    }
    return clangd_.forward(request, document), true;
  }

  MessageReader reader_;
  Documents documents_;
  Project project_;
  Scheduler scheduler_{documents_, project_};
  Clangd clangd_{documents_};
  Jobs jobs_{documents_, project_, clangd_};
  std::vector<Request> waiting_;
  std::set<std::string> unprepared_;  // until their first check has ended
  bool can_watch_files_ = false;
  bool takes_symbol_trees_ = false;
  bool is_initialized_ = false;
  bool is_shut_down_ = false;
  bool has_exited_ = false;
};

}  // namespace

void serve(const tools::BuildOptions& line) {
  tools::resource_folder();  // a broken installation should fail now
  (void)std::signal(SIGPIPE, SIG_IGN);
  const tools::SignalGuard signals;
  if (!Server(line).run()) throw tools::Failure(tools::Status::program_error, "");
}

}  // namespace sluice::lsp
