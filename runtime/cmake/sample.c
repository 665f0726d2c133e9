/* Frames of several shapes. Under FPCHAIN_RUNTIME_QUICK_REBUILD, a plugin that
 * compiles them as the last one did is taken to compile the runtime alike.
 */
int callee(void *, ...);

int leaf(int n) { return n + 1; }
int tail(void *p) { return callee(p); }
int early_exit(void *p, int n) { return p ? callee(p) + callee(p, n) : 0; }
int dynamic(unsigned n) { return callee(__builtin_alloca(n)) + 1; }
int own_frame(void) { return callee(__builtin_frame_address(0)) + 1; }
