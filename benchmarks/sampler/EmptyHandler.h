// The least that any sampler which uses signals must pay: a perf event that
// signals its thread 997 times a second, and a handler that returns.
#ifndef FPCHAIN_BENCHMARKS_SAMPLER_EMPTYHANDLER_H
#define FPCHAIN_BENCHMARKS_SAMPLER_EMPTYHANDLER_H

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/// For the thread that makes it, until the process ends.
class EmptyHandler {
public:
  EmptyHandler() {
    signal(SIGPROF, [](int) {});
    perf_event_attr Attr = {};
    Attr.size = sizeof Attr;
    Attr.type = PERF_TYPE_SOFTWARE;
    Attr.config = PERF_COUNT_SW_CPU_CLOCK;
    Attr.sample_period = 1000000000 / 997;
    Attr.disabled = Attr.exclude_kernel = true;
    Fd = int(syscall(SYS_perf_event_open, &Attr, 0, -1, -1, 0));
    f_owner_ex Owner = {F_OWNER_TID, gettid()};
    if (Fd < 0 || fcntl(Fd, F_SETOWN_EX, &Owner) ||
        fcntl(Fd, F_SETSIG, SIGPROF) || fcntl(Fd, F_SETFL, O_ASYNC)) {
      perror("perf_event_open");
      exit(1);
    }
  }

  void enable(bool On) const {
    ioctl(Fd, On ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }

private:
  int Fd;
};

#endif
