#include "Dialect.h"

#include "Ccache.h"

namespace fpchain::driver {

static constexpr const char *LinkerPath = "/lib/fpchain/fpchain-ld";

/// The front end, which the driver runs by a first argument like -cc1.
static bool runsFrontEnd(const Arguments &Args, std::string_view Prefix) {
  return !Args.empty() && startsWith(Args[0], Prefix);
}

/// The driver's -fembed-bitcode generates code in a second job, which is given
/// no plugin. The front end's option of that name needs only one.
static void embedBitcodeInOneJob(Arguments &Args,
                                 const std::string &Configured) {
  if (!Configured.empty())
    Args.insert(Args.begin(), Configured);
  for (size_t I = 0; I < Args.size(); ++I)
    if (startsWith(Args[I], "-X") && !contains(Args[I], "="))
      ++I;
    else if (Args[I] == "-fembed-bitcode")
      Args[I] = "-Xclang=-fembed-bitcode=all";
    else if (startsWith(Args[I], "-fembed-bitcode="))
      Args[I].insert(0, "-Xclang=");
  if (!Configured.empty())
    Args.emplace_back("-fembed-bitcode=off");
}

Arguments clangArguments(const Invocation &I, const std::string &Prefix,
                         const Plugin &P) {
  Arguments Args = I.ClangArgs;
  if (runsFrontEnd(Args, "-cc1")) {
    if (Args[0] == "-cc1") {
      append(Args, {"-load", P.path(), "-fpass-plugin=" + P.path()});
      for (const std::string &Flag : I.Own.pluginFlags())
        append(Args, {"-mllvm", Flag});
    }
    return Args;
  }
  if (!I.ForeignSource.empty() && !I.OnlyPreprocesses)
    die("clang would hand " + I.ForeignSource +
        " to GCC, which cannot load the plugin; for Fortran use fpchain-flang");

  if (!I.UsesLTO)
    embedBitcodeInOneJob(Args, I.ConfiguredEmbedding);
  Args.emplace_back("--start-no-unused-arguments");
  append(Args, P.clangFlags());
  append(Args, I.Own.clangFlags());
  // The prefix's include/ may hold the host's headers, which a cross compiler
  // must not see, so fpchain's are also linked into a folder of their own.
  append(Args, {"-isystem", Prefix + "/lib/fpchain/include",
                "--ld-path=" + Prefix + LinkerPath});
  append(Args, outerCacheFlags(I, Prefix, P));
  // So that clang spells the options of LTO for lld.
  if (I.UsesLTO && !I.choosesLinker())
    Args.emplace_back("-fuse-ld=lld");
  Args.emplace_back("--end-no-unused-arguments");
  return Args;
}

/// Meson 1.0 takes any flang for the classic one, and gives it that one's
/// options.
static Arguments fromClassicFlang(const Arguments &Given) {
  if (!has(Given, "-module") && !has(Given, "-Minform=inform"))
    return Given;
  Arguments Args;
  for (size_t I = 0; I < Given.size(); ++I)
    if (Given[I] == "-MQ" || Given[I] == "-MF")
      ++I;
    else if (Given[I] != "-MD" && Given[I] != "-Minform=inform")
      Args.push_back(Given[I] == "-module" ? "-module-dir" : Given[I]);
  return Args;
}

Arguments flangArguments(const Invocation &I, const std::string &Prefix,
                         const Plugin &P) {
  Arguments Args = fromClassicFlang(I.ClangArgs);
  // flang parses -mllvm before it loads a pass plugin.
  I.Own.exportPluginFlags();
  Args.push_back("-fpass-plugin=" + P.path());
  // It has no --ld-path, and no way to excuse only some unused arguments.
  if (!runsFrontEnd(Args, "-fc1"))
    append(Args, {"-Qunused-arguments", "-fuse-ld=" + Prefix + LinkerPath});
  return Args;
}

} // namespace fpchain::driver
