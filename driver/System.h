// What the drivers need of the operating system. They run once for every file
// of a build, so they do without libLLVM, which is slower to load than they are
// to run.
#ifndef FPCHAIN_DRIVER_SYSTEM_H
#define FPCHAIN_DRIVER_SYSTEM_H

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fpchain::driver {

using Arguments = std::vector<std::string>;

inline void append(Arguments &To, const Arguments &More) {
  To.insert(To.end(), More.begin(), More.end());
}

inline bool has(const Arguments &Args, std::string_view Arg) {
  return std::find(Args.begin(), Args.end(), Arg) != Args.end();
}

inline bool startsWith(std::string_view Text, std::string_view Prefix) {
  return Text.substr(0, Prefix.size()) == Prefix;
}

inline bool endsWith(std::string_view Text, std::string_view Suffix) {
  return Text.size() >= Suffix.size() &&
         Text.substr(Text.size() - Suffix.size()) == Suffix;
}

inline bool contains(std::string_view Text, std::string_view Part) {
  return Text.find(Part) != std::string_view::npos;
}

/// What follows \p Prefix in \p Text, if it starts so.
std::optional<std::string> after(std::string_view Text,
                                 std::string_view Prefix);

/// The parts between separators. An empty last part is left out.
Arguments split(std::string_view Text, char Separator);
std::string join(const Arguments &Parts, std::string_view Separator);

/// Prints "PROGRAM: KIND: MESSAGE".
void report(const char *Kind, const std::string &Message);
[[noreturn]] void die(const std::string &Message);

/// Empty if it is not set.
std::string environment(const char *Name);

bool exists(const std::string &Path);
std::optional<std::string> readFile(const std::string &Path);
bool isRegularFile(const std::string &Path);
bool isProgram(const std::string &Path);
std::string baseName(const std::string &Path);
/// Ends in a slash, or is empty.
std::string folderOf(const std::string &Path);
std::string realPath(const std::string &Path);
/// Empty if PATH has no such program.
std::string findProgram(const std::string &Name);

/// The folder \p Levels above the one that holds this program, links resolved.
std::string folderAboveSelf(unsigned Levels);

/// A file in memory that child processes inherit.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view Contents = {});
  int descriptor() const { return Descriptor; }
  std::string path() const;
  std::string contents() const;

private:
  int Descriptor;
};

/// Splits as clang and the linkers split a response file.
Arguments splitArguments(std::string_view Text);
/// The inverse of splitArguments.
std::string joinArguments(const Arguments &Args);
/// Replaces each readable @FILE by its arguments, recursively.
Arguments expandResponseFiles(const Arguments &Args);

/// The archive and the member in a line of a linker's --trace, which is "A(M)"
/// or, from GNU ld, "(A)M". Either name may have parentheses of its own.
std::optional<std::pair<std::string, std::string>>
splitTraceLine(const std::string &Line);

/// A command that is too long for the kernel gets a response file.
[[noreturn]] void execute(const Arguments &Command);
/// Returns the exit status, or 128 plus a signal. The standard output goes to
/// \p Output, and the standard error to \p Errors, where they are given.
int run(const Arguments &Command, const MemoryFile *Output = nullptr,
        const MemoryFile *Errors = nullptr);
/// The first line that a command prints, or nothing if it fails.
std::string firstLineOf(const Arguments &Command);

} // namespace fpchain::driver

#endif
