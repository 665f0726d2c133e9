// The warning that the profile cannot be written.
#include "Sampler.h"

#include <poll.h>
#include <sys/stat.h>

namespace fpchain::profile {
namespace {

Text<PATH_MAX + 256> Message;
std::atomic<bool> Posted;
uint64_t StandardError;

uint64_t identifyStandardError() {
  struct statx Status;
  if (sys(SYS_statx, 2, "", AT_EMPTY_PATH, STATX_INO, &Status))
    return 0;
  return mix(mix(Status.stx_dev_major, Status.stx_dev_minor), Status.stx_ino) |
         1;
}

// strerror is not safe in the writer.
const char *describe(int Error) {
  switch (Error) {
  case EACCES:
  case EPERM:
    return "Permission denied";
  case EAGAIN:
    return "Resource temporarily unavailable";
  case EDQUOT:
    return "Disk quota exceeded";
  case EFBIG:
    return "File too large";
  case EINVAL:
    return "Invalid argument";
  case EIO:
    return "Input/output error";
  case EISDIR:
    return "Is a directory";
  case EMFILE:
  case ENFILE:
    return "Too many open files";
  case ENAMETOOLONG:
    return "File name too long";
  case ENOENT:
    return "No such file or directory";
  case ENOMEM:
    return "Cannot allocate memory";
  case ENOSPC:
    return "No space left on device";
  case ENOTDIR:
    return "Not a directory";
  case EROFS:
    return "Read-only file system";
  case ESPIPE:
    return "Not a seekable file";
  default:
    return nullptr;
  }
}

} // namespace

void rememberStandardError() { StandardError = identifyStandardError(); }

void postWarning(const char *Action, const char *Name, int Error) {
  Message.clear() << "fpchain: warning: cannot " << Action << ' ' << Name
                  << ": ";
  if (const char *Description = describe(Error))
    Message << Description;
  else
    Message << "errno " << Error;
  Message << "; the program goes on without profiling\n";
  Posted = true;
}

void printWarning(const char *Text, size_t Bytes) {
  pollfd Poll = {2, POLLOUT, 0};
  KernelTime NoWait = {0, 0};
  if (sys(SYS_ppoll, &Poll, 1, &NoWait) != 1 || Poll.revents != POLLOUT)
    return;
  // Blocked, SIGTTOU is not raised, and the other two can be taken back.
  SignalsBlocked Blocked;
  SignalSet Before = {};
  sys(SYS_rt_sigpending, &Before, sizeof Before);
  long Result = sys(SYS_write, 2, Text, Bytes);
  int Raised = Result == -EFBIG ? SIGXFSZ : Result == -EPIPE ? SIGPIPE : 0;
  if (Raised && !Before.has(Raised))
    takePendingSignal(Raised);
}

void printPostedWarning() {
  if (Posted.load(std::memory_order_relaxed) && Posted.exchange(false) &&
      identifyStandardError() == StandardError)
    printWarning(Message.str(), Message.size());
}

bool hasPostedWarning() { return Posted; }
void forgetPostedWarning() { Posted = false; }

} // namespace fpchain::profile
