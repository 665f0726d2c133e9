// Chooses the form of the runtime, and its place on the command line.
#include "LinkRuntime.h"

#include "fpchain/abi.h"

using namespace fpchain::driver;

/// Reading bitcode takes LLVM, so the link check does that.
static std::set<std::string> findLayouts(const Findings &Found,
                                         const std::string &Prefix) {
  std::set<std::string> Names;
  for (unsigned Layout : Found.Layouts)
    if (const char *Name = fpchain_describe_layout(Layout).name)
      Names.insert(Name);
  if (!Found.Bitcode.empty()) {
    Arguments Query = {Prefix + "/bin/fpchain", "link-check", "--layouts",
                       "--"};
    append(Query, Found.Bitcode);
    for (const std::string &Name : split(firstLineOf(Query), ' '))
      Names.insert(Name);
  }
  return Names;
}

/// Without -p the link may yet succeed: a reference can be weak, or unused.
static std::optional<std::string> findRuntime(const Invocation &I,
                                              const Findings &Found,
                                              const std::string &Prefix) {
  Target T = I.target();
  // A link line often lacks the --arm-record that its objects were given.
  Settings S = I.Own;
  if (T.hasSeveralLayouts())
    if (std::set<std::string> Names = findLayouts(Found, Prefix);
        Names.size() == 1)
      S.ArmRecord = *Names.begin();
  std::optional<std::string> Folder = T.runtimeFolder(Prefix, S);
  if (Folder && exists(*Folder + "/libfpchain.a"))
    return Folder;
  std::string Problem = "fpchain has no runtime for " + T.name();
  if (Folder)
    Problem += " in " + *Folder + "; install the package " + T.package() +
               ", then build fpchain again";
  if (I.Own.Profile)
    die(Problem);
  report("warning", Problem);
  return std::nullopt;
}

/// The sampler's constructor must run before the program's, and its weak
/// definitions must yield to a sanitizer's, which come next.
static void addBeforeInputs(Arguments &Args, const Arguments &Added) {
  auto Start = std::find_if(Args.begin(), Args.end(), [](const auto &Arg) {
    return startsWith(baseName(Arg), "crtbegin");
  });
  for (auto At = Start; At != Args.end(); ++At)
    if (startsWith(baseName(*At), "libclang_rt.") &&
        contains(baseName(*At), "san"))
      Start = At;
  Args.insert(Start == Args.end() ? Args.begin() : Start + 1, Added.begin(),
              Added.end());
}

static void addBeforeLibc(Arguments &Args, const Arguments &Added) {
  auto Libc = std::find(Args.rbegin(), Args.rend(), "-lc");
  Args.insert(Libc == Args.rend() ? Args.end() : std::prev(Libc.base()),
              Added.begin(), Added.end());
}

static void addSampler(Arguments &Args, const LinkInputs &In,
                       const std::string &Folder) {
  // A library that held the sampler itself could not be unloaded.
  std::string File =
      Folder + (In.IsShared ? "/libfpchain-profile.so" : "/fpchain-profile.o");
  if (!exists(File))
    die(File + " is missing; install fpchain again");
  if (In.IsShared)
    addBeforeLibc(Args,
                  {"--push-state", "--no-as-needed", File, "--pop-state"});
  else if (!has(Args, File))
    addBeforeInputs(Args, {File});
}

void fpchain::driver::addRuntime(Arguments &Args, const Invocation &I,
                                 const LinkInputs &In,
                                 const std::string &Prefix) {
  bool IsUsed = In.Found.UsesRuntime && !In.HasRuntimeFile;
  if (In.IsRelocatable || !(IsUsed || I.Own.Profile || In.NamesRuntime))
    return;
  if (!has(Args, "-lc") && !In.NamesRuntime) {
    if (I.Own.Profile)
      report("warning",
             "-p needs the C library, so " + In.Output + " has no sampler");
    return;
  }
  std::optional<std::string> Folder = findRuntime(I, In.Found, Prefix);
  if (!Folder)
    return;
  if (I.Own.Profile)
    addSampler(Args, In, *Folder);

  std::string Archive = *Folder + "/libfpchain.a";
  bool LoadsFromFolder = I.Own.Profile && In.IsShared;
  if (In.NamesRuntime) {
    // First, so that -lfpchain finds this target's before the host's.
    Args.insert(Args.begin(), "-L" + *Folder);
    LoadsFromFolder |= !In.IsStatic;
  } else if (In.HasRuntimeFile || (In.IsShared && !IsUsed)) {
    // There is no library to add.
  } else if (In.IsStatic || (In.IsShared && (I.Own.StaticRuntime ||
                                             !I.target().isGnuLinux()))) {
    addBeforeLibc(Args, {Archive});
  } else if (In.IsShared) {
    addBeforeLibc(Args, {"--push-state", "--as-needed",
                         *Folder + "/libfpchain.so", "--pop-state"});
    LoadsFromFolder = true;
  } else {
    addBeforeLibc(Args, {"--push-state", "--whole-archive", Archive,
                         "--pop-state", "--export-dynamic-symbol=fpchain_*",
                         "-rpath-link", *Folder});
  }
  // Before 2.34, glibc kept some of what the runtime calls in these.
  if (has(Args, "-lc") && I.target().isGnuLinux())
    addBeforeLibc(Args, {"--push-state", "--as-needed", "-ldl", "-lpthread",
                         "--pop-state"});
  if (!LoadsFromFolder || *Folder == "/usr/lib")
    return;
  if (contains(*Folder, ":"))
    report("warning", "a run path cannot hold the colon in " + *Folder +
                          ", so " + In.Output +
                          " will not find libfpchain there");
  else
    append(Args, {"-rpath", *Folder});
}
