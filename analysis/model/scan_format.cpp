#include "analysis/model/scan_format.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/FormatString.h>

namespace sluice::analysis {
namespace {

using clang::analyze_format_string::ConversionSpecifier;
using library::Length;

struct LengthCollector : clang::analyze_format_string::FormatStringHandler {
  bool HandleScanfSpecifier(const clang::analyze_scanf::ScanfSpecifier& field, const char* /*text*/,
                            unsigned /*size*/) override {
    if (!field.consumesDataArgument()) return true;
    if (field.usesPositionalArg()) return false;
    const auto& width = field.getFieldWidth();
    switch (field.getConversionSpecifier().getKind()) {
      case ConversionSpecifier::sArg:
      case ConversionSpecifier::ScanListArg: lengths.push_back({Length::Kind::string}); break;
      case ConversionSpecifier::cArg:
        lengths.push_back(
            {Length::Kind::constant, width.getHowSpecified() == clang::analyze_format_string::OptionalAmount::Constant
                                         ? width.getConstantAmount()
                                         : 1});
        break;
      default: lengths.push_back({Length::Kind::constant, 1});
    }
    return true;
  }

  std::vector<Length> lengths;
};

}  // namespace

std::vector<Length> scanned_lengths(const clang::Expr& format, const clang::ASTContext& context) {
  const auto* const literal = llvm::dyn_cast<clang::StringLiteral>(format.IgnoreParenImpCasts());
  if (literal == nullptr || !literal->isOrdinary()) return {};
  const llvm::StringRef text = literal->getString();
  LengthCollector collector;
  clang::analyze_format_string::ParseScanfString(collector, text.begin(), text.end(), context.getLangOpts(),
                                                 context.getTargetInfo());
  return std::move(collector.lengths);
}

}  // namespace sluice::analysis
