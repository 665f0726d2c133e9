// Parses fpchain's flags, and spells them for each tool.
#include "Settings.h"

#include <cstdlib>

using namespace fpchain::driver;

const char *const fpchain::driver::SettingsHelp =
    R"(  -p                    link a sampler that starts by itself and writes
                        fpchain-PID.data; -no-p undoes it
  --frames=MODE         where functions have a frame record:
                        all (default), calls, reserve or off
  --arm-record=LAYOUT   on 32-bit ARM: apcs (Linux's default), aapcs or r7
  --asm-clobber=ACTION  for assembly that loses the chain while it runs:
                        warn (default), ignore or error
  --unwinder=NAME       what carries C++ exceptions: system (default), or
                        fpchain, which is faster and keeps the chain
  -static-libfpchain    give a shared library its own copy of the runtime
  --no-link-check       allow references between changed and unchanged
                        calling conventions, and mixed ARM layouts
)";

namespace {
struct Choice {
  std::string Settings::*Value;
  std::string Flag, PluginFlag;
  Arguments Allowed;
};
} // namespace

static const Choice Choices[] = {
    {&Settings::Frames,
     "--frames",
     "-fpchain-frames",
     {"all", "calls", "reserve", "off"}},
    {&Settings::ArmRecord,
     "--arm-record",
     "-fpchain-arm-record",
     {"apcs", "aapcs", "r7"}},
    {&Settings::Asm,
     "--asm-clobber",
     "-fpchain-asm",
     {"warn", "ignore", "error"}},
    {&Settings::Unwinder, "--unwinder", "", {"system", "fpchain"}}};

static std::string explainBadValue(const Choice &C, const std::string &Value) {
  return (Value.empty() ? C.Flag + " needs a value after '='"
                        : "unknown value '" + Value + "' for " + C.Flag) +
         "; expected one of: " + join(C.Allowed, ", ");
}

Arguments fpchain::driver::flagsFromEnvironment() {
  Arguments Flags =
      expandResponseFiles(splitArguments(environment("FPCHAIN_FLAGS")));
  Settings Checked;
  for (const std::string &Flag : Flags)
    if (Checked.parse(Flag) && !Checked.Error.empty())
      die("FPCHAIN_FLAGS: " + Checked.Error);
  return Flags;
}

bool Settings::parse(const std::string &Arg) {
  for (const Choice &C : Choices) {
    std::optional<std::string> Value = after(Arg, C.Flag);
    if (!Value || !(Value->empty() || Value->front() == '='))
      continue;
    Value->erase(0, 1);
    if (has(C.Allowed, *Value))
      this->*C.Value = *Value;
    else
      Error = explainBadValue(C, *Value);
    return true;
  }
  if (Arg == "-p" || Arg == "-no-p")
    Profile = Arg == "-p";
  else if (Arg == "-static-libfpchain")
    StaticRuntime = true;
  else if (Arg == "--no-link-check")
    LinkCheck = false;
  else
    return false;
  return true;
}

Arguments Settings::driverFlags() const {
  Arguments Flags;
  for (const Choice &C : Choices)
    if (!(this->*C.Value).empty())
      Flags.push_back(C.Flag + '=' + this->*C.Value);
  if (Profile)
    Flags.emplace_back("-p");
  if (StaticRuntime)
    Flags.emplace_back("-static-libfpchain");
  if (!LinkCheck)
    Flags.emplace_back("--no-link-check");
  return Flags;
}

Arguments Settings::pluginFlags() const {
  Arguments Flags;
  for (const Choice &C : Choices)
    if (!(this->*C.Value).empty() && !C.PluginFlag.empty())
      Flags.push_back(C.PluginFlag + '=' + this->*C.Value);
  return Flags;
}

Arguments Settings::clangFlags() const {
  Arguments Flags;
  for (const std::string &Flag : pluginFlags())
    append(Flags, {"-Xclang=-mllvm", "-Xclang=" + Flag});
  return Flags;
}

void Settings::exportPluginFlags() const {
  std::string Flags = environment("FPCHAIN_PLUGIN_FLAGS");
  for (const std::string &Flag : pluginFlags())
    Flags += ' ' + Flag;
  setenv("FPCHAIN_PLUGIN_FLAGS", Flags.c_str(), 1);
}
