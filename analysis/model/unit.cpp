#include "analysis/model/unit.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/CXXInheritance.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/Support/xxhash.h>

#include "analysis/ir/verifier.hpp"
#include "analysis/model/model.hpp"
#include "analysis/model/permits.hpp"
#include "frontend/basic/invariant.hpp"
#include "frontend/clang/versions.hpp"
#include "frontend/sema/deduction.hpp"

namespace sluice::analysis {
namespace {

bool is_standard_stream(const clang::VarDecl& variable) {
  return variable.isInStdNamespace() &&
         llvm::is_contained({"cout", "cerr", "clog", "wcout", "wcerr", "wclog", "ignore"}, variable.getName());
}

bool is_in_template(const clang::DeclContext& code) {
  for (const clang::DeclContext* scope = &code; scope != nullptr; scope = scope->getParent()) {
    const auto* const outer = llvm::dyn_cast<clang::FunctionDecl>(scope);
    if (outer != nullptr && outer->isTemplateInstantiation()) return true;
    if (llvm::isa<clang::ClassTemplateSpecializationDecl>(scope)) return true;
  }
  return false;
}

}  // namespace

std::string display_name(const clang::FunctionDecl& function) {
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method == nullptr) return function.getNameAsString();
  if (method->getParent()->isLambda()) return "(lambda)";
  const llvm::StringRef owner = method->getParent()->getName();
  return owner.empty() ? function.getNameAsString() : owner.str() + "::" + function.getNameAsString();
}

UnitExtractor::UnitExtractor(const frontend::Checker& checker, const library::Descriptions& libraries,
                             Outlines& outlines)
    : checker_(checker),
      outlines_(outlines),
      described_(checker.locator(), libraries),
      types_(described_),
      hooks_(described_),
      mangler_(checker.context()) {}

Module UnitExtractor::run() {
  find_definitions(*context().getTranslationUnitDecl());
  for (; !pending_.empty(); pending_.pop_front()) pending_.front()();
  verify(module_);
  return std::move(module_);
}

// What is inline in a plain header waits until something uses it.
void UnitExtractor::find_definitions(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {  // what a preamble holds waits too
    if (declaration->isImplicit() || !described_.is_users(*declaration)) continue;
    const frontend::UnitFile& file = *checker_.locator().spot(declaration->getLocation()).file;
    const auto* const defined = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    const auto* const generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(declaration);
    const auto* const generic_class = llvm::dyn_cast<clang::ClassTemplateDecl>(declaration);
    if (defined != nullptr && frontend::is_deduced(*defined)) continue;  // its calls name its instantiations
    if (generic != nullptr) {
      for (const clang::FunctionDecl* instance : generic->specializations()) {
        if (instance->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition)
          function(*instance);
      }
    } else if (generic_class != nullptr || declaration->isTemplated() || file.is_system) {
      continue;
    } else if (defined != nullptr) {
      if (defined->doesThisDeclarationHaveABody() && (file.is_sluice || !defined->isInlined())) function(*defined);
    } else if (variable != nullptr) {
      if (variable->hasInit() || variable->isThisDeclarationADefinition() == clang::VarDecl::Definition)
        global(*variable);
    } else if (const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration)) {
      find_definitions(*inner);
    }
  }
}

bool UnitExtractor::is_own(const clang::FunctionDecl& function) {
  return described_.is_users_function(function) && (!Described::is_annotated(function) || checker_.types_of(function));
}

bool UnitExtractor::uses_thread_locals(const clang::FunctionDecl& library_function) {
  if (library_function.isExternC())
    return model_of(library_function, library_function.getNameAsString()).traits.has(library::Trait::uses_thread_local);
  // A model says all that there is to say.
  if (is_in_library_namespace(library_function, "std") || !described_.effects_of(library_function).empty())
    return false;
  const auto [entry, is_new] = thread_local_users_.try_emplace(&library_function, false);
  if (!is_new) return entry->second;
  for (llvm::SmallVector<const clang::Stmt*> pending{library_function.getBody()}; !pending.empty();) {
    const clang::Stmt* const statement = pending.pop_back_val();
    if (statement == nullptr) continue;
    llvm::append_range(pending, statement->children());
    const auto* const expression = llvm::dyn_cast<clang::Expr>(statement);
    const clang::Decl* const named =
        llvm::isa<clang::DeclRefExpr, clang::MemberExpr>(statement) ? expression->getReferencedDeclOfCallee() : nullptr;
    const auto* const variable = llvm::dyn_cast_or_null<clang::VarDecl>(named);
    const auto* const function = llvm::dyn_cast_or_null<clang::FunctionDecl>(named);
    if ((variable != nullptr && variable->getTLSKind() != clang::VarDecl::TLS_None) ||
        (function != nullptr && uses_thread_locals(*function)))
      return thread_local_users_[&library_function] = true;
  }
  return false;
}

