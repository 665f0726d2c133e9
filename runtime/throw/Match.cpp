#include "throw/Match.h"
#include "base/Freestanding.h"
#include "throw/Modules.h"
#include "throw/Shared.h"

namespace fpchain::throwing {
namespace {

struct Match {
  enum Kind : uint8_t { Ask, No, Yes };

  uint32_t Version;
  Kind Answer;
  const std::type_info *Handler, *Type;
  /// From the object to the base that is caught. The object is a complete one,
  /// so even a virtual base is always at the same place.
  Word Offset;
};

constexpr unsigned IndexBits = 10;
Shared<Match> Matches[1 << IndexBits];

} // namespace

/// A pointer is converted by value, and so is nullptr.
static bool dependsOnValue(const std::type_info &Type) {
  const char *Name = Type.name();
  return Name[0] == 'P' || (Name[0] == 'D' && Name[1] == 'n');
}

static bool ask(const std::type_info &Handler, Thrown Exception,
                void *&Adjusted) {
  Adjusted = Exception.Type->__is_pointer_p()
                 ? *static_cast<void **>(Exception.Object)
                 : Exception.Object;
  return Handler.__do_catch(Exception.Type, &Adjusted, 1);
}

bool catches(const std::type_info &Handler, Thrown Exception, void *&Adjusted) {
  auto [Type, Object] = Exception;
  if (dependsOnValue(*Type))
    return ask(Handler, Exception, Adjusted);
  Adjusted = Object;
  if (&Handler == Type)
    return true;

  Shared<Match> &Entry =
      Matches[base::mix(base::mix(0, addressOf(Type)), addressOf(&Handler)) >>
              (64 - IndexBits)];
  if (Match M; Entry.read(M) && M.Handler == &Handler && M.Type == Type) {
    if (M.Answer == Match::Ask)
      return ask(Handler, Exception, Adjusted);
    Adjusted = static_cast<char *>(Object) + M.Offset;
    return M.Answer == Match::Yes;
  }

  bool Catches = ask(Handler, Exception, Adjusted);
  // A build ID would not do for a type: its bases may be in other libraries.
  bool Stays = staysLoaded(addressOf(Type)) && staysLoaded(addressOf(&Handler));
  Match::Kind Answer = Catches ? Match::Yes : Match::No;
  Entry.write({0, Stays ? Answer : Match::Ask, &Handler, Type,
               Catches ? addressOf(Adjusted) - addressOf(Object) : 0});
  return Catches;
}

} // namespace fpchain::throwing
