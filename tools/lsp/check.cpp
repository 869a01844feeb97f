#include "tools/lsp/check.hpp"

#include "frontend/clang/preamble.hpp"
#include "tools/lsp/child.hpp"
#include "tools/lsp/diagnostics.hpp"
#include "tools/lsp/hovers.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/support/failure.hpp"

namespace sluice::lsp {
namespace {

class Check {
 public:
  Check(const Document& document, const Documents& documents, bool is_quick)
      : document_(document), documents_(documents), diagnostics_(reporter_.keep()) {
    tools::Editing editing{{}, document.preamble_folder, is_quick};
    for (const auto& [uri, each] : documents.open) editing.unsaved.push_back(each.source);
    try {
      program_ = extract(document.line, diagnostics_, editing);
      has_errors_ = diagnostics_.has_errors();
      if (has_errors_) return;
      link(program_, reporter_);
      plan_tuning(document.line, program_, reporter_);
      report_findings(analyse(document.line, program_).diagnostics, program_, reporter_);
    } catch (const tools::Failure& failure) {
      if (*failure.what() != '\0') diagnostics_.error({}, "{}", failure.what());
    }
  }

  /// In the front end.
  bool has_errors() const { return has_errors_; }
  json::Object findings() const { return present(diagnostics_, unit(), document_, documents_); }

  void write_verdict(bool needs_full_check) {
    json::Object verdict = findings();
    json::Array includes;
    for (const frontend::UnitFile& file : unit().files) {
      if (file.is_sluice || !file.is_system) includes.push_back(text_value(file.real_path));
    }
    verdict["includes"] = std::move(includes);
    verdict["needsFullCheck"] = needs_full_check;
    write_message(json::Object{{"verdict", std::move(verdict)}});
  }

  void write_hovers() {
    write_message(
        json::Object{{"hovers", unit().files.empty() ? json::Array() : find_hovers(program_, document_, documents_)}});
  }

 private:
  const frontend::Unit& unit() const {
    static const frontend::Unit nothing;
    return program_.sources.empty() ? nothing : program_.sources[0].unit;
  }

  const Document& document_;
  const Documents& documents_;
  tools::Reporter reporter_;
  frontend::Diagnostics& diagnostics_;
  tools::Program program_;
  bool has_errors_ = false;
};

}  // namespace

void check_document(const Document& document, const Documents& documents) {
  const bool is_quick = !document.needs_full_check && document.has_settled_preamble();
  Check first(document, documents, is_quick);
  first.write_verdict(!is_quick && first.has_errors());
  first.write_hovers();
  if (document.needs_full_check) return;

  // After a full check, a quick one only tells whether later ones can be trusted.
  Check second(document, documents, !is_quick);
  if (second.findings() == first.findings()) return;
  const Check& quick = is_quick ? first : second;
  const Check& full = is_quick ? second : first;
  // Skipping the libraries' code can only hide errors. Anything else comes from reading the plain headers too early.
  if ((quick.has_errors() || !full.has_errors()) && document.has_settled_preamble())
    frontend::Preamble(document.preamble_folder).reject_plain_layer();
  if (!is_quick) return;
  second.write_verdict(second.has_errors());
  second.write_hovers();
}

}  // namespace sluice::lsp
