#include "tools/lsp/jobs.hpp"

#include "tools/lsp/formatting.hpp"
#include "tools/lsp/references.hpp"
#include "tools/support/failure.hpp"

namespace sluice::lsp {
namespace {

void run_in_fork(const Request& request, const Documents& documents, Project& project) {
  json::Object outcome;
  std::vector<std::string> warnings;
  try {
    if (is_formatting(request)) {
      outcome["result"] = format_document(request, documents.open.at(request.uri), documents.encoding);
    } else {
      outcome["result"] = search_project(request, documents, project, warnings);
    }
  } catch (const Refusal& refusal) {
    outcome["refusal"] = text_value(refusal.reason);
    outcome["code"] = static_cast<int>(refusal.code);
  } catch (const tools::Failure& failure) {
    outcome["refusal"] = text_value(failure.what());
  }
  if (!warnings.empty()) {
    const std::string more = warnings.size() > 1 ? fmt::format(" ({} files have errors)", warnings.size()) : "";
    outcome["warning"] = text_value(warnings[0] + more);
  }
  write_message(std::move(outcome));
}

}  // namespace

bool is_formatting(const Request& request) {
  return request.method == "textDocument/formatting" || request.method == "textDocument/rangeFormatting";
}

void Jobs::start(const Request& request) {
  runs_.push_back({request, std::make_unique<Child>([&] { run_in_fork(request, documents_, project_); })});
}

void Jobs::drop(llvm::function_ref<bool(const Request&)> is_dropped, const Refusal& why) {
  runs_.remove_if([&](const Run& run) {
    if (!is_dropped(run.request)) return false;
    refuse(run.request.id, why);
    return true;
  });
}

void Jobs::drop_outdated(const std::string& uri, const std::string& reason) {
  drop([&](const Request& each) { return each.uri == uri || !is_formatting(each); },
       {ErrorCode::content_modified, reason});
}

void Jobs::watch(std::vector<pollfd>& descriptors) const {
  for (const Run& run : runs_) run.child->watch(descriptors);
}

void Jobs::advance() {
  runs_.remove_if([&](const Run& run) {
    const std::vector<json::Value> messages = run.child->exchange();
    if (!messages.empty()) {
      answer(run.request, messages[0]);
    } else if (run.child->has_ended()) {
      refuse(run.request.id, {ErrorCode::internal_error, "Sluice has failed on this request"});
    }
    return !messages.empty() || run.child->has_ended();
  });
}

void Jobs::answer(const Request& request, const json::Value& outcome) {
  if (const auto warning = member(outcome, {"warning"}).getAsString()) warn_user(warning->str());
  if (const auto reason = member(outcome, {"refusal"}).getAsString()) {
    const std::optional<std::int64_t> code = member(outcome, {"code"}).getAsInteger();
    return refuse(request.id, {code ? static_cast<ErrorCode>(*code) : ErrorCode::request_failed, reason->str()});
  }
  const json::Value& result = member(outcome, {"result"});
  if (!result.getAsNull()) return reply(request.id, result);
  // clangd knows macros too, and finds its way in a file with errors, but sees only that file.
  clangd_.forward(request, documents_.open.at(request.uri));
}

}  // namespace sluice::lsp
