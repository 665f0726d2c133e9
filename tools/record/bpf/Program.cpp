#include "record/bpf/Program.h"

#include "formats/PerfData.h"

#include <algorithm>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/syscall.h>

extern "C" const char fpchain_walker_begin[], fpchain_walker_end[];

namespace fpchain::record::bpf {

static_assert(BpfMaxEntries == perfdata::MaxDepth);

constexpr const char *ProgramNames[BpfTriggers] = {"on_clock", "on_switch"};

static void checkKernel() {
  errno = 0;
  if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_PERF_EVENT, nullptr) != 1)
    throw Failure(errno == EPERM || errno == EACCES
                      ? "no permission to load the bpf engine; run as root, or "
                        "with CAP_BPF and CAP_PERFMON"
                      : "the bpf engine needs a kernel with CONFIG_BPF_SYSCALL "
                        "and CONFIG_BPF_EVENTS");
  if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_loop,
                              nullptr) != 1)
    throw Failure("the bpf engine needs bpf_loop, which came with Linux 5.17");
  if (access("/sys/kernel/btf/vmlinux", R_OK))
    throw Failure("the bpf engine needs the kernel's BTF, and there is no "
                  "/sys/kernel/btf/vmlinux; mount /sys, or use a kernel with "
                  "CONFIG_DEBUG_INFO_BTF");
}

static BpfSettings settingsFor(const Target &T, unsigned Processors,
                               bool IsTimed) {
  BpfSettings S = {};
  // A Python frame takes two rounds, and a call of the interpreter three more.
  // What is left goes to the search of a list of threads.
  S.MaxRounds = 8 * BpfMaxEntries;
  S.Processors = Processors;
  S.IsAArch64 = T.IsAArch64;
  S.IsTimed = IsTimed;
  S.Sp = T.M.Sp;
  S.Fp = T.M.Fp;
  S.Pc = T.M.Pc;
  S.Link = T.M.ReturnColumn;
  S.Base = T.Base;
  for (unsigned I = 0; I <= T.M.Pc; ++I) {
    S.InStatus[I] = T.M.InStatus.slotOf(I);
    S.StatusBytes = std::max(S.StatusBytes, 8U * (S.InStatus[I] + 1));
    S.InContext[I] = T.M.InContext.slotOf(I);
  }
  S.AddressMask = T.AddressMask;
  return S;
}

/// libbpf's warnings, which hold the verifier's log.
static std::string Complaints;

static int complain(libbpf_print_level Level, const char *Format,
                    va_list Arguments) {
  char *Text;
  if (Level != LIBBPF_WARN || vasprintf(&Text, Format, Arguments) < 0)
    return 0;
  Complaints += Text;
  free(Text);
  return 0;
}

static Failure refusal(int Error) {
  // The verifier's reason is the line before its statistics.
  std::string_view Log = Complaints;
  size_t End = Log.rfind("\nprocessed ");
  Log = Log.substr(0, End == Log.npos ? Log.find('\n') : End);
  return Failure("the kernel refuses the bpf engine (" + errorText(Error) +
                 "): " + std::string(Log.substr(Log.rfind('\n') + 1)));
}

Program::Program(bool WithSwitches, bool IsTimed)
    : Object(nullptr, bpf_object__close) {
  libbpf_set_print(complain);
  checkKernel();
  Object.reset(bpf_object__open_mem(fpchain_walker_begin,
                                    fpchain_walker_end - fpchain_walker_begin,
                                    nullptr));
  if (!Object)
    throw refusal(errno);
  auto MapNamed = [&](const char *Name) {
    return bpf_object__find_map_by_name(Object.get(), Name);
  };
  unsigned Processors = libbpf_num_possible_cpus();
  BpfSettings Settings = settingsFor(hostTarget(), Processors, IsTimed);
  bpf_map__set_initial_value(MapNamed(".rodata.settings"), &Settings,
                             sizeof Settings);
  for (const char *Name : {"Walks", "Outputs"})
    bpf_map__set_max_entries(MapNamed(Name), Processors);
  bpf_program__set_autoload(
      bpf_object__find_program_by_name(Object.get(), ProgramNames[BpfOnSwitch]),
      WithSwitches);
  if (int Error = bpf_object__load(Object.get()))
    throw refusal(-Error);
}

