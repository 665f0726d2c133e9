#include "PythonFrames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpchain::report {

Description describePython(const Module &M, size_t Index) {
  Description D;
  D.Kind = Function::Interpreted;
  D.Library = "[python]";
  if (Index >= M.Sites.size())
    return D;
  auto [Text, NameBytes] = M.Sites[Index];
  StringRef Place = StringRef(Text).substr(NameBytes);
  uint32_t Line;
  if (!Place.consume_front(" (") || !Place.consume_back(")") ||
      Place.rsplit(':').second.getAsInteger(10, Line))
    return D;
  // Functions of one name in two files are two functions.
  D.Library = Place.rsplit(':').first.str();
  D.Frames.push_back({Text.substr(0, NameBytes), D.Library, Line});
  return D;
}

static bool isPython(const Profile &P, uint32_t Id) {
  return P.Modules[P.Locations[Id].Module].Kind == Module::Python;
}

/// The frame just inside a Python frame runs it. That need not hold of those
/// that follow the last native frame of a broken stack.
static std::vector<bool> findInterpreters(const Profile &P,
                                          ArrayRef<Event *> Events) {
  std::vector<bool> IsInterpreter(P.Modules.size());
  for (const Event *E : Events)
    for (const Stack &S : E->Stacks) {
      ArrayRef<uint32_t> Chain = S.Locations;
      while (!Chain.empty() && isPython(P, Chain.back()))
        Chain = Chain.drop_back();
      for (size_t I = 1; I < Chain.size(); ++I)
        if (uint32_t Inner = P.Locations[Chain[I - 1]].Module;
            isPython(P, Chain[I]) && P.Modules[Inner].Kind == Module::File)
          IsInterpreter[Inner] = true;
    }
  return IsInterpreter;
}

/// A program with the interpreter linked into it has functions of its own too.
static bool isHidden(const Profile &P, uint32_t Id) {
  const Location &L = P.Locations[Id];
  StringRef Name = P.Strings[P.function(P.frames(Id).front()).Name];
  if (sys::path::filename(P.Modules[L.Module].Path).contains("python"))
    return !L.StartsThread;
  return Name.starts_with("Py") || Name.starts_with("_Py");
}

void hideInterpreter(Profile &P, ArrayRef<Event *> Events) {
  if (none_of(P.Modules,
              [](const Module &M) { return M.Kind == Module::Python; }))
    return;
  std::vector<bool> IsInterpreter = findInterpreters(P, Events);
  std::vector<bool> Hides(P.Locations.size());
  for (auto [Id, L] : enumerate(P.Locations))
    Hides[Id] = IsInterpreter[L.Module] && L.NumFrames && isHidden(P, Id);

  std::vector<uint32_t> Kept;
  for (Event *E : Events)
    for (Stack &S : E->Stacks) {
      if (none_of(S.Locations, [&](uint32_t Id) { return isPython(P, Id); }))
        continue;
      Kept.clear();
      copy_if(S.Locations, std::back_inserter(Kept),
              [&](uint32_t Id) { return !Hides[Id]; });
      S.Locations = ArrayRef(Kept).copy(P.StackStorage);
    }
}

Cost costWithoutPythonFrames(const Profile &P, const Event &E) {
  std::vector<bool> Evaluates(P.Locations.size());
  for (auto [Id, L] : enumerate(P.Locations))
    Evaluates[Id] = any_of(P.frames(Id), [&](Frame F) {
      return P.Strings[P.function(F).Name] == "_PyEval_EvalFrameDefault";
    });
  if (!is_contained(Evaluates, true))
    return {};
  return E.costWhere([&](const Stack &S) {
    return any_of(S.Locations, [&](uint32_t Id) { return Evaluates[Id]; }) &&
           none_of(S.Locations, [&](uint32_t Id) { return isPython(P, Id); });
  });
}

} // namespace fpchain::report
