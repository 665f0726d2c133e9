// What the programs of frame_program.py share with frame_main.cpp.
#ifndef FPCHAIN_TEST_FRAME_MAIN_H
#define FPCHAIN_TEST_FRAME_MAIN_H

using u8 = __UINT8_TYPE__;
using u16 = __UINT16_TYPE__;
using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;

#pragma GCC visibility push(default)
extern u64 memory[8];
extern thread_local u64 mine;

/// Overwrites scratch registers, and the stack below its caller's.
u64 mix(u64 x);
u64 many(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h);
u64 *keep(u64 *p);
[[noreturn]] void fail(u64 x);
[[noreturn]] void fail(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f);
void fail_soon(u64 x); ///< throws within four calls
u64 caught(u64 x);

/// The generated functions, each behind one that spreads its arguments.
using Entry = u64 (*)(u64 bits, u64 mask);
extern const Entry entries[];
extern const unsigned entry_count;
#pragma GCC visibility pop

#endif
