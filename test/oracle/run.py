"""Single-steps a program that was linked with the oracle, and judges walkers.

usage: run.py [options] WALKER[=DEMAND]... -- PROGRAM [ARGUMENT...]

A walker is plain, tables, fpchain, libgcc, libunwind, or the name of a function
in the program that works as fpchain_backtrace_context does. Demands:

  unbroken    compiled code called from compiled code has no broken instruction
  linked      and it loses its caller only before the link and after the pop
  exact       compiled code called from compiled code is exact
  callbacks   all compiled code is exact, whoever called it
  everywhere  every instruction is exact
"""
import argparse
import collections
import json
import os
import struct
import subprocess
import sys
import tempfile

from targets import TARGETS

KINDS = ("compiled", "callback", "other")
COUNTS = ("exact", "lost", "broken", "inherited", "unlinked")
DEMANDS = {  # name: the kinds of code that it covers, and the counts that must be zero
    "unbroken": (KINDS[:1], ("broken",)),
    "linked": (KINDS[:1], ("broken", "unlinked")),
    "exact": (KINDS[:1], ("broken", "lost")),
    "callbacks": (KINDS[:2], ("broken", "lost")),
    "everywhere": (KINDS, ("broken", "lost")),
}
ELF_MACHINES = {3: "i386", 40: "arm", 62: "x64", 183: "a64"}
MAX_COMPLAINTS = 12


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, usage=argparse.SUPPRESS,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("walkers", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument("--stepper", help="the qemu plugin built from qemu_step.c")
    parser.add_argument("--manual", action="store_true",
                        help="step the calls of oracle_run instead of main")
    parser.add_argument("--whole-program", action="store_true",
                        help="take every function of the executable as compiled code")
    parser.add_argument("--links-late", action="append", default=[], metavar="FUNCTION",
                        help="exempt a function from `linked`, but not from `unbroken`")
    parser.add_argument("--layout", help="the record layout of a stock ARM program")
    parser.add_argument("--list", choices=("functions", "addresses"),
                        help="also print the counts of each")
    parser.add_argument("--json", metavar="FILE", help="write each instruction's counts")
    parser.add_argument("--status", type=int, default=0, help="the expected exit status")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_intermixed_args(sys.argv[1:split])
    options.command = sys.argv[split + 1:]
    if not options.command:
        parser.error("no program after --")
    options.demands = dict(walker.partition("=")[::2] for walker in options.walkers)
    for walker, demand in options.demands.items():
        if demand and demand not in DEMANDS:
            parser.error(f"unknown demand '{demand}'")
        if demand == "linked" and walker != "plain":
            parser.error("only the plain walker shows where a record is linked")
    return options


def runner_for(program, stepper):
    with open(program, "rb") as file:
        image = file.read()
    machine = struct.unpack_from("<H", image, 18)[0] if image[:4] == b"\x7fELF" else None
    if machine not in ELF_MACHINES:
        sys.exit(f"oracle: {program} is not an ELF program for a known target")
    runner = TARGETS[ELF_MACHINES[machine]].runner
    if runner[0].startswith("qemu"):
        return runner + ["-singlestep", "-plugin", stepper]
    return runner if b"/ld-linux.so.2\0" in image[:4096] else []


def step(options):
    """Returns the sites that the program wrote; see sites.h."""
    with tempfile.NamedTemporaryFile("r") as output:
        settings = {"ORACLE_WALKERS": ",".join(options.demands), "ORACLE_OUTPUT": output.name,
                    "ORACLE_MANUAL": options.manual, "CHAIN_LAYOUT": options.layout,
                    "ORACLE_WHOLE_PROGRAM": options.whole_program}
        environment = os.environ | {key: str(value) for key, value in settings.items() if value}
        try:
            command = runner_for(options.command[0], options.stepper) + options.command
            status = subprocess.run(command, env=environment, timeout=options.timeout).returncode
        except (OSError, subprocess.TimeoutExpired) as error:
            sys.exit(f"oracle: {error}")
        if status != options.status:
            sys.exit(f"oracle: the program ended with status {status}, not {options.status}")
        sites = [json.loads(line) for line in output]
    if not any(site["code"] == "compiled" for site in sites):
        sys.exit("oracle: no compiled code was stepped; is the oracle linked in?")
    for site in sites:
        if site["function"] in options.links_late:
            site["unlinked"] = 0
    return sorted(sites, key=lambda site: (site["file"], site["address"]))


def place(site):
    return f"{site['function']}+{site['offset']:#x} ({site['file']} {site['address']:#x})"


def print_totals(walker, sites, label):
    totals = collections.defaultdict(collections.Counter)
    for site in sites:
        totals[label(site)].update({count: site[count] for count in COUNTS})
    for name, total in totals.items():
        steps = total["exact"] + total["lost"] + total["broken"]
        counts = " ".join(f"{count}={total[count]}" for count in COUNTS)
        # Round down, so that 100.00% means every instruction.
        share = 10000 * total["exact"] // steps / 100
        print(f"{walker} {name}: steps={steps} {counts} ({share:.2f}% exact)")


def meets(walker, demand, sites):
    kinds, counts = DEMANDS[demand]
    faults = [site for site in sites
              if site["code"] in kinds and any(site[count] for count in counts)]
    # Show the causes before their effects.
    faults.sort(key=lambda site: 0 < site["broken"] == site["inherited"])
    for site in faults[:MAX_COMPLAINTS]:
        fault = next(count for count in counts if site[count])
        print(f"oracle: {walker} is {fault} at {place(site)}\n"
              f"  want {site['want']}\n  got  {site['got']}", file=sys.stderr)
    if faults:
        print(f"oracle: {walker}={demand} fails at {len(faults)} addresses", file=sys.stderr)
    return not faults


def main():
    options = parse_arguments()
    sites = step(options)
    if options.json:
        with open(options.json, "w") as file:
            json.dump(sites, file, indent=1)
    passed = True
    for walker, demand in options.demands.items():
        own = [site for site in sites if site["walker"] == walker]
        by_kind = sorted(own, key=lambda site: KINDS.index(site["code"]))
        print_totals(walker, by_kind, lambda site: site["code"])
        print_totals(walker, own, lambda site: "total")
        if options.list:
            print_totals(walker, own, place if options.list == "addresses"
                         else lambda site: f"in {site['function']}")
        sys.stdout.flush()
        passed &= not demand or meets(walker, demand, own)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
