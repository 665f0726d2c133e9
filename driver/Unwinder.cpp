#include "Unwinder.h"

using namespace fpchain::driver;

static std::string archiveOf(ThrowForm Form, const Target &T,
                             const std::string &Prefix) {
  return T.runtimeFolder(Prefix, {}).value_or("") + "/libfpchain-throw-" +
         (Form == ThrowForm::Wrap ? "wrap.a" : "export.a");
}

Arguments fpchain::driver::throwFunctions() {
  return {
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL) #SYMBOL,
#include "throw/Functions.def"
  };
}

std::string
fpchain::driver::explainMissingThrowPath(const Target &T,
                                         const std::string &Prefix) {
  if (T.isGnuLinux() && T.runtimeFolder(Prefix, {}) &&
      exists(archiveOf(ThrowForm::Wrap, T, Prefix)))
    return "";
  return "this installation has no throw path for " + T.name() +
         "; x86-64 and AArch64 with glibc can have one";
}

Arguments fpchain::driver::throwPathArguments(ThrowForm Form, const Target &T,
                                              const std::string &Prefix) {
  // GCC leaves the index of the unwind tables out of a static link. That one
  // symbol brings in the whole archive.
  Arguments Args = {"--eh-frame-hdr", "--undefined=__fpchain_throw"};
  for (const std::string &Name : throwFunctions())
    Args.push_back(
        (Form == ThrowForm::Wrap ? "--wrap=" : "--export-dynamic-symbol=") +
        Name);
  Args.push_back(archiveOf(Form, T, Prefix));
  return Args;
}

void fpchain::driver::reportSystemUnwinder(const std::string &Output,
                                           const std::string &Reason) {
  report("warning", Output + " uses the system's unwinder, because " + Reason);
}
