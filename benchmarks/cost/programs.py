"""What is measured: how to get, build and run each program.

The shell commands see $CC and $CXX, $WORK (workloads/), $SOURCE (the unpacked
Debian source package), $PREPARED, $ROOT (this checkout) and $FPCHAIN (its
build). Hash seeds that depend on addresses or the time are fixed, or else the
instruction counts would differ between builds for no fault of theirs.
"""
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from commands import CLANG, LLVM


@dataclass(frozen=True)
class Program:
    name: str
    build: str
    run: str  # {n} is the size of the workload
    counted_size: int = 1  # about 10**8 instructions
    timed_size: int = 1  # about 20 ms: noise comes in longer spells, and hits both runs of a pair
    package: Optional[str] = None
    prepare: Optional[str] = None  # run once for all variants, in $PREPARED
    copy_of: Optional[Path] = None  # the build starts from a copy of this folder
    inputs: tuple[str, ...] = ()  # globs under $ROOT that the build reads
    result: str = "(?s).*"  # the parts of the output that must not vary
    environment: dict[str, str] = field(default_factory=dict)
    is_real: bool = True  # whether it counts towards the means
    is_quick: bool = False
    is_crossed: bool = False  # whether it is built for the other targets too
    counted_source: Optional[str] = None  # the file on which the compiler is counted


def compile_and_link(sources: str, flags: str = "", compiler: str = "$CC") -> str:
    return (f'for file in {sources}; do "{compiler}" -O2 {flags} -c "$file"; done\n'
            f'"{compiler}" ./*.o -lm -o program')


def workload(name: str) -> tuple[str, ...]:
    return (f"benchmarks/cost/workloads/{name}",)


def lam(name: str, counted_size: int, timed_size: int) -> Program:
    """The link is the same for all, so that only the code under test differs."""
    return Program(
        "lam-" + name.replace("_", "-"),
        prepare='"$ROOT/examples/lam/configure" --with-fpchain="$FPCHAIN"\nmake\n'
        f'./lamc --emit-llvm "$ROOT/examples/lam/programs/{name}.lam" >program.ll',
        # Clang's flags do not reach IR, so the stock variants ask the back end.
        build=f'{CLANG} -O2 -w -emit-llvm -S "$PREPARED/program.ll" -o program.ll\n'
        f'opt-{LLVM} -frame-pointer="$FRAME_POINTER" program.ll -o program.bc\n'
        '"$CC" -O2 -w -c program.bc "$ROOT/examples/lam/runtime.c"\n'
        f'{CLANG} ./*.o "$FPCHAIN/lib/libfpchain.a" -o program',
        run="./program {n}", counted_size=counted_size, timed_size=timed_size,
        inputs=("examples/lam/*.*", f"examples/lam/programs/{name}.lam"),
        is_real=False, is_quick=True)


PROGRAMS = (
    Program(
        "lua", package="lua5.4",
        prepare='cp "$SOURCE"/src/*.[ch] .\nrm luac.c\n'
        'echo \'#define DEB_HOST_MULTIARCH ""\' >lua5.4-deb-multiarch.h',
        build=compile_and_link('"$PREPARED"/*.c', "-DLUA_USE_POSIX '-Dluai_makeseed(L)=0'"),
        run="./program $WORK/mix.lua {n}", counted_size=3, timed_size=6,
        is_quick=True, is_crossed=True, counted_source="lapi.c"),
    Program(
        "sqlite", package="sqlite3",
        prepare='"$SOURCE/configure" --disable-tcl\nmake sqlite3.c',
        build=compile_and_link('"$PREPARED/sqlite3.c" "$SOURCE/test/speedtest1.c"',
                               '-I"$PREPARED" -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION'),
        run="./program --memdb --verify --size {n}", counted_size=2, timed_size=2,
        result="Verification Hash.*"),
    Program(
        "zstd", package="libzstd", inputs=workload("zstd-main.c"),
        build=compile_and_link('"$SOURCE"/lib/{common,compress,decompress}/*.c "$WORK/zstd-main.c"',
                               '-I"$SOURCE/lib" -DZSTD_DISABLE_ASM'),
        run="./program /usr/share/duktape/duktape.c {n}", counted_size=2, timed_size=4,
        counted_source="zstd_decompress.c"),
    Program(
        "cpython", package="python3.11",
        prepare=f'"$SOURCE/configure" CC={CLANG} OPT="-DNDEBUG -fwrapv -O2" --without-ensurepip\n'
        'mkdir lib\nln -s "$SOURCE/Lib" lib/python3.11',
        build='cp -a "$PREPARED/." .\nPYTHONDONTWRITEBYTECODE=1 make python CC="$CC"',
        run="./python -S -B $WORK/mix.py {n}", counted_size=4, timed_size=6,
        environment={"PYTHONHASHSEED": "0", "PYTHONHOME": "$PREPARED"}),
    Program(
        "duktape", inputs=workload("duktape-main.c"),
        prepare="cp /usr/share/duktape/*.[ch] .\n"
        "sed -i 's/(duk_uintptr_t) res;/0;/; s/duk_time_get_ecmascript_time(res->heap_thread)/1/'"
        " duktape.c",
        build=compile_and_link('"$PREPARED/duktape.c" "$WORK/duktape-main.c"', '-I"$PREPARED"'),
        run="./program $WORK/mix.js {n}", counted_size=3, timed_size=8,
        is_quick=True, is_crossed=True),
    # The optimizer is not tuned on these two, so that they show what others can expect.
    Program(
        "libyaml", package="libyaml", inputs=workload("yaml-main.c"),
        build=compile_and_link('"$SOURCE"/src/*.c "$WORK/yaml-main.c"',
                               '-I"$SOURCE/include" -DYAML_VERSION_{MAJOR,MINOR,PATCH}=0 '
                               '-DYAML_VERSION_STRING=\\"0\\"'),
        run="./program {n}", counted_size=3, timed_size=6, is_crossed=True,
        counted_source="scanner.c"),
    Program(
        "pugixml", package="pugixml", inputs=workload("pugixml-main.cpp"),
        build=compile_and_link('"$SOURCE/src/pugixml.cpp" "$WORK/pugixml-main.cpp"',
                               '-I"$SOURCE/src"', compiler="$CXX"),
        run="./program {n}", counted_size=20, timed_size=40, is_crossed=True),
    # Three of its functions gain so much that it would carry the means.
    Program(
        "json", inputs=workload("json-main.cpp"),
        build=compile_and_link('"$WORK/json-main.cpp"', compiler="$CXX"),
        run="./program {n}", counted_size=4, timed_size=10, is_real=False, is_quick=True),
    Program(
        "recursion", inputs=workload("recursion.c"),
        build=compile_and_link('"$WORK/recursion.c"'),
        run="./program {n}", counted_size=10, timed_size=40, is_real=False, is_quick=True),
    lam("raise", 100_000, 600_000),
    lam("tail_calls", 10_000, 40_000),
)
