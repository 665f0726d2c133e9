// The flame graph: the page in page/, with the call tree in it as JSON.
#include "CallTree.h"
#include "Output.h"
#include "Page.inc"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace fpchain::report {

constexpr size_t MaxNodes = 200'000;

/// Returns a node's name, library and class in the style sheet.
static std::array<StringRef, 3> labelOf(const Profile &P,
                                        const CallNode &Node) {
  switch (Node.Kind) {
  case CallNode::Root:
    return {"all", "", "thread"};
  case CallNode::Thread:
    return {P.Strings[Node.Id], "threads of this name", "thread"};
  case CallNode::Ending:
    if (Verdict(Node.Id) == Verdict::Cut)
      return {"[cut stacks]", "deeper than the recorder's limit", "broken"};
    return {"[broken stacks]", "the chain ended early", "broken"};
  case CallNode::Call:
    break;
  }
  static const char *const Classes[] = {"program", "library", "kernel", "jit",
                                        "broken"};
  const Function &Fn = P.Functions[Node.Id];
  return {P.Strings[Fn.Name], P.Strings[Fn.LibraryName], Classes[Fn.Kind]};
}

static void writeData(const Profile &P, const Event &E, raw_ostream &OS) {
  std::vector<CallNode> Nodes = buildCallTree(P, E, MaxNodes);
  json::Array Labels;
  DenseMap<std::pair<unsigned, uint32_t>, uint32_t> LabelIds;

  json::OStream J(OS);
  J.object([&] {
    J.attribute("title", P.Title);
    J.attribute("totals", describeTotals(P, E));
    J.attribute("whole", describeWholeShare(E));
    J.attribute("isClock", E.IsClock);
    // Six numbers a node, as graph.js reads them.
    J.attributeArray("nodes", [&] {
      for (const CallNode &Node : Nodes) {
        auto [Label, IsNew] =
            LabelIds.try_emplace({Node.Kind, Node.Id}, Labels.size());
        if (IsNew)
          Labels.push_back(json::Array(labelOf(P, Node)));
        J.value(Label->second);
        J.value(Node.Total.Samples);
        J.value(Node.Total.Weight);
        J.value(Node.IsInlined + 2 * Node.IsPruned);
        J.value(Node.FirstChild);
        J.value(Node.NumChildren);
      }
    });
    J.attribute("labels", std::move(Labels));
  });
}

void writeHtml(const Profile &P, const Event &E, raw_ostream &OS) {
  std::string Data;
  raw_string_ostream DataStream(Data);
  writeData(P, E, DataStream);

  auto [Before, After] = StringRef(Page).split("{{profile}}");
  OS << Before;
  // Only a `<` can end a script element, or begin a comment in one.
  for (char C : Data)
    C == '<' ? OS << "\\u003c" : OS << C;
  OS << After;
}

} // namespace fpchain::report
