"""Builds Lua, SQLite and zstd from Debian's sources, in each configuration that is checked."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LLVM = int(subprocess.check_output(ROOT / "scripts/llvm-version"))
ARM = ["--target=arm-linux-gnueabihf", "-march=armv7-a"]
FLAGS = {
    "x64-all": ["--frames=all"],
    "x64-calls": ["--frames=calls"],
    "x64-reserve": ["--frames=reserve"],
    "x64-gcc": ["-fno-omit-frame-pointer"],
    "i386": ["--target=i686-linux-gnu"],
    "a64": ["--target=aarch64-linux-gnu"],
    "arm": [*ARM, "-marm"],
    "thumb": [*ARM, "-mthumb"],
}
LUA_SCRIPT = ("local t = {} for i = 1, 20 do t[i] = ('%d'):format(i * 7 % 11) end table.sort(t) "
              "assert(not pcall(error, table.concat(t):gsub('1', 'x')))")


def debian_source(package: str) -> Path:
    command = [str(ROOT / "scripts/debian-source"), package]
    return Path(subprocess.check_output(command, text=True).strip())


@dataclass
class Program:
    name: str
    configuration: str
    build: Path
    work: Path

    @property
    def label(self) -> str:
        return f"{self.name}-{self.configuration}"

    @property
    def target(self) -> str:
        return self.configuration.split("-")[0]

    @property
    def arguments(self) -> list[str]:
        return ["-e", LUA_SCRIPT] if self.name == "lua" else []

    def compiler(self) -> list[str]:
        driver = "gcc" if self.configuration == "x64-gcc" else str(self.build / "bin/fpchain-cc")
        return [driver, "-O2", "-w", *FLAGS[self.configuration]]

    def sources(self) -> tuple[list[Path], list[str]]:
        """Returns the files, and the flags that they need."""
        if self.name == "lua":
            files = sorted(debian_source("lua5.4").glob("src/*.c"))
            (self.work / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
            return [f for f in files if f.stem != "luac"], ["-DLUA_USE_POSIX", f"-I{self.work}"]
        if self.name == "zstd":
            library = debian_source("libzstd") / "lib"
            files = [f for part in ("common", "compress", "decompress")
                     for f in sorted(library.glob(f"{part}/*.c"))]
            return [*files, HERE / "workloads/zstd.c"], ["-DZSTD_DISABLE_ASM", f"-I{library}"]
        generated = self.work / "amalgamation"
        if not (generated / "sqlite3.c").exists():
            generated.mkdir(exist_ok=True)
            for command in ([str(debian_source("sqlite3") / "configure"), "--disable-tcl"],
                            ["make", "sqlite3.c"]):
                subprocess.run(command, cwd=generated, check=True, stdout=subprocess.DEVNULL)
        return ([generated / "sqlite3.c", HERE / "workloads/sqlite.c"],
                ["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"])

    def objects(self) -> list[str]:
        """Compiles those that the work folder lacks."""
        folder = self.work / self.label
        folder.mkdir(parents=True, exist_ok=True)
        files, flags = self.sources()
        objects = [str(folder / f"{source.stem}.o") for source in files]
        for source, output in zip(files, objects):
            if not Path(output).exists():
                subprocess.run([*self.compiler(), *flags, "-c", source, "-o", output], check=True)
        return objects

    def link(self, name: str, *extra: str) -> Path:
        output = self.work / self.label / name
        subprocess.run([*self.compiler(), *self.objects(), *extra, "-lm", "-o", output],
                       check=True)
        return output


def all_programs(build: Path, work: Path) -> list[Program]:
    return [Program(name, configuration, build, work)
            for name in ("lua", "zstd", "sqlite") for configuration in FLAGS
            if name == "lua" or configuration != "x64-gcc"]
