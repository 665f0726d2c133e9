"""Run by gdb: prints each thread's frames as JSON."""
import json

import gdb

gdb.execute("set backtrace past-main on")
threads = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frames, frame = [], gdb.newest_frame()
    while frame:
        # gdb infers the frames of tail calls from debug information.
        if frame.type() != gdb.TAILCALL_FRAME:
            frames.append([frame.pc(), frame.name(), frame.find_sal().line])
        frame = frame.older()
    threads[thread.ptid[1]] = frames
print("STACKS", json.dumps(threads))