std::string UnitExtractor::private_name(llvm::StringRef name) {
  const auto unit = static_cast<std::uint32_t>(llvm::xxh3_64bits(checker_.unit().files[0].real_path));
  return fmt::format("{}.{:08x}.{}", name.str(), unit, private_names_++);
}

NameId UnitExtractor::symbol(const clang::NamedDecl& declaration) {
  const auto [entry, is_new] = symbols_.try_emplace(declaration.getCanonicalDecl());
  if (!is_new) return entry->second;
  std::string name = declaration.isExternallyVisible() ? mangler_.getName(&declaration) : "";
  if (name.empty()) name = private_name(declaration.getNameAsString());
  return entry->second = names().add(name);
}

NameId UnitExtractor::function(const clang::FunctionDecl& function) {
  const NameId id = symbol(function);
  if (requested_.insert(id).second) pending_.emplace_back([this, &function] { extract_function(function); });
  return id;
}

void UnitExtractor::extract_function(const clang::FunctionDecl& declaration) {
  const clang::FunctionDecl* definition = nullptr;
  const bool has_body = declaration.hasBody(definition) && described_.is_users_function(declaration);
  const clang::FunctionDecl& source = has_body ? *definition : declaration;
  Builder builder(names());
  Function& result = builder.function();
  result.id = symbol(source);
  result.name = display_name(source);
  const frontend::Activity activity("while extracting the function '%s'", result.name.c_str());
  result.site = site(source.getLocation());
  const clang::FunctionDecl& header = frontend::declaration_of(checker_, source);
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&header);
  result.has_this = method != nullptr && method->isImplicitObjectMemberFunction();
  result.is_template = is_in_template(source);
  if (const auto streams = checker_.types_of(source)) {
    result.is_filter = true;
    result.input = checker_.spell(streams->input);
    result.output = checker_.spell(streams->output);
    if (const auto written = frontend::written_filter(checker_, source); written && written->syntax().is_generic())
      name_generic_filter(header, *written, result);
  }
  const SiteId first_site = module_.sites.end_id();
  result.is_assumed = !has_body || !translate_body(source, builder);
  result.is_unreadable = result.is_assumed && has_body;
  if (result.is_assumed) Model(*this, builder).assume_body(source);
  if (has_body) record_outline(source);
  if (llvm::any_of(header.redecls(), [&](const clang::Decl* each) { return allows_race(*each); })) {
    for (const SiteId each : module_.sites.ids_from(first_site)) allow_race(each);
  }
  module_.functions.push_back(builder.finish());
}

void UnitExtractor::name_generic_filter(const clang::FunctionDecl& header, const frontend::WrittenFilter& written,
                                        Function& result) {
  const frontend::Filter& filter = written.syntax();
  const bool is_function = filter.kind == frontend::Filter::Kind::function;
  result.name = is_function ? display_name(header) : frontend::filter_name(checker_, header);
  result.site = site(*written.file, filter.last_name);
  // An inline stage has one input unless it stands in a template.
  if (filter.kind == frontend::Filter::Kind::inline_stage) result.is_template = is_in_template(*header.getParent());
}

NameId UnitExtractor::global(const clang::VarDecl& variable) {
  const NameId id = symbol(variable);
  if (!requested_.insert(id).second) return id;
  const clang::VarDecl* shown = variable.getDefinition() != nullptr ? variable.getDefinition() : &variable;
  for (const clang::VarDecl* each : variable.redecls()) shown = allows_race(*each) ? each : shown;
  Global result{id, variable.getNameAsString(), site(shown->getLocation())};
  if (const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(variable.getDeclContext()))
    result.name = owner->getNameAsString() + "::" + result.name;
  result.is_safe = is_standard_stream(variable);
  result.is_constant = variable.getType().isConstQualified();
  result.is_thread_local = variable.getTLSKind() != clang::VarDecl::TLS_None;
  result.is_defined = variable.getDefinition() != nullptr;
  result.is_local = variable.isStaticLocal();
  module_.globals.push_back(std::move(result));

  const clang::VarDecl* initialised = nullptr;
  if (!variable.isStaticLocal() && variable.getAnyInitializer(initialised) != nullptr &&
      described_.is_users(*initialised)) {
    pending_.emplace_back([this, initialised] { extract_initialiser(*initialised); });
  }
  return id;
}

void UnitExtractor::extract_initialiser(const clang::VarDecl& variable) {
  Builder builder(names());
  builder.function().id = names().add(names()[symbol(variable)] + ".initialiser");
  builder.function().name = variable.getNameAsString();
  builder.function().site = site(variable.getLocation());
  builder.function().is_initialiser = true;
  translate_initialiser(variable, builder);
  module_.functions.push_back(builder.finish());
}

NameId UnitExtractor::hidden_global(const std::string& name, bool is_safe) {
  const NameId id = names().add('(' + name + ')');
  if (requested_.insert(id).second) module_.globals.push_back({id, name, none, is_safe, false, false, true});
  return id;
}

