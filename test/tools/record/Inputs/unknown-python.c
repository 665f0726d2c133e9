// Looks like a CPython of the version VERSION, and has nothing behind that.
#include "work.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
const unsigned long Py_Version = VERSION;
unsigned long _PyRuntime[64] = {1, VERSION, FREE_THREADED}, PyCode_Type[64];
// NOLINTEND(bugprone-reserved-identifier)

BUSY(PyEval_EvalFrameEx)

int main(void) {
  PyEval_EvalFrameEx(100);
  NO_TAIL_CALL();
}
