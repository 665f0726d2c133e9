"""Resumes a generator from two callers in turn, at one depth of the C stack."""
import time


def forever():
    while True:
        yield


generator = forever()


def returned():
    next(generator)


def main():
    end = time.process_time() + 0.3
    while time.process_time() < end:
        for _ in range(1000):
            returned()
            next(generator)


main()
