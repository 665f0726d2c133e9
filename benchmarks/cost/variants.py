"""The ways of compiling that are compared, and the targets."""
from dataclasses import dataclass
from pathlib import Path

from commands import CLANG


@dataclass(frozen=True)
class Variant:
    name: str
    flags: tuple[str, ...]
    is_fpchain: bool = False

    def compiler(self, prefix: Path, cxx: bool = False) -> str:
        if self.is_fpchain:
            return str(prefix / "bin" / ("fpchain-c++" if cxx else "fpchain-cc"))
        return CLANG.replace("clang", "clang++") if cxx else CLANG


OMIT = Variant("omit", ("-fomit-frame-pointer",))
STOCK = Variant("stock", ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"))
NON_LEAF = Variant("non-leaf", ("-fno-omit-frame-pointer", "-momit-leaf-frame-pointer",
                                "-mreserve-frame-pointer-reg"))
RESERVE, CALLS, ALL = (Variant(mode, (f"--frames={mode}",), is_fpchain=True)
                       for mode in ("reserve", "calls", "all"))
VARIANTS = (OMIT, STOCK, NON_LEAF, RESERVE, CALLS, ALL)


@dataclass(frozen=True)
class Target:
    """A processor, and the flags that all variants share on it."""
    name: str
    flags: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()


ARM_FLAGS = ("--target=arm-linux-gnueabihf", "-march=armv7-a")
QEMU_ARM = ("qemu-arm", "-L", "/usr/arm-linux-gnueabihf")
HOST = Target("x86-64")
OTHER_TARGETS = (
    Target("x86-64-Os", ("-Os",)),
    # What Fedora and Ubuntu build their packages with.
    Target("x86-64-hardened", ("-fstack-protector-strong", "-fstack-clash-protection",
                               "-fcf-protection=full", "-D_FORTIFY_SOURCE=2")),
    Target("x86-64-thinlto", ("-flto=thin", "-fuse-ld=lld")),
    Target("aarch64", ("--target=aarch64-linux-gnu",),
           ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")),
    Target("arm", (*ARM_FLAGS, "-marm"), QEMU_ARM),
    Target("thumb", (*ARM_FLAGS, "-mthumb"), QEMU_ARM),
)
