"""usage: agree.py PROGRAM ORACLE.json [--expect-breaks]

Compares the verdicts on a program with what the oracle saw when it ran, with the plain walker: no
function that was called sound may have a broken instruction of its own making.
"""
import json
import os
import sys

from checker import describe, function_at, functions_of

program, observed, *flags = sys.argv[1:]
functions = functions_of(program)
with open(observed) as file:
    sites = [s for s in json.load(file) if os.path.basename(s["file"]) == os.path.basename(program)]
ran, broken, faults = set(), set(), {}
for site in sites:
    if function := function_at(functions, site["address"]):
        ran.add(function["address"])
        if site["broken"] > site["inherited"]:
            broken.add(function["address"])
            if function["verdict"] in ("keeps", "transparent"):
                faults[function["address"]] = (f"{describe(function)}, but {site['address']:#x} "
                                               f"gives {site['got']} for {site['want']}")
print(f"{len(ran)} functions ran, {len(broken)} broke the chain, "
      f"{len(faults)} of them called sound")
if not ran or ("--expect-breaks" in flags and not broken):
    sys.exit("the oracle saw too little")
sys.exit("\n".join(faults.values()) or None)
