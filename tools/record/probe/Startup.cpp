#include "record/probe/Startup.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>

namespace fpchain::record {

/// As ldd asks. It runs none of the program's code. Empty if it fails.
static std::string listLibraries(std::string Loader, std::string Program) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC))
    return {};
  Descriptor Ours(Ends[0]), Its(Ends[1]);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, *Its, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&Actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  std::string Option = "--list", Text;
  char *Argv[] = {Loader.data(), Option.data(), Program.data(), nullptr};
  pid_t Pid;
  int Status = posix_spawn(&Pid, Argv[0], &Actions, nullptr, Argv, environ);
  posix_spawn_file_actions_destroy(&Actions);
  if (Status)
    return {};
  Its = Descriptor();
  char Buffer[4096];
  for (ssize_t Size; (Size = read(*Ours, Buffer, sizeof Buffer)) > 0;)
    Text.append(Buffer, Size);
  waitpid(Pid, &Status, 0);
  return Status ? "" : Text;
}

static std::string loaderOf(const ObjectFile &Program) {
  std::string_view Path = textOf(Program.image().contents(PT_INTERP));
  return std::string(Path.substr(0, Path.find('\0')));
}

Startup::Startup(const Settings &Asked) {
  auto Open = [&](const std::string &Path) {
    std::error_code Ignored;
    std::string Real = std::filesystem::canonical(Path, Ignored);
    if (ObjectFile::Pointer File = ObjectFile::open(Real))
      Files.emplace_back(File, Real);
  };
  if (Asked.Pid) {
    std::vector<pid_t> Threads = listThreads(Asked.Pid);
    pid_t Tid = Threads.empty() ? Asked.Pid : Threads[0];
    std::error_code Ignored;
    std::string Program =
        std::filesystem::read_symlink(procPath(Tid, "exe"), Ignored);
    ObjectFinder Finder;
    for (const Mapping &M : readMappings(Tid))
      if (auto File = M.IsCode && M.Inode ? Finder.find(Tid, M) : nullptr)
        Files.emplace(M.Path == Program ? Files.begin() : Files.end(), File,
                      withoutDeletedMark(M.Path));
  } else {
    Open(Asked.Program);
  }
  if (Files.empty()) {
    MayLoad = MayExec = true;
    return;
  }

  std::string Loader = loaderOf(*Files[0].first);
  if (!Asked.Pid && !Loader.empty()) {
    // Each line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
    std::istringstream Lines(listLibraries(Loader, Files[0].second));
    for (std::string Line; std::getline(Lines, Line);) {
      size_t Arrow = Line.find(" => ");
      Line.erase(0, Arrow == std::string::npos ? 1 : Arrow + 4);
      Open(Line.substr(0, Line.rfind(" (")));
    }
    MayLoad = Files.size() == 1;
  }

  bool IsStatic = Loader.empty() && Files.size() == 1;
  for (const auto &[File, Path] : Files)
    forEachSymbol(File->image(), [&](const formats::Symbol &S) {
      if (S.SectionIndex != SHN_UNDEF && !IsStatic)
        return;
      auto IsAmong = [&](std::initializer_list<std::string_view> Names) {
        std::string_view Name = S.Name;
        return std::count(Names.begin(), Names.end(), Name) != 0;
      };
      // glibc's own parts bring dlopen into every static program.
      MayLoad |= !IsStatic && IsAmong({"dlopen", "dlmopen"});
      MayExec |=
          IsAmong({"execl", "execle", "execlp", "execv", "execve", "execveat",
                   "execvp", "execvpe", "fexecve", "popen", "posix_spawn",
                   "posix_spawnp", "system", "syscall.forkExec"});
    });
}

} // namespace fpchain::record
