// Files, response files and processes, on Linux.
#include "System.h"

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fpchain::driver {

std::optional<std::string> after(std::string_view Text,
                                 std::string_view Prefix) {
  if (!startsWith(Text, Prefix))
    return std::nullopt;
  return std::string(Text.substr(Prefix.size()));
}

Arguments split(std::string_view Text, char Separator) {
  Arguments Parts;
  for (size_t Start = 0, End; Start < Text.size(); Start = End + 1) {
    End = std::min(Text.find(Separator, Start), Text.size());
    Parts.emplace_back(Text.substr(Start, End - Start));
  }
  return Parts;
}

std::string join(const Arguments &Parts, std::string_view Separator) {
  std::string Text;
  for (const std::string &Part : Parts)
    Text.append(&Part == Parts.data() ? "" : Separator).append(Part);
  return Text;
}

void report(const char *Kind, const std::string &Message) {
  std::fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, Kind,
               Message.c_str());
}

void die(const std::string &Message) {
  report("error", Message);
  std::exit(1);
}

[[noreturn]] static void dieOfErrno(const std::string &Message) {
  die(Message + ": " + std::strerror(errno));
}

std::string environment(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

bool exists(const std::string &Path) { return access(Path.c_str(), F_OK) == 0; }

bool isRegularFile(const std::string &Path) {
  struct stat Status;
  return stat(Path.c_str(), &Status) == 0 && S_ISREG(Status.st_mode);
}

bool isProgram(const std::string &Path) {
  return isRegularFile(Path) && access(Path.c_str(), X_OK) == 0;
}

std::string baseName(const std::string &Path) {
  return Path.substr(Path.rfind('/') + 1);
}

std::string folderOf(const std::string &Path) {
  return Path.substr(0, Path.rfind('/') + 1);
}

std::string realPath(const std::string &Path) {
  char Real[PATH_MAX];
  return realpath(Path.c_str(), Real) ? Real : Path;
}

std::string findProgram(const std::string &Name) {
  if (contains(Name, "/"))
    return isProgram(Name) ? Name : "";
  for (std::string Path : split(environment("PATH"), ':'))
    if (!Path.empty() && isProgram(Path.append("/").append(Name)))
      return Path;
  return "";
}

std::string folderAboveSelf(unsigned Levels) {
  char Self[PATH_MAX];
  if (!realpath("/proc/self/exe", Self))
    dieOfErrno("cannot find the installation through /proc/self/exe");
  std::string Folder = Self;
  for (unsigned I = 0; I <= Levels && !Folder.empty(); ++I)
    Folder.erase(Folder.rfind('/'));
  return Folder;
}

std::optional<std::string> readFile(const std::string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return std::nullopt;
  std::string Text;
  char Block[65536];
  ssize_t Count;
  while ((Count = read(File, Block, sizeof Block)) > 0)
    Text.append(Block, Count);
  close(File);
  if (Count < 0)
    return std::nullopt;
  return Text;
}

MemoryFile::MemoryFile(std::string_view Contents)
    : Descriptor(memfd_create("fpchain", 0)) {
  if (Descriptor < 0 || write(Descriptor, Contents.data(), Contents.size()) !=
                            static_cast<ssize_t>(Contents.size()))
    dieOfErrno("cannot make a temporary file");
}

std::string MemoryFile::path() const {
  return "/proc/self/fd/" + std::to_string(Descriptor);
}

std::string MemoryFile::contents() const {
  return readFile(path()).value_or("");
}

static bool isBlank(char C) {
  return C == ' ' || C == '\t' || C == '\r' || C == '\n';
}

Arguments splitArguments(std::string_view Text) {
  Arguments Args;
  bool InWord = false;
  char Quote = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (!Quote && isBlank(C)) {
      InWord = false;
      continue;
    }
    if (!InWord)
      Args.emplace_back();
    InWord = true;
    if (C == '\\' && I + 1 < Text.size())
      Args.back() += Text[++I];
    else if (Quote && C == Quote)
      Quote = 0;
    else if (!Quote && (C == '"' || C == '\''))
      Quote = C;
    else
      Args.back() += C;
  }
  return Args;
}

