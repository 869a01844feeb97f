#include "frontend/clang/precompiled_header.hpp"

#include <llvm/Support/MemoryBuffer.h>

#include <fstream>

#include "frontend/clang/phases.hpp"

namespace sluice::frontend {
namespace {

namespace fs = std::filesystem;

constexpr const char* header_name = "headers.hpp";
constexpr const char* result_name = "headers.pch";
constexpr const char* stamp_name = "tried";

}  // namespace

// Errors of the file system are ignored throughout: a check works without a precompiled header, only more slowly.

bool PrecompiledHeader::is_tried() const {
  std::error_code ignored;
  return fs::exists(folder_ / stamp_name, ignored);
}

bool PrecompiledHeader::is_of(const std::string& text) const {
  if (!is_tried()) return false;
  const auto written = llvm::MemoryBuffer::getFile((folder_ / header_name).string());
  return written && (*written)->getBuffer() == text;
}

std::string PrecompiledHeader::result() const {
  std::error_code ignored;
  return is_tried() && fs::exists(folder_ / result_name, ignored) ? folder_ / result_name : "";
}

void PrecompiledHeader::make(const std::string& text, const Options& options, const std::string& base) const {
  write_header(text);
  precompile(folder_ / header_name, options, folder_ / result_name, base);
  write_stamp();
}

void PrecompiledHeader::skip(const std::string& text) const {
  write_header(text);
  write_stamp();
}

void PrecompiledHeader::reject() const {
  std::error_code ignored;
  fs::remove(folder_ / result_name, ignored);
}

void PrecompiledHeader::discard() const {
  std::error_code ignored;
  fs::remove(folder_ / stamp_name, ignored);
  reject();
}

void PrecompiledHeader::write_header(const std::string& text) const {
  discard();
  std::error_code ignored;
  fs::create_directory(folder_, ignored);
  std::ofstream(folder_ / header_name) << text;
}

void PrecompiledHeader::write_stamp() const { std::ofstream(folder_ / stamp_name).flush(); }

}  // namespace sluice::frontend
