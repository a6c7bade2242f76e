// A plugin for clang-tidy. It runs each check over every library header too, and
// then throws those findings away. That takes most of its time, so this shows it our code alone.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

bool is_ours(const clang::Decl& declaration) {
  const clang::SourceLocation place = declaration.getLocation();
  return place.isValid() && !declaration.getASTContext().getSourceManager().isInSystemHeader(place);
}

class OwnCode : public clang::ASTConsumer {
  // An instance of our partial specialization hangs from the library's template.
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
    if (instance && instance->getSpecializationKind() == clang::TSK_ImplicitInstantiation &&
        is_ours(*instance) && !is_ours(*instance->getSpecializedTemplate())) {
      scope_.push_back(tag);
    }
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
      if (is_ours(*declaration)) scope_.push_back(declaration);
    }
    context.setTraversalScope(scope_);
  }

  std::vector<clang::Decl*> scope_;
};

class Action : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<OwnCode>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<Action> plugin("own-code", "leaves out system headers");

}  // namespace
