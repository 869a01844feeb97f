#include "codegen/serialisers.hpp"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>

namespace sluice::codegen {
namespace {

using Part = frontend::SentRecord::Part;

std::string type_of(const Part& part) {
  return part.kind == Part::Kind::base ? "typename T::" + part.name : fmt::format("decltype(T::{})", part.name);
}

std::string initialiser(const Part& part, llvm::ArrayRef<std::size_t> extents, const std::string& indent) {
  if (part.kind == Part::Kind::long_array) return indent + "{},\n";
  if (part.extents.empty()) return fmt::format("{}sluice_in.read<{}>(),\n", indent, type_of(part));
  if (extents.empty())
    return fmt::format("{}sluice_in.read<::std::remove_all_extents_t<{}>>(),\n", indent, type_of(part));
  std::string text = indent + "{\n";
  for (std::size_t i = 0; i < extents.front(); ++i) text += initialiser(part, extents.drop_front(), indent + "  ");
  return text + indent + "},\n";
}

std::string write_serialiser(const frontend::SentRecord& record) {
  const std::string& name = record.key.first;
  std::string head = fmt::format("template <class T> requires {}\n",
                                 name.empty() ? "::std::is_aggregate_v<T>" : "is_named<T, int T::" + name + "::*>");
  std::string writes;
  std::string late_writes;
  std::string initialisers;
  std::string fills;
  for (const Part& part : record.parts) {
    head += fmt::format("  && requires {{ typename TypeList<{}>; }}\n", type_of(part));
    (part.kind == Part::Kind::long_array ? late_writes : writes) +=
        fmt::format("  sluice_out.write<{}>(sluice_value{});\n", type_of(part),
                    part.kind == Part::Kind::base ? "" : '.' + part.name);
    initialisers += initialiser(part, part.extents, "    ");
    if (part.kind == Part::Kind::long_array)
      fills += fmt::format("  fill_array(sluice_in, sluice_value.{});\n", part.name);
  }
  const std::string reads =
      fills.empty() ? fmt::format("  return T{{\n{}  }};\n", initialisers)
                    : fmt::format("  T sluice_value{{\n{}  }};\n{}  return sluice_value;\n", initialisers, fills);
  const char* const unused = record.parts.empty() ? "[[maybe_unused]] " : "";
  return fmt::format(
      "{head}void write_record(Sized<{size}>, {unused}Writer& sluice_out, {unused}const T& sluice_value) "
      "{{\n{writes}}}\n"
      "{head}T read_record(Sized<{size}>, {unused}Reader& sluice_in) {{\n{reads}}}\n",
      fmt::arg("head", head), fmt::arg("size", record.key.second), fmt::arg("unused", unused),
      fmt::arg("writes", writes + late_writes), fmt::arg("reads", reads));
}

}  // namespace

std::string write_serialisers(const std::set<frontend::SentRecord>& records) {
  if (records.empty()) return "";
  std::string text = "#include <sluice/detail/remote.hpp>\nnamespace sluice::detail {\n";
  for (const frontend::SentRecord& record : records) text += write_serialiser(record);
  return text + "}\n";
}

}  // namespace sluice::codegen
