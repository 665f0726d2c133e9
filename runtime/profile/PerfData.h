#include "formats/PerfData.h"
