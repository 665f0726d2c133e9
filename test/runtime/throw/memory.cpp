// The throw path keeps a bounded number of blocks, and works when malloc fails.
// Then each block must go back to libstdc++'s reserve, which a hundred threads
// would otherwise use up.
//
// RUN: fpchain-c++ -O2 -c %s -o %t.o && %{same} env %t.o | FileCheck %s
// CHECK:      bounded 1
// CHECK-NEXT: bad_alloc 100
// CHECK-NEXT: large 100
#include "Inputs/Trace.h"

#include <cerrno>
#include <new>
#include <pthread.h>

extern "C" void *__libc_malloc(size_t);
extern "C" void __libc_free(void *);

static volatile bool Exhausted;
static volatile long Live;

extern "C" void *malloc(size_t Bytes) noexcept {
  if (Exhausted)
    return errno = ENOMEM, nullptr;
  ++Live;
  return __libc_malloc(Bytes);
}

extern "C" void free(void *Block) noexcept {
  Live -= Block != nullptr;
  __libc_free(Block);
}

struct Large {
  char Bytes[1000];
};

static void nest(int Depth) {
  try {
    Depth % 2 ? throw Large() : throw 1;
  } catch (...) {
    std::exception_ptr Kept = Depth % 3 ? nullptr : std::current_exception();
    if (Depth)
      nest(Depth - 1);
    try {
      if (Kept)
        std::rethrow_exception(Kept);
    } catch (...) {
    }
  }
}

constexpr int Threads = 100;
static pthread_barrier_t Start;
static pthread_mutex_t Turn = PTHREAD_MUTEX_INITIALIZER;
static int BadAllocs, Larges;

static void *starve(void *) {
  pthread_barrier_wait(&Start);
  pthread_mutex_lock(&Turn);
  Exhausted = true;
  try {
    void *volatile Block = operator new(1);
    operator delete(Block);
  } catch (std::bad_alloc &) {
    ++BadAllocs;
  }
  try {
    throw Large();
  } catch (Large &) {
    ++Larges;
  }
  Exhausted = false;
  pthread_mutex_unlock(&Turn);
  return nullptr;
}

int main() {
  errno = EDOM;
  expectUnwinder();
  long Before = Live;
  for (int I = 0; I < 100; ++I)
    nest(I % 20);
  printf("bounded %d\n", Live <= Before + 1 && errno == EDOM);

  pthread_t All[Threads];
  pthread_barrier_init(&Start, nullptr, Threads + 1);
  for (pthread_t &Thread : All)
    pthread_create(&Thread, nullptr, starve, nullptr);
  pthread_barrier_wait(&Start);
  for (pthread_t Thread : All)
    pthread_join(Thread, nullptr);
  printf("bad_alloc %d\nlarge %d\n", BadAllocs, Larges);
}
