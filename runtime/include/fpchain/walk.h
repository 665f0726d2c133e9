#ifndef FPCHAIN_WALK_H
#define FPCHAIN_WALK_H
#endif
