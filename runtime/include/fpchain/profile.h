/* Control of the sampler, which writes the CPU time of every thread to a
 * perf.data file. A program linked with -p starts it before main; any other can
 * start it here. Both calls return 0 or an errno value.
 */
#ifndef FPCHAIN_PROFILE_H
#define FPCHAIN_PROFILE_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Samples into a new file at path, in which %p is the process id. With a null
 * path it goes on with the current file, at first $FPCHAIN_OUTPUT or
 * fpchain-%p.data, and does nothing if it is already sampling. */
int fpchain_profile_start(const char *path);

/* Stops sampling. On return the file holds every sample so far. The result is
 * the error that ended writing, if one did. */
int fpchain_profile_stop(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
