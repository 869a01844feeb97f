#include "tools/lsp/scheduler.hpp"

#include "tools/lsp/check.hpp"
#include "tools/lsp/client.hpp"

namespace sluice::lsp {
namespace {

constexpr std::chrono::seconds longest_check{60};

json::Value verdict_of_failure(const Document& document, const char* what) {
  json::Object diagnostic{{"range", to_range(*document.source, {}, Encoding::utf8)},
                          {"severity", 2},
                          {"source", "sluice"},
                          {"code", "sluice-incomplete"},
                          {"message", fmt::format("the check of this text {}; the next edit starts another", what)}};
  return json::Object{
      {"diagnostics", json::Array{std::move(diagnostic)}}, {"actions", json::Array()}, {"includes", json::Array()}};
}

}  // namespace

void Scheduler::note_opened(Document& document) {
  document.preamble_folder = workspace_.path() / std::to_string(++edits_);
  note_changed(document.source->path());
}

void Scheduler::note_closed(const Document& document) {
  if (run_ && run_->uri == document.uri) run_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(document.preamble_folder, ignored);
  note_changed(document.source->path());
}

void Scheduler::note_changed(const std::string& path) {
  const std::string real = real_path_of(path);
  edits_ += 2;
  for (auto& [uri, document] : documents_.open) {
    const bool is_it = document.source->path() == path;
    if (!is_it && !path.empty() && document.includes && !document.includes->contains(real)) continue;
    document.stale_since = edits_ - (is_it ? 0 : 1);
    document.verdict.reset();
    document.hovers.reset();
  }
}

void Scheduler::watch(std::vector<pollfd>& descriptors) const {
  if (run_) run_->child->watch(descriptors);
}

void Scheduler::advance() {
  if (run_ && !follow(*run_, documents_.open.at(run_->uri))) run_.reset();
  if (run_ || documents_.open.empty()) return;
  const auto staleness = [](const auto& entry) { return entry.second.stale_since; };
  Document& latest = std::ranges::max_element(documents_.open, {}, staleness)->second;
  if (latest.stale_since != 0) start(latest);
}

void Scheduler::start(Document& document) {
  document.stale_since = 0;
  document.line = project_.line_for(document.source->path());
  for (const std::string& complaint : project_.take_complaints()) warn_user(complaint);
  std::error_code error;
  if (std::filesystem::create_directories(document.preamble_folder, error); error) document.preamble_folder.clear();
  run_ = {document.uri, Clock::now() + longest_check,
          std::make_unique<Child>([&] { check_document(document, documents_); })};
}

bool Scheduler::follow(Run& run, Document& document) {
  const std::vector<json::Value> messages = run.child->exchange();
  const bool is_over = run.child->has_ended() || Clock::now() > run.deadline;
  // A preamble is worth finishing, or steady typing would never get one.
  if (document.stale_since != 0) return !is_over && !document.has_settled_preamble();
  for (const json::Value& message : messages) {
    const json::Value& verdict = member(message, {"verdict"});
    verdict.getAsObject() != nullptr ? publish(document, verdict) : void(document.hovers = member(message, {"hovers"}));
    run.has_verdict = true;
  }
  if (!is_over) return true;
  if (!run.has_verdict)
    publish(document, verdict_of_failure(document, run.child->has_ended() ? "failed" : "took too long"));
  if (!document.hovers) document.hovers = json::Array();
  return false;
}

void Scheduler::publish(Document& document, json::Value verdict) {
  notify("textDocument/publishDiagnostics",
         json::Object{
             {"uri", document.uri}, {"version", document.version}, {"diagnostics", member(verdict, {"diagnostics"})}});
  std::set<std::string>& includes = document.includes.emplace();
  for (const json::Value& path : *member(verdict, {"includes"}).getAsArray())
    includes.insert(require_text(path, "includes"));
  document.needs_full_check = member(verdict, {"needsFullCheck"}).getAsBoolean().value_or(false);
  document.verdict = std::move(verdict);
}

}  // namespace sluice::lsp
