// `fpchain config`: what a build that runs plain clang needs to know.
#include "Command.h"
#include "driver/Target.h"
#include "driver/Toolchain.h"
#include "driver/Unwinder.h"
#include "support/Options.h"

#include <cstdio>
#include <cstring>

using namespace fpchain::driver;

static const char Usage[] = R"(usage: fpchain config QUERY... [FLAGS]
       fpchain config --try COMPILER [ARGUMENTS]

  --plugin    the path of the plugin, for llc, opt and lld
  --cflags    the flags that make plain clang compile with it
  --fflags    the same for plain flang
  --ldflags   the flags that make either link with it; LTO needs them
  --libs      the flags that link the runtime, with -p the sampler, and with
              --unwinder=fpchain the C++ throw path
  --prefix    the root of the installation
  --clang     the path of the clang that the drivers run
  --meson     a Meson native file that names this installation's drivers
  --try       exit with 0 if the compiler can load the plugin, or say why not

FLAGS are -p, --frames=, --arm-record=, --asm-clobber=, --unwinder=,
-static-libfpchain and --target=, as for fpchain-cc. FPCHAIN_FLAGS adds to them.
Flags are printed with a shell's quoting, so pass them through `eval` if the
prefix has a space.
)";

static std::string quoteForShell(const Arguments &Args) {
  std::string Line;
  for (const std::string &Arg : Args) {
    if (!Line.empty())
      Line += ' ';
    for (char C : Arg) {
      if (std::strchr(" \t\"'\\$`&|;<>()*?[]{}#!", C))
        Line += '\\';
      Line += C;
    }
  }
  return Line;
}

static Arguments compileFlags(const Settings &S, const std::string &Prefix) {
  Arguments Flags = {"--start-no-unused-arguments"};
  append(Flags, Plugin(Prefix).clangFlags());
  append(Flags, S.clangFlags());
  append(Flags,
         {"-I" + Prefix + "/lib/fpchain/include", "--end-no-unused-arguments"});
  return Flags;
}

static Arguments fortranFlags(const Settings &S, const std::string &Prefix) {
  std::string Path = Plugin(Prefix).path();
  // -load has it there by the time that flang parses -mllvm.
  Arguments Flags = {"-fpass-plugin=" + Path, "-Xflang", "-load", "-Xflang",
                     Path};
  for (const std::string &Flag : S.pluginFlags())
    append(Flags, {"-Xflang", "-mllvm", "-Xflang", Flag});
  return Flags;
}

static Arguments forLinker(const Arguments &Args) {
  if (!contains(join(Args, ""), ","))
    return {"-Wl," + join(Args, ",")};
  Arguments Flags;
  for (const std::string &Arg : Args)
    append(Flags, {"-Xlinker", Arg});
  return Flags;
}

static Arguments linkFlags(const std::string &Prefix) {
  Arguments Flags = {"-fuse-ld=lld"};
  append(Flags, forLinker(Plugin(Prefix).linkerFlags()));
  return Flags;
}

static Arguments libraryFlags(const Settings &S, const Target &T,
                              const std::string &Prefix) {
  std::optional<std::string> Folder = T.runtimeFolder(Prefix, S);
  if (!Folder)
    die("fpchain has no runtime for " + T.name());
  if (!exists(*Folder + "/libfpchain.a"))
    die("there is no runtime in " + *Folder + "; install the package " +
        T.package() + ", then build fpchain again");
  Arguments Flags;
  if (S.Unwinder == "fpchain") {
    if (std::string Why = explainMissingThrowPath(T, Prefix); !Why.empty())
      reportSystemUnwinder("the link", Why);
    else
      Flags = forLinker(throwPathArguments(ThrowForm::Wrap, T, Prefix));
  }
  if (S.Profile)
    Flags.push_back(*Folder + "/fpchain-profile.o");
  if (S.StaticRuntime) {
    Flags.push_back(*Folder + "/libfpchain.a");
    return Flags;
  }
  Flags.push_back("-L" + *Folder);
  append(Flags, forLinker({"-rpath", *Folder}));
  Flags.emplace_back("-lfpchain");
  return Flags;
}

static std::string quoteForMeson(const std::string &Text) {
  // Meson doubles every backslash of a native file, so none can escape.
  std::string Quotes = contains(Text, "'") ? "'''" : "'";
  return Quotes + Text + Quotes;
}

