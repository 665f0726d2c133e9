"""How to compile for each target, and how to run the result."""
import collections

Target = collections.namedtuple("Target", "flags runner")

ARM = ["--target=arm-linux-gnueabihf", "-march=armv7-a"]
QEMU_ARM = ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"]
# qemu takes far longer over the architected pointer signature than over its own.
QEMU_A64 = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", "/usr/aarch64-linux-gnu"]
I386_LIB = "/usr/i686-linux-gnu/lib"

TARGETS = {
    "x64": Target(["--target=x86_64-linux-gnu"], ["env"]),
    "i386": Target(["--target=i686-linux-gnu"],
                   [f"{I386_LIB}/ld-linux.so.2", "--library-path", I386_LIB]),
    "a64": Target(["--target=aarch64-linux-gnu"], QEMU_A64),
    "arm": Target(ARM + ["-marm"], QEMU_ARM),
    "thumb": Target(ARM + ["-mthumb"], QEMU_ARM),
}
