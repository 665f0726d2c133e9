#include "CallTree.h"
#include "Console.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include <queue>

using namespace llvm;

namespace fpchain::report {
namespace {

/// A stack, and how much of it the tree holds so far.
struct Cursor {
  const Stack *S;
  uint64_t Key;           ///< The kind and id of its next node; 0 at its end.
  uint32_t LocationsLeft; ///< Its frames are read from the outermost in.
  uint16_t NextFrame = 0;
  bool IsInlined = false;
};

/// A node whose children are yet to be made, and the stacks that pass through.
struct OpenNode {
  uint64_t Weight;
  uint32_t Index;
  MutableArrayRef<Cursor> Stacks;

  bool operator<(const OpenNode &Other) const {
    return std::tie(Weight, Other.Index) < std::tie(Other.Weight, Index);
  }
};

class TreeBuilder {
public:
  explicit TreeBuilder(const Profile &P);
  std::vector<CallNode> build(const Event &E, size_t MaxNodes);

private:
  void advance(Cursor &C, const CallNode &From) const;
  void addChildren(const OpenNode &Parent);

  const Profile &P;
  std::vector<uint32_t> FirstAlike; ///< Of each function.
  std::vector<CallNode> Nodes;
  std::priority_queue<OpenNode> Open;
};

} // namespace

static uint64_t keyOf(CallNode::KindType Kind, uint32_t Id) {
  return uint64_t(Kind) << 32 | Id;
}

TreeBuilder::TreeBuilder(const Profile &P) : P(P) {
  DenseMap<uint64_t, uint32_t> ByIdentity;
  for (auto [Id, Fn] : enumerate(P.Functions))
    FirstAlike.push_back(
        ByIdentity.try_emplace(Fn.identity(), Id).first->second);
}

void TreeBuilder::advance(Cursor &C, const CallNode &From) const {
  if (From.Kind == CallNode::Root) {
    C.Key = keyOf(CallNode::Thread, C.S->ThreadName);
    return;
  }
  if (From.Kind == CallNode::Thread && C.S->Ending != Verdict::Whole) {
    C.Key = keyOf(CallNode::Ending, uint32_t(C.S->Ending));
    return;
  }
  uint64_t Previous = std::exchange(C.Key, 0);
  while (C.LocationsLeft && !C.Key) {
    ArrayRef<Frame> Frames = P.frames(C.S->Locations[C.LocationsLeft - 1]);
    Frame F = Frames[C.NextFrame];
    if (++C.NextFrame == Frames.size()) {
      C.NextFrame = 0;
      --C.LocationsLeft;
    }
    uint64_t Key = keyOf(CallNode::Call, FirstAlike[F.Function]);
    if (Key != Previous || !P.function(F).IsPlaceholder)
      C.Key = Key;
    C.IsInlined = F.IsInlined;
  }
}

void TreeBuilder::addChildren(const OpenNode &Parent) {
  MutableArrayRef<Cursor> Rest = Parent.Stacks;
  for (Cursor &C : Rest)
    advance(C, Nodes[Parent.Index]);
  auto ByKey = [](const Cursor &A, const Cursor &B) { return A.Key < B.Key; };
  if (!is_sorted(Rest, ByKey))
    llvm::sort(Rest, ByKey);
  Rest = Rest.drop_front(
      count_if(Rest, [](const Cursor &C) { return C.Key == 0; }));

  uint32_t FirstChild = Nodes.size();
  while (!Rest.empty()) {
    uint64_t Key = Rest.front().Key;
    CallNode Child{CallNode::KindType(Key >> 32), true, false, uint32_t(Key)};
    size_t Count = 0;
    for (; Count < Rest.size() && Rest[Count].Key == Key; ++Count) {
      Child.Total += Rest[Count].S->Total;
      Child.IsInlined &= Rest[Count].IsInlined;
      Child.IsPruned |= Rest[Count].LocationsLeft != 0;
    }
    if (Child.IsPruned)
      Open.push(
          {Child.Total.Weight, uint32_t(Nodes.size()), Rest.take_front(Count)});
    Nodes.push_back(Child);
    Rest = Rest.drop_front(Count);
  }
  CallNode &Node = Nodes[Parent.Index];
  Node.IsPruned = false;
  Node.FirstChild = FirstChild;
  Node.NumChildren = Nodes.size() - FirstChild;
}

std::vector<CallNode> TreeBuilder::build(const Event &E, size_t MaxNodes) {
  std::vector<Cursor> Cursors;
  Cursors.reserve(E.Stacks.size());
  for (const Stack &S : E.Stacks)
    Cursors.push_back({&S, 0, uint32_t(S.Locations.size())});
  Nodes.push_back({CallNode::Root});
  Nodes[0].Total = E.Total;
  Open.push({E.Total.Weight, 0, Cursors});
  while (!Open.empty() && Nodes.size() < MaxNodes) {
    showProgress("building the graph", Nodes.size(), MaxNodes);
    OpenNode Widest = Open.top();
    Open.pop();
    addChildren(Widest);
  }
  return std::move(Nodes);
}

std::vector<CallNode> buildCallTree(const Profile &P, const Event &E,
                                    size_t MaxNodes) {
  return TreeBuilder(P).build(E, MaxNodes);
}

} // namespace fpchain::report
