#ifndef FPCHAIN_RAISE_H
#define FPCHAIN_RAISE_H
#endif