std::string joinArguments(const Arguments &Args) {
  std::string Text;
  for (const std::string &Arg : Args) {
    Text += '"';
    for (char C : Arg) {
      if (C == '"' || C == '\\')
        Text += '\\';
      Text += C;
    }
    Text += "\"\n";
  }
  return Text;
}

static void expandInto(Arguments &Expanded, const Arguments &Args,
                       unsigned Depth) {
  constexpr unsigned MaxDepth = 64;
  for (const std::string &Arg : Args) {
    std::optional<std::string> Text;
    if (startsWith(Arg, "@"))
      Text = readFile(Arg.substr(1));
    // clang reads UTF-16 too, and can do so itself.
    if (!Text || Text->find('\0') != std::string::npos) {
      Expanded.push_back(Arg);
      continue;
    }
    if (Depth == MaxDepth)
      die("the response file '" + Arg.substr(1) + "' includes itself");
    constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";
    expandInto(Expanded,
               splitArguments(after(*Text, ByteOrderMark).value_or(*Text)),
               Depth + 1);
  }
}

Arguments expandResponseFiles(const Arguments &Args) {
  Arguments Expanded;
  expandInto(Expanded, Args, 0);
  return Expanded;
}

std::optional<std::pair<std::string, std::string>>
splitTraceLine(const std::string &Line) {
  for (size_t At = 1; At + 1 < Line.size(); ++At) {
    if (Line[At] == '(' && Line.back() == ')' &&
        isRegularFile(Line.substr(0, At)))
      return {{Line.substr(0, At), Line.substr(At + 1, Line.size() - At - 2)}};
    if (Line[At] == ')' && Line[0] == '(' &&
        isRegularFile(Line.substr(1, At - 1)))
      return {{Line.substr(1, At - 1), Line.substr(At + 1)}};
  }
  return std::nullopt;
}

static void tryToExecute(const Arguments &Command) {
  std::vector<char *> Vector;
  Vector.reserve(Command.size() + 1);
  for (const std::string &Arg : Command)
    Vector.push_back(const_cast<char *>(Arg.c_str()));
  Vector.push_back(nullptr);
  execvp(Vector[0], Vector.data());
}

void execute(const Arguments &Command) {
  tryToExecute(Command);
  if (errno == E2BIG) {
    MemoryFile Rest(joinArguments({Command.begin() + 1, Command.end()}));
    tryToExecute({Command[0], '@' + Rest.path()});
  }
  dieOfErrno("cannot run " + Command[0]);
}

int run(const Arguments &Command, const MemoryFile *Output,
        const MemoryFile *Errors) {
  std::fflush(nullptr);
  // A parent that ignores SIGCHLD would leave us no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t Child = fork();
  if (Child < 0)
    dieOfErrno("cannot run " + Command[0]);
  if (Child == 0) {
    // Whoever kills the driver means to kill the tool.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (Output)
      dup2(Output->descriptor(), STDOUT_FILENO);
    if (Errors)
      dup2(Errors->descriptor(), STDERR_FILENO);
    execute(Command);
  }
  int Status = 0;
  while (waitpid(Child, &Status, 0) < 0)
    if (errno != EINTR)
      dieOfErrno("lost " + Command[0]);
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  if (!Errors)
    report("error", Command[0] + ": " + strsignal(WTERMSIG(Status)));
  return 128 + WTERMSIG(Status);
}

std::string firstLineOf(const Arguments &Command) {
  MemoryFile Output, Errors;
  if (run(Command, &Output, &Errors) != 0)
    return "";
  std::string Text = Output.contents();
  return Text.substr(0, Text.find('\n'));
}

} // namespace fpchain::driver
