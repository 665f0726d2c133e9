// Generated code is in no file, so neither the walker nor a profiler knows of
// it until it is registered.
#include "fpchain/llvm.h"
#include "fpchain/walk.h"

#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include <map>
#include <mutex>

using namespace llvm;
using namespace llvm::orc;

namespace {
class CodeRegistrar : public LinkGraphLinkingLayer::Plugin {
public:
  ~CodeRegistrar() override {
    for (const auto &[Key, Ranges] : Registered)
      unregister(Ranges);
  }

  void modifyPassConfig(MaterializationResponsibility &MR, jitlink::LinkGraph &,
                        jitlink::PassConfiguration &Passes) override {
    Passes.PostFixupPasses.push_back(
        [this, &MR](jitlink::LinkGraph &G) { return add(MR, G); });
  }

  Error notifyEmitted(MaterializationResponsibility &MR) override {
    return MR.withResourceKeyDo([&](ResourceKey Key) {
      std::lock_guard Lock(Mutex);
      append_range(Registered[Key], take(Linking, &MR));
    });
  }

  Error notifyFailed(MaterializationResponsibility &MR) override {
    std::lock_guard Lock(Mutex);
    unregister(take(Linking, &MR));
    return Error::success();
  }

  Error notifyRemovingResources(JITDylib &, ResourceKey Key) override {
    std::lock_guard Lock(Mutex);
    unregister(take(Registered, Key));
    return Error::success();
  }

  void notifyTransferringResources(JITDylib &, ResourceKey To,
                                   ResourceKey From) override {
    std::lock_guard Lock(Mutex);
    RangeList Moved = take(Registered, From);
    append_range(Registered[To], Moved);
  }

private:
  using RangeList = std::vector<ExecutorAddrRange>;

  template <class Key>
  static RangeList take(std::map<Key, RangeList> &Map, Key Which) {
    auto Node = Map.extract(Which);
    return Node ? std::move(Node.mapped()) : RangeList();
  }

  static void unregister(const RangeList &Ranges) {
    for (ExecutorAddrRange Range : Ranges)
      fpchain_unregister_code(Range.Start.toPtr<void *>(), Range.size());
  }

  Error add(MaterializationResponsibility &MR, jitlink::LinkGraph &G) {
    // By address, so that aliases count once.
    std::map<ExecutorAddr, const jitlink::Symbol *> Functions;
    for (const jitlink::Symbol *Symbol : G.defined_symbols())
      if (Symbol->isCallable() && Symbol->hasName() && Symbol->getSize())
        Functions.emplace(Symbol->getAddress(), Symbol);

    std::lock_guard Lock(Mutex);
    for (auto [Start, Symbol] : Functions) {
      std::string Name = (*Symbol->getName()).str();
      if (int Code = fpchain_register_code(Start.toPtr<void *>(),
                                           Symbol->getSize(), Name.c_str()))
        // The program runs as well without; only its profiles suffer.
        errs() << "fpchain: warning: cannot register " << Name << ": "
               << std::generic_category().message(Code) << '\n';
      else
        Linking[&MR].push_back(Symbol->getRange());
    }
    return Error::success();
  }

  std::mutex Mutex;
  std::map<MaterializationResponsibility *, RangeList> Linking;
  std::map<ResourceKey, RangeList> Registered;
};
} // namespace

void fpchain::registerJITCode(ObjectLinkingLayer &Layer) {
  Layer.addPlugin(std::make_shared<CodeRegistrar>());
}