NameId UnitExtractor::virtual_table(const clang::CXXRecordDecl& record) {
  const auto [entry, is_new] = symbols_.try_emplace(record.getCanonicalDecl());
  if (!is_new) return entry->second;
  const NameId table = entry->second = hidden_global(private_name("virtuals of " + record.getNameAsString()), true);
  clang::CXXFinalOverriderMap overriders;
  record.getFinalOverriders(overriders);
  for (const auto& [member, by_subobject] : overriders) {
    for (const auto& [subobject, finals] : by_subobject) {
      const clang::CXXMethodDecl& target = *finals.front().Method;
      if (!target.isPureVirtual() && is_own(target))
        module_.overrides.push_back({table, symbol(*member), function(target)});
    }
  }
  return table;
}

NameId UnitExtractor::adapter(clang::QualType callable, const clang::FunctionProtoType& signature, bool is_stored) {
  const NameId id = names().add(private_name("adapter"));
  pending_.emplace_back([this, id, callable, &signature, is_stored] {
    Builder builder(names());
    builder.function().id = id;
    builder.function().has_this = is_stored;
    Model(*this, builder).adapt(callable, signature, is_stored);
    module_.functions.push_back(builder.finish());
  });
  return id;
}

NameId UnitExtractor::virtual_thunk(const clang::CXXMethodDecl& method) {
  const NameId id = names().add(private_name("thunk"));
  pending_.emplace_back([this, id, &method] {
    Builder builder(names());
    builder.function().id = id;
    builder.function().has_this = true;
    Model(*this, builder).forward_to_override(method);
    module_.functions.push_back(builder.finish());
  });
  return id;
}

NameId UnitExtractor::step(const clang::FieldDecl& field) {
  if (const auto known = steps_.find(&field); known != steps_.end()) return known->second;
  const std::string text = types_.step(field);
  const NameId id = text.empty() ? none : names().add(text);
  if (id != none && !field.getParent()->isLambda() && allows_race(field)) module_.racy_fields.push_back(id);
  return steps_[&field] = id;
}

bool UnitExtractor::is_narrow_union_member(const clang::FieldDecl& field) {
  const clang::RecordDecl* const record = field.getParent();
  if (!record->isUnion()) return false;
  const auto width = [&](const clang::FieldDecl* each) -> std::uint64_t {
    return each->isBitField() ? frontend::versions::bit_width(*each) : context().getTypeSize(each->getType());
  };
  const auto [widest, is_new] = union_widths_.try_emplace(record);
  if (is_new) {
    for (const clang::FieldDecl* each : record->fields()) widest->second = std::max(widest->second, width(each));
  }
  return width(&field) < widest->second;
}

NameId UnitExtractor::type_name(clang::QualType type) {
  if (type.isNull()) return names().add("?");
  const clang::QualType plain = type.getCanonicalType().getUnqualifiedType();
  const auto [entry, is_new] = type_names_.try_emplace(plain.getTypePtr());
  if (is_new) entry->second = names().add(plain.getAsString(context().getPrintingPolicy()));
  return entry->second;
}

UnitExtractor::KnownFile& UnitExtractor::file_of(const frontend::UnitFile& file) {
  const auto [entry, is_new] = files_.try_emplace(&file);
  if (is_new) {
    entry->second = {module_.files.end_id(), find_permits(file.syntax), &outlines_[file.real_path]};
    entry->second.outline->is_sluice = file.is_sluice;
    outlines_by_file_.push_back(entry->second.outline);
    module_.files.push_back({file.source().path(), file.real_path, file.is_system});
  }
  return entry->second;
}

SiteId UnitExtractor::site(clang::SourceRange range) {
  if (!checker_.locator().is_users(range.getBegin())) return none;
  return site(*checker_.locator().spot(range.getBegin()).file, checker_.locator().place(range).range);
}

SiteId UnitExtractor::site(const frontend::UnitFile& file, frontend::Range range) {
  const KnownFile& known = file_of(file);
  const auto covers = [&](frontend::Range permit) { return permit.contains(range.begin); };
  return module_.sites.add({known.id, range, llvm::any_of(known.permits, covers)});
}

bool UnitExtractor::allows_race(const clang::Decl& declaration) {
  const frontend::Spot spot = checker_.locator().spot(declaration.getLocation());
  if (!spot || !spot.file->is_sluice) return false;
  return llvm::any_of(file_of(*spot.file).permits,
                      [&](frontend::Range permit) { return permit.contains(spot.offset); });
}

void UnitExtractor::allow_race(SiteId site) {
  if (site != none) module_.sites[site].allows_race = true;
}

AccessForm* UnitExtractor::form_at(SiteId site) {
  if (site == none) return nullptr;
  return &outlines_by_file_[module_.sites[site].file]->accesses[module_.sites[site].range];
}

}  // namespace sluice::analysis
