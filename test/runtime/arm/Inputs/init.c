// The first process of the emulated machine: runs its arguments, then powers off.
#include <stdio.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    int status = -1;
    if (fork() == 0) {
      execl(argv[i], argv[i], (char *)0);
      _exit(127);
    }
    wait(&status);
    if (status != 0)
      dprintf(1, "%s: wait status %#x\n", argv[i], status);
  }
  return reboot(RB_POWER_OFF);
}
