"""usage: sound.py [--transparent] [OPTION...] BINARY...

Demands that main and the shapes are found sound, and, unless --transparent, that each has a record
at every call. A linked file must get the same verdicts without its symbols, and without its
section headers.
"""
import subprocess
import sys

from checker import describe, function_at, functions_of

options = [a for a in sys.argv[1:] if a.startswith("--arm-record")]
faults = []
for path in (a for a in sys.argv[1:] if not a.startswith("--")):
    functions = functions_of(path, *options)
    shapes = [f for f in functions if (f["name"] or "").startswith(("shape_", "main"))]
    if len(shapes) < 4:
        faults.append(f"{path}: only {len(shapes)} of the functions were found")
    allowed = ["call-without-record"] if "--transparent" in sys.argv else []
    faults += [f"{path}: {describe(f)}" for f in shapes
               if any(finding["problem"] not in allowed for finding in f["findings"])]
    if path.endswith(".o"):
        continue
    for strip in ("--strip-all-gnu", "--strip-sections"):
        subprocess.run(["llvm-objcopy", strip, path, path + ".stripped"], check=True)
        stripped = functions_of(path + ".stripped", *options)
        for shape in shapes:
            same = function_at(stripped, shape["address"])
            if not same or same["verdict"] != shape["verdict"]:
                faults.append(f"{path} {strip}: {describe(shape)} became "
                              + (describe(same) if same else "nothing"))
sys.exit("\n".join(faults) or None)
