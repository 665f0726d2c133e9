#include "process/Proc.h"

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <dirent.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

namespace fpchain::process {

std::string procPath(pid_t Tid, std::string_view Name) {
  return "/proc/" + std::to_string(Tid) + "/" + std::string(Name);
}

std::string readFile(const std::string &Path) {
  return readFile(Descriptor(open(Path.c_str(), O_RDONLY | O_CLOEXEC)));
}

std::string readFile(const Descriptor &File) {
  std::string Text;
  char Buffer[4096];
  for (ssize_t Size; File && (Size = read(*File, Buffer, sizeof Buffer)) > 0;)
    Text.append(Buffer, Size);
  return Text;
}

pid_t findProcess(std::string_view Text) {
  // ps pads the ids that it prints.
  constexpr std::string_view Blanks = " \t\r\n";
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  Text = Text.substr(0, Text.find_last_not_of(Blanks) + 1);
  pid_t Id = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Id);
  if (Error != std::errc() || End != Text.end() || Id <= 0) {
    std::string Shown(Text);
    std::replace(Shown.begin(), Shown.end(), '\n', ' ');
    throw Failure("'" + Shown + "' is not the id of one process; " +
                  "`pgrep -n NAME` prints one");
  }
  std::string Name = "process " + std::to_string(Id);
  pid_t Pid = readStatus(Id).Pid;
  if (!Pid)
    throw Failure("no such process: " + std::to_string(Id) +
                  "; `ps -e` lists those that run");
  std::vector<pid_t> Threads = listThreads(Pid);
  if (Threads.empty())
    throw Failure(Name + " has exited; `ps -e` lists those that run");
  if (Pid == getpid())
    throw Failure(Name + " is fpchain itself; name another");
  char Byte;
  if (readlink(procPath(Threads[0], "exe").c_str(), &Byte, 1) < 0)
    throw Failure(errno == ENOENT
                      ? Name + " is a kernel thread; use perf for those"
                      : "no permission to inspect " + Name +
                            ": it is another user's, or not dumpable; run as "
                            "its user or as root");
  return Pid;
}

std::vector<pid_t> listThreads(pid_t Pid) {
  std::vector<pid_t> Threads;
  if (DIR *Folder = opendir(procPath(Pid, "task").c_str())) {
    while (const dirent *Entry = readdir(Folder)) {
      pid_t Tid = strtol(Entry->d_name, nullptr, 10);
      // Only the first thread stays listed for long after its exit.
      if (Tid && (Tid != Pid || readStatus(Tid).lives()))
        Threads.push_back(Tid);
    }
    closedir(Folder);
  }
  std::sort(Threads.begin(), Threads.end());
  return Threads;
}

std::string threadName(pid_t Tid) {
  std::string Name = readFile(procPath(Tid, "comm"));
  if (!Name.empty())
    Name.pop_back();
  return Name;
}

ThreadStatus readStatus(pid_t Tid) {
  std::string Text = readFile(procPath(Tid, "status"));
  // The last value on the line. The kernel escapes a newline in a name.
  auto Field = [&](const std::string &Name, int Base) -> uint64_t {
    size_t At = Text.find("\n" + Name + ":");
    if (At == std::string::npos)
      return 0;
    return strtoull(&Text[Text.rfind('\t', Text.find('\n', At + 1))], nullptr,
                    Base);
  };
  ThreadStatus S;
  constexpr std::string_view State = "\nState:\t";
  if (size_t At = Text.find(State); At != std::string::npos)
    S.State = Text[At + State.size()];
  S.Pid = Field("Tgid", 10);
  S.Parent = Field("PPid", 10);
  S.InnerPid = Field("NStgid", 10);
  S.Tracer = Field("TracerPid", 10);
  S.Pending = Field("SigPnd", 16);
  S.Blocked = Field("SigBlk", 16);
  S.Ignored = Field("SigIgn", 16);
  S.Caught = Field("SigCgt", 16);
  S.Switches = Field("voluntary_ctxt_switches", 10);
  return S;
}

std::optional<BlockedCall> readBlockedCall(pid_t Tid) {
  // "running", "-1 SP PC" or "NUMBER ARGUMENTS... SP PC".
  std::string Text = readFile(procPath(Tid, "syscall"));
  char *At = Text.data();
  BlockedCall Call;
  Call.Number = strtol(At, &At, 10);
  if (Call.Number >= 0)
    for (uint64_t &Argument : Call.Arguments)
      Argument = strtoull(At, &At, 16);
  Call.Sp = strtoull(At, &At, 16);
  Call.Pc = strtoull(At, &At, 16);
  return Call.Pc ? std::optional(Call) : std::nullopt;
}

std::vector<Mapping> readMappings(pid_t Tid) {
  std::string Text = readFile(procPath(Tid, "maps"));
  std::replace(Text.begin(), Text.end(), '\n', '\0');
  std::vector<Mapping> Mappings;
  for (const char *Line = Text.c_str(); Line < Text.c_str() + Text.size();
       Line += strlen(Line) + 1) {
    Mapping M;
    char Access[5];
    unsigned Major, Minor;
    int PathAt = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (sscanf(Line,
               "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
               &M.Start, &M.End, Access, &M.Offset, &Major, &Minor, &M.Inode,
               &PathAt) != 7)
      continue;
    M.Device = makedev(Major, Minor);
    M.IsCode = Access[2] == 'x';
    M.Path = Line + PathAt;
    Mappings.push_back(std::move(M));
  }
  return Mappings;
}

std::string withoutDeletedMark(const std::string &Path) {
  return Path.substr(0, Path.rfind(" (deleted)"));
}

std::string ownPerfMap(pid_t Tid) {
  return procPath(Tid, "root/tmp/perf-" +
                           std::to_string(readStatus(Tid).InnerPid) + ".map");
}

std::string explainTraceRefusal(pid_t Tid, int Error) {
  ThreadStatus Status = readStatus(Tid);
  std::string Name = "process " + std::to_string(Status.Pid ? Status.Pid : Tid);
  if (Status.Tracer)
    return Name + " is already traced by " + threadName(Status.Tracer) + " (" +
           std::to_string(Status.Tracer) + "); detach that first";
  if (!Status.lives())
    return Name + " has exited";
  std::string Scope = readFile("/proc/sys/kernel/yama/ptrace_scope");
  if (!Scope.empty() && Scope[0] != '0')
    return "no permission to trace " + Name + ": kernel.yama.ptrace_scope is " +
           Scope[0] + "; run as root, or set it to 0";
  return "no permission to trace " + Name + " (" + errorText(Error) +
         "); run as root, or give its container CAP_SYS_PTRACE";
}

} // namespace fpchain::process
