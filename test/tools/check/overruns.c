// Unrolled loops store beyond their arrays on paths that no valid call takes.
// DEFINE: %{try} = for level in -O2 -O3 "-O3 -fno-vectorize -fno-slp-vectorize"; do \
// DEFINE:   fpchain-cc $target $level -c %s -o %t.o && fpchain check --strict %t.o || exit 1; done
// RUN: for target in "%{x64}" "%{x64} -mavx2" "%{x64} -fstack-protector-strong" \
// RUN:   "%{x64} --frames=calls" "%{i386}" "%{a64}" "%{arm}" "%{thumb}"; do %{try}; done
//
// The first does hold such a store.
// RUN: fpchain-cc %{x64} -O2 -S %s -o - | FileCheck %s
// CHECK-LABEL: bytes:
// CHECK: mov{{.*}}, {{[0-9]+}}(%rbp)
// CHECK-LABEL: words:
void use(void *);

void bytes(int count) {
  unsigned char ranks[5];
  // NOLINTNEXTLINE(bugprone-too-small-loop-variable): it bounds the unrolling.
  for (unsigned char rank = 0; rank < count; rank++)
    ranks[rank] = rank;
  use(ranks);
}

void words(unsigned count) {
  long squares[3];
  for (unsigned i = 0; i < (count & 7); i++)
    squares[i] = (long)i * i;
  use(squares);
}

void one_too_many(unsigned count) {
  long doubled[2];
  for (unsigned i = 0; i < (count & 3); i++)
    doubled[i] = 2L * i;
  use(doubled);
}

void fields(unsigned count) {
  struct {
    int key, value, next;
  } rows[2];
  for (unsigned i = 0; i < (count & 7); i++)
    rows[i].key = (int)i;
  use(rows);
}

void chosen(unsigned count, const char *wanted) {
  short picks[4];
#pragma clang loop unroll(full)
  for (unsigned i = 0; i < 40; i++)
    if (wanted[i])
      picks[i] = (short)count;
  use(picks);
}

// The second round of each of these loops would reach the record.
void counted(int count, long from) {
  long values[6];
  for (int i = 0; i < count; i++)
    values[i] = from + i;
  use(values);
}

void every_third(int count, const int *from) {
  int values[9];
  for (int i = 0; i < count; i += 3)
    values[i] = from[i];
  use(values);
}

// Each byte of the record has a store of its own.
int next(void);
void until_zero(void) {
  char text[3];
  for (int i = 0, got; i < 16 && (got = next()); i++)
    text[i] = (char)got;
  use(text);
}
