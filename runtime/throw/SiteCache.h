// Sites by return address, in a fixed amount of memory.
//
// A page costs more to touch than a site does to describe. So the sites fill a
// ring from its start, and the index keeps neighbouring code on one page: a
// program that seldom throws touches few.
#ifndef FPCHAIN_THROW_SITECACHE_H
#define FPCHAIN_THROW_SITECACHE_H

#include "throw/Shared.h"
#include "throw/Site.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

class SiteCache {
public:
  [[gnu::always_inline]] Site find(Word Pc, IdentityCheck &Check) {
    Site Found;
    if (__builtin_expect(read(home(Pc), Found) && Found.Pc == Pc &&
                             Check.knows(Found.identity()),
                         1))
      return Found;
    // Copied word by word, so that Found can stay in registers.
    Shared<Site> Other;
    findElsewhere(Pc, Check, Other);
    Other.read(Found);
    return Found;
  }

private:
  static constexpr unsigned IndexBits = 18, Ways = 4, Capacity = 1 << 15;

  static unsigned home(Word Pc) {
    return ((Pc >> 2) + (Pc >> (IndexBits + 2)) * 40503) % (1 << IndexBits);
  }

  [[gnu::always_inline]] bool read(unsigned Place, Site &Found) const {
    return Ring[__atomic_load_n(Index + Place, __ATOMIC_RELAXED)].read(Found);
  }

  [[gnu::noinline]] void findElsewhere(Word Pc, IdentityCheck &Check,
                                       Shared<Site> &Copy) {
    Site Found;
    findOrDescribe(Pc, Check, Found);
    __builtin_memcpy(static_cast<void *>(&Copy), &Found, sizeof Copy);
  }

  void findOrDescribe(Word Pc, IdentityCheck &Check, Site &Found) {
    // The place to take is that of a stale site of this pc, or else one that
    // leads to no site of its own.
    unsigned Home = home(Pc), Free = Ways;
    for (unsigned Way = 0; Way < Ways; ++Way) {
      if (!read(Home + Way, Found))
        continue;
      if (Found.Pc == Pc) {
        if (Check.holds(Pc - 1, Found.identity()))
          return;
        Free = Way;
        break;
      }
      if (Free == Ways && (!Found.Pc || Home + Way - home(Found.Pc) >= Ways))
        Free = Way;
    }
    if (!describeSite(Pc, Found))
      return;
    unsigned Number = __atomic_fetch_add(&Taken, 1, __ATOMIC_RELAXED);
    // The first of the ring stays empty, for the index's zeros.
    uint16_t Entry = Number % (Capacity - 1) + 1;
    Ring[Entry].write(Found);
    __atomic_store_n(Index + Home + (Free < Ways ? Free : Number % Ways), Entry,
                     __ATOMIC_RELAXED);
  }

  unsigned Taken;
  Shared<Site> Ring[Capacity];
  uint16_t Index[(1 << IndexBits) + Ways];
};

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
