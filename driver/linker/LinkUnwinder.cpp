// The throw path looks again when the program starts, for what no link can see.
// The point of looking here is to tell the user.
#include "LinkUnwinder.h"

#include "driver/Unwinder.h"
#include "formats/Elf.h"

#include <elf.h>

using namespace fpchain::driver;
using namespace fpchain::formats;

/// Whether an argument names libNAME, as -lNAME or as a file.
static bool namesLibrary(const std::string &Arg, const std::string &Name) {
  std::string File = baseName(after(Arg, "-l:").value_or(Arg));
  return Arg == "-l" + Name || File == "lib" + Name + ".a" ||
         startsWith(File, "lib" + Name + ".so");
}

static bool hasLibrary(const Arguments &Args, const std::string &Name) {
  return std::any_of(Args.begin(), Args.end(),
                     [&](const auto &Arg) { return namesLibrary(Arg, Name); });
}

static bool hasOnlyArchive(const Arguments &Args) {
  for (const std::string &Arg : Args)
    if (auto Folder = after(Arg, "-L")) {
      if (exists(*Folder + "/libstdc++.so"))
        return false;
      if (exists(*Folder + "/libstdc++.a"))
        return true;
    }
  return false;
}

/// An archive's definitions would clash with exported ones.
static bool linksSharedLibstdcxx(const Arguments &Args) {
  bool WantsArchives = false;
  for (const std::string &Arg : Args)
    if (has({"-Bstatic", "-static", "-dn", "-non_shared"}, Arg))
      WantsArchives = true;
    else if (has({"-Bdynamic", "-dy", "-call_shared"}, Arg))
      WantsArchives = false;
    else if (namesLibrary(Arg, "stdc++") &&
             (WantsArchives || endsWith(Arg, ".a")))
      return false;
  return !hasOnlyArchive(Args) && !hasLibrary(Args, "supc++");
}

static std::string findSanitizer(const Arguments &Args) {
  for (const std::string &Arg : Args)
    for (const char *Name : {"asan", "hwasan", "msan", "tsan"})
      if (startsWith(baseName(Arg), std::string("libclang_rt.") + Name) ||
          namesLibrary(Arg, Name))
        return Name;
  return "";
}

/// Tracers of exceptions and other unwinders define the functions, or wrap
/// them.
static std::string findReplacement(const Arguments &Args,
                                   const std::string &Prefix) {
  Arguments Names = throwFunctions();
  append(Names, {"__cxa_free_exception", "__cxa_init_primary_exception",
                 "__gxx_personality_v0", "_Unwind_RaiseException"});
  for (size_t I = 1; I < Args.size(); ++I)
    for (const char *Option : {"--wrap", "-wrap"}) {
      std::string Name =
          Args[I - 1] == Option
              ? Args[I]
              : after(Args[I], Option + std::string("=")).value_or("");
      if (has(Names, Name))
        return "the link wraps " + Name;
    }

  std::string Found;
  LinkInputs Scan(Args, [&](const std::string &Path, const Elf &File) {
    for (const char *Own : {"stdc++", "supc++", "gcc_s", "gcc_eh"})
      if (namesLibrary(Path, Own))
        return;
    Symbols All = File.symbols(
        File.findSection(File.type() == ET_DYN ? ".dynsym" : ".symtab"));
    for (Word I = 0; I < All.size() && Found.empty(); ++I)
      if (Symbol S = All[I]; S.SectionIndex != SHN_UNDEF &&
                             S.Binding != STB_LOCAL && has(Names, S.Name))
        Found = Path + " defines " + S.Name;
  });
  if (!Found.empty() || Scan.Found.Bitcode.empty())
    return Found;

  // Reading bitcode takes LLVM, so the link check does that.
  Arguments Query = {Prefix + "/bin/fpchain", "link-check"};
  for (const std::string &Name : Names)
    Query.push_back("--find-definition=" + Name);
  Query.push_back("--");
  append(Query, Scan.Found.Bitcode);
  return firstLineOf(Query);
}

static std::string findObstacle(const Arguments &Args, const Target &T,
                                const std::string &Prefix) {
  if (std::string Why = explainMissingThrowPath(T, Prefix); !Why.empty())
    return Why;
  if (hasLibrary(Args, "c++") || hasLibrary(Args, "c++abi"))
    return "fpchain's works only with libstdc++, and it links libc++";
  if (std::string Name = findSanitizer(Args); !Name.empty())
    return "the sanitizer " + Name + " must see each throw";
  if (!hasLibrary(Args, "c") ||
      !(hasLibrary(Args, "gcc_s") || hasLibrary(Args, "gcc_eh")))
    return "fpchain's needs the C library and libgcc's unwinder";
  if (has(Args, "--no-eh-frame-hdr"))
    return "fpchain's needs the index that --no-eh-frame-hdr leaves out";
  return findReplacement(Args, Prefix);
}

void fpchain::driver::addUnwinder(Arguments &Args, const Invocation &I,
                                  const LinkInputs &In,
                                  const std::string &Prefix) {
  // The flags of `fpchain config` may have added it.
  if (I.Own.Unwinder != "fpchain" || In.IsRelocatable ||
      hasLibrary(Args, "fpchain-throw-wrap"))
    return;
  auto Library = std::find_if(Args.rbegin(), Args.rend(), [](const auto &Arg) {
    return namesLibrary(Arg, "stdc++") || namesLibrary(Arg, "supc++") ||
           namesLibrary(Arg, "c++") || namesLibrary(Arg, "c++abi");
  });
  if (Library == Args.rend())
    return;
  Target T = I.target();
  if (std::string Why = findObstacle(Args, T, Prefix); !Why.empty())
    return reportSystemUnwinder(In.Output, Why);

  bool Exports = !In.IsShared && !In.IsStatic && linksSharedLibstdcxx(Args) &&
                 hasLibrary(Args, "gcc_s") && !hasLibrary(Args, "gcc_eh");
  Arguments Added = throwPathArguments(
      Exports ? ThrowForm::Export : ThrowForm::Wrap, T, Prefix);
  Args.insert(std::prev(Library.base()), Added.begin(), Added.end());
  // Before 2.34, glibc kept dlsym there.
  if (!In.IsStatic)
    append(Args, {"--push-state", "--as-needed", "-ldl", "--pop-state"});
}