int Program::descriptor(BpfTrigger Trigger) const {
  return bpf_program__fd(
      bpf_object__find_program_by_name(Object.get(), ProgramNames[Trigger]));
}

unsigned Program::verifiedInstructions(BpfTrigger Trigger) const {
  bpf_prog_info Info = {};
  uint32_t Size = sizeof Info;
  bpf_obj_get_info_by_fd(descriptor(Trigger), &Info, &Size);
  return Info.verified_insns;
}

int Program::map(const char *Name) const {
  return bpf_object__find_map_fd_by_name(Object.get(), Name);
}

bool Program::update(const char *Map, const void *Key, const void *Value) {
  bool Stored = !bpf_map_update_elem(map(Map), Key, Value, BPF_ANY);
  // The last means that a process has gone.
  Refused += !Stored && errno != ENOENT && errno != ESRCH;
  return Stored;
}

uint64_t Program::losses(BpfTrigger Trigger) const {
  uint32_t Key = Trigger;
  uint64_t Count = 0;
  bpf_map_lookup_elem(map("Losses"), &Key, &Count);
  return Count;
}

void Program::sendTo(int Cpu, const Descriptor &Event) {
  int Number = *Event;
  if (!update("Outputs", &Cpu, &Number))
    throw refusal(errno);
}

Tree Program::store(const std::vector<Entry> &Entries) {
  Tree New;
  std::vector<Entry> Inner;
  for (const std::vector<Entry> *Level = &Entries;; Level = &Inner) {
    std::vector<Entry> Above;
    for (size_t First = 0; First < Level->size(); First += BpfPageKeys) {
      BpfPage Page;
      Page.IsLeaf = Level == &Entries;
      for (size_t I = 0; I < BpfPageKeys; ++I) {
        Entry E = First + I < Level->size() ? (*Level)[First + I]
                                            : Entry{BPF_NO_KEY, 0};
        Page.Keys[I] = E.Key;
        Page.Values[I] = E.Value;
      }
      if (FreePages.empty())
        FreePages.push_back(NextPage++);
      uint32_t Id = New.Pages.emplace_back(FreePages.back());
      FreePages.pop_back();
      if (!update("Pages", &Id, &Page)) {
        erase(New);
        return {};
      }
      Above.push_back({Page.Keys[0], Id});
    }
    if (Above.size() == 1) {
      New.Root = Above[0].Value;
      return New;
    }
    Inner = std::move(Above);
  }
}

void Program::erase(const Tree &Old) {
  for (uint32_t Id : Old.Pages) {
    bpf_map_delete_elem(map("Pages"), &Id);
    FreePages.push_back(Id);
  }
}

BpfRule Program::store(const BpfComplexRule &Rule) {
  auto [Known, IsNew] = ComplexIds.try_emplace(
      {reinterpret_cast<const char *>(&Rule), sizeof Rule}, ComplexIds.size());
  if (IsNew)
    update("ComplexRules", &Known->second, &Rule);
  return Known->second < BpfMaxComplexRules
             ? bpfRule(BpfComplex, int(Known->second), 0, 0)
             : bpfRule(BpfUnknown, 0, 0, 0);
}

void Program::store(BpfLearntKey Key, BpfRule Rule) {
  Lessons += update("LearntRules", &Key, &Rule);
}

void Program::store(pid_t Pid, const BpfProcess &Process) {
  Descriptor Handle(syscall(SYS_pidfd_open, Pid, 0));
  if (int Key = *Handle; Handle)
    update("Processes", &Key, &Process);
}

} // namespace fpchain::record::bpf