static void printMesonFile(const Settings &S, const std::string &Prefix) {
  std::string Text = "[binaries]\n";
  for (auto [Language, Driver] :
       {std::pair("c", "fpchain-cc"), std::pair("cpp", "fpchain-c++"),
        std::pair("fortran", "fpchain-flang")}) {
    Text += Language + (" = [" + quoteForMeson(Prefix + "/bin/" + Driver));
    for (const std::string &Flag : S.driverFlags())
      Text += ", " + quoteForMeson(Flag);
    Text += "]\n";
  }
  Text += "ar = " + quoteForMeson(besideCompiler(findClang(), "llvm-ar"));
  std::puts(Text.c_str());
}

/// A compiler could accept the flags and ignore them, so this looks for the
/// plugin's mark in what it emits.
static int tryCompiler(Arguments Command, const std::string &Prefix) {
  if (Command.empty())
    return fpchain::fail("--try needs a compiler");
  std::string Name = "'" + quoteForShell(Command) + "'";
  if (findProgram(Command[0]).empty())
    die("there is no compiler " + Name);
  Version V(Command);
  if (Plugin P(Prefix); V.Program == "lld" || !P.fits(V.Major))
    die(Name + " cannot load the plugin, which needs clang " + P.choices() +
        ": it is '" + V.Line + "'; use " +
        (contains(V.Line, "Fortran") || V.Program == "flang" ? "fpchain-flang"
                                                             : "fpchain-cc"));

  bool IsFlang = V.Program == "flang";
  MemoryFile Source(IsFlang ? "      subroutine fpchain_try\n      end\n"
                            : "int fpchain_try(void);\n"
                              "int fpchain_try(void) { return 0; }\n");
  MemoryFile Output, Errors;
  append(Command,
         IsFlang ? fortranFlags({}, Prefix) : compileFlags({}, Prefix));
  append(Command, {"-fno-lto", "-S", "-o", "-", "-x", IsFlang ? "f95" : "c",
                   Source.path()});
  unsetenv("FPCHAIN_FLAGS");
  if (run(Command, &Output, &Errors) != 0) {
    std::string Text = Errors.contents();
    die(Name + " cannot load the plugin: " + Text.substr(0, Text.find('\n')));
  }
  if (!contains(Output.contents(), ".fpchain."))
    die(Name + " accepts the plugin, but does not run it");
  return 0;
}

static int runConfig(llvm::ArrayRef<const char *> Given) {
  std::string Prefix = fpchain::installPrefix();
  Arguments Args(Given.begin(), Given.end());
  if (!Args.empty() && Args[0] == "--try")
    return tryCompiler({Args.begin() + 1, Args.end()}, Prefix);

  // The drivers' flags have clang's spelling, which is not getopt's.
  Settings S;
  Arguments Rest;
  std::string Triple, Width;
  for (const std::string &Arg : Args)
    if (Arg == "-m32" || Arg == "-m64")
      Width = Arg;
    else if (!S.parse(Arg))
      Rest.push_back(Arg);
  for (const std::string &Arg :
       expandResponseFiles(splitArguments(environment("FPCHAIN_FLAGS"))))
    S.parse(Arg);
  if (!S.Error.empty())
    return fpchain::fail(S.Error);

  bool IsAsked = false;
  fpchain::Options O("config", Usage);
  for (const char *Query : {"--plugin", "--prefix", "--clang", "--cflags",
                            "--fflags", "--ldflags", "--libs", "--meson"})
    O.flag(Query, IsAsked);
  if (std::optional<int> Status = O.text("--target", Triple).parse(Rest))
    return *Status;
  if (!O.operands().empty())
    return fpchain::fail("unknown argument '" + O.operands()[0] +
                         "'; see fpchain config --help");
  if (!IsAsked)
    return fpchain::fail("nothing was asked; see fpchain config --help");
  Target T(Triple, Width);
  if (!T.isSupported())
    return fpchain::fail("unsupported target '" + T.name() + "'");

  // The answers come in the order of the questions.
  Arguments Flags, Paths;
  for (const std::string &Query : Rest)
    if (Query == "--plugin")
      Paths.push_back(Plugin(Prefix).path());
    else if (Query == "--clang")
      Paths.push_back(findClang());
    else if (Query == "--prefix")
      Paths.push_back(Prefix);
    else if (Query == "--cflags")
      append(Flags, compileFlags(S, Prefix));
    else if (Query == "--ldflags")
      append(Flags, linkFlags(Prefix));
    else if (Query == "--fflags")
      append(Flags, fortranFlags(S, Prefix));
    else if (Query == "--libs")
      append(Flags, libraryFlags(S, T, Prefix));

  for (const std::string &Path : Paths)
    std::puts(Path.c_str());
  if (!Flags.empty())
    std::puts(quoteForShell(Flags).c_str());
  if (has(Rest, "--meson"))
    printMesonFile(S, Prefix);
  return 0;
}

static fpchain::Command Config("config", "print the flags for plain clang",
                               runConfig);
