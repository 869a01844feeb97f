#include "frontend/clang/preamble.hpp"

#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <fstream>

#include "frontend/clang/phases.hpp"

namespace sluice::frontend {
namespace {

using Layer = Preamble::Layer;

constexpr const char* header = ".hpp";
constexpr const char* result = ".pch";
/// Says that the header has been tried. If it has errors there is no result, and trying again would not help.
constexpr const char* stamp = ".tried";

std::filesystem::path path_in(const std::filesystem::path& folder, Layer layer, const char* extension) {
  return (folder / (layer == Layer::system ? "system" : "plain")).concat(extension);
}

}  // namespace

bool Preamble::is_settled(const std::filesystem::path& folder) { return exists(path_in(folder, Layer::plain, stamp)); }

void Preamble::reject_plain_layer(const std::filesystem::path& folder) {
  if (!folder.empty()) std::filesystem::remove(path_in(folder, Layer::plain, result));
}

std::filesystem::path Preamble::path(const char* extension) const {
  return path_in(options_.preamble_folder, layer_, extension);
}

bool Preamble::is_tried() const { return !options_.preamble_folder.empty() && exists(path(stamp)); }

std::string Preamble::precompiled() const { return is_tried() && exists(path(result)) ? path(result) : ""; }

std::string Preamble::with_digest(const std::string& text, const std::string& key) const {
  return fmt::format("// {:x}\n{}", llvm::xxh3_64bits(fmt::format("{}\n{}", fmt::join(options_.flags, "\n"), key)),
                     text);
}

bool Preamble::is_of(const std::string& text, const std::string& key) const {
  if (!is_tried()) return false;
  const auto written = llvm::MemoryBuffer::getFile(path(header).string());
  return written && (*written)->getBuffer() == with_digest(text, key);
}

void Preamble::update(const std::string& text, const std::string& key) {
  if (options_.preamble_folder.empty() || is_of(text, key)) return;
  discard();
  std::ofstream(path(header)) << with_digest(text, key);
  const std::string base = layer_ == Layer::plain ? Preamble(options_, Layer::system).precompiled() : "";
  if (layer_ == Layer::system || (!base.empty() && !text.empty()))
    precompile(path(header), options_, path(result), base);
  std::ofstream(path(stamp)).flush();
}

void Preamble::discard() {
  if (layer_ == Layer::system) Preamble(options_, Layer::plain).discard();
  std::filesystem::remove(path(stamp));
  std::filesystem::remove(path(result));
}

}  // namespace sluice::frontend
