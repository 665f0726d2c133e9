#include "Toolchain.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fpchain::driver {

static std::string findCompiler(const std::string &Name,
                                const std::string &Variable,
                                const std::string &Usual) {
  std::string Chosen = environment(Variable.c_str());
  if (Chosen.empty() && isProgram(Usual))
    return Usual;
  std::string Versioned = Name + "-" FPCHAIN_LLVM_MAJOR;
  std::string Found = findProgram(Chosen.empty() ? Versioned : Chosen);
  if (Found.empty())
    die(Chosen.empty() ? "cannot find " + Usual + "; install the package " +
                             Versioned + " or set " + Variable
                       : Variable + " is '" + Chosen + "': no such program");
  if (startsWith(baseName(realPath(Found)), "fpchain-"))
    die(Found + " is fpchain's own driver; set " + Variable + " to a " + Name);
  return Found;
}

std::string findClang() {
  return findCompiler("clang", "FPCHAIN_CLANG", FPCHAIN_CLANG);
}

std::string findFlang() {
  return findCompiler("flang", "FPCHAIN_FLANG",
                      besideCompiler(findClang(), "flang"));
}

std::string besideCompiler(const std::string &Compiler, const char *Name) {
  return folderOf(realPath(Compiler)) + Name;
}

bool isNamedFlang(const std::string &Program) {
  return contains(baseName(Program), "flang");
}

Version::Version(Arguments Command) {
  Command.emplace_back("--version");
  Line = firstLineOf(Command);
  for (auto [Name, Before] :
       {std::pair("clang", "clang version "),
        std::pair("flang", "flang version "), std::pair("lld", "LLD ")})
    if (size_t At = Line.find(Before); At != std::string::npos) {
      At += std::string_view(Before).size();
      Program = Name;
      Major = Line.substr(At, Line.find('.', At) - At);
    }
}

Plugin::Plugin(const std::string &Prefix)
    : Path(Prefix + "/" FPCHAIN_PLUGIN_PATH) {
  if (access(Path.c_str(), R_OK) != 0)
    die("the plugin " + Path + " is missing; install fpchain again");
}

static constexpr std::string_view Stem = "fpchain-plugin-", Extension = ".so";

Arguments Plugin::files() const {
  Arguments Files;
  if (DIR *Folder = opendir(folderOf(Path).c_str())) {
    while (const dirent *Entry = readdir(Folder))
      if (startsWith(Entry->d_name, Stem) && endsWith(Entry->d_name, Extension))
        Files.push_back(folderOf(Path) + Entry->d_name);
    closedir(Folder);
  }
  std::sort(Files.begin(), Files.end());
  Files.push_back(Path);
  return Files;
}

Arguments Plugin::majors() const {
  Arguments Majors;
  for (const std::string &File : files())
    if (auto Rest = after(baseName(File), Stem))
      Majors.push_back(Rest->substr(0, Rest->size() - Extension.size()));
  return Majors.empty() ? Arguments{FPCHAIN_LLVM_MAJOR} : Majors;
}

std::string Plugin::choices() const { return join(majors(), " or "); }

std::string identityOf(const std::string &Path) {
  struct stat Status = {};
  stat(Path.c_str(), &Status);
  return std::to_string(Status.st_size) + ' ' +
         std::to_string(Status.st_mtim.tv_sec) + '.' +
         std::to_string(Status.st_mtim.tv_nsec);
}

std::string Plugin::cacheKey(const std::string &More) const {
  Arguments Parts = {environment("FPCHAIN_PLUGIN_FLAGS"), More};
  for (const std::string &File : files())
    Parts.push_back(identityOf(File));
  return "fpchain-" +
         std::to_string(std::hash<std::string>()(joinArguments(Parts)));
}

Arguments Plugin::clangFlags() const {
  // Only -fplugin has its file hashed by ccache, and loaded by every clang
  // before -mllvm is parsed.
  return {"-fplugin=" + Path, "-fpass-plugin=" + Path};
}

Arguments Plugin::linkerFlags() const {
  // ThinLTO's key holds each -mllvm, but no plugin. lld parses them before it
  // loads ours, so this borrows an option of LLVM's that only picks a function
  // to draw. A folder for each key would escape the cache's pruning.
  return {"--load-pass-plugin=" + Path, "-mllvm",
          "-view-bfi-func-name=" + cacheKey()};
}

} // namespace fpchain::driver
