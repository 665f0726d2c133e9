"""usage: mutate.py COUNT SEED PREFIX BINARY

Makes COUNT copies of a binary whose functions all have records. In each it changes one instruction
of a function whose name begins with PREFIX, so that a record breaks. fpchain check must then say
that this function breaks the chain. The sites are chosen from llvm-objdump's listing.
"""
import random
import re
import struct
import subprocess
import sys
import tempfile

from checker import check, describe

ANY = r"(mov|add|sub|xor|eor|cmp|lea|test|ldr|str)(?!.*\b(pc|[re]?sp|[re]bp|x29|r11)\b)"


def replace(text):
    """Overwrites an x86 instruction, if there is room, and pads with nops."""
    new = bytes.fromhex(text)
    return lambda old: new.ljust(len(old), b"\x90") if len(old) >= len(new) else None


def word(change):
    """Changes a four-byte instruction as a little-endian word."""
    return lambda old: struct.pack("<I", change(*struct.unpack("<I", old))) if old[3:] else None


def x86(rex):
    frame = "%rbp" if rex else "%ebp"
    link = rf"mov. %.sp, {frame}"
    return {
        "link another register": (link, replace(rex + "89c5")),
        "never link": (link, replace("90")),
        "save another register": (rf"push. {frame}", replace("53")),
        "restore another register": (rf"pop. {frame}", replace("59")),
        "never restore": (rf"leave|pop. {frame}", replace("90")),
        "zero the register": (ANY, replace("31ed")),
        "move the register": (ANY, replace(rex + "83ed10")),
        "overwrite the link": (ANY, replace(rex + "894500")),
        "overwrite the return address": (ANY, replace("48894508" if rex else "894504")),
    }


A64_LINK, ARM_LINK = r"(mov|add) x29, sp", r"add(\.w)? r11, sp, #"
MUTATIONS = {
    "elf64-x86-64": x86("48"),
    "elf32-i386": x86(""),
    "elf64-littleaarch64": {
        "link beside the record": (A64_LINK, word(lambda w: w + (8 << 10))),
        "never link": (A64_LINK, word(lambda w: 0xD503201F)),
        "swap the words": (r"stp x29, x30", word(lambda w: w ^ 3 ^ 3 << 10)),
        "restore another register": (r"ldp x29, x30", word(lambda w: w & ~31 | 9)),
        "overwrite the register": (ANY, word(lambda w: 0xAA0003FD)),
        "overwrite the return address": (ANY, word(lambda w: 0xF90007BF)),
    },
    "arm": {
        "link beside the record": (ARM_LINK, word(lambda w: w - 4)),
        "never link": (ARM_LINK, word(lambda w: 0xE320F000)),
        "save no link": (r"push .*r11", word(lambda w: w & ~(1 << 11))),
        "restore no link": (r"pop .*r11", word(lambda w: w & ~(1 << 11))),
        "overwrite the register": (ANY, word(lambda w: 0xE1A0B000)),
        "overwrite the link": (ANY, word(lambda w: 0xE50B000C)),
    },
    "thumb": {  # The second half of an instruction is the high half of the word.
        "link beside the record": (ARM_LINK, word(lambda w: w - (4 << 16))),
        "never link": (ARM_LINK, word(lambda w: 0x8000F3AF)),
        "save no link": (r"push.w .*r11", word(lambda w: w & ~(1 << 27))),
        "restore no link": (r"pop.w .*r11", word(lambda w: w & ~(1 << 27))),
        "overwrite the register": (ANY, lambda old: None if old[2:] else b"\x83\x46"),
        "overwrite the link": (ANY, word(lambda w: 0x0C0CF84B)),
    },
}


def find_sites(path, prefix, names):
    """Returns, for each kind of mutation, where it applies: function, file offset, new bytes."""
    listing = subprocess.check_output(["llvm-objdump", "-d", "-j", ".text", path], text=True)
    headers = subprocess.check_output(["llvm-readelf", "-S", path], text=True)
    address, offset = re.search(r" \.text +PROGBITS +(\w+) (\w+)", headers).groups()
    target = re.search(r"file format (\S+)", listing)[1]
    sites, function = {}, ""
    for line in listing.splitlines():
        if match := re.match(r"\w+ <(.*)>:", line):
            function = match[1]
        match = re.match(r" *(\w+): ([0-9a-f ]+)\t([^@]*)", line)
        if not match or not function.startswith(prefix) or function not in names:
            continue
        groups = match[2].split()
        old = b"".join(bytes.fromhex(group)[::-1] for group in groups)
        kinds = MUTATIONS.get(target) or MUTATIONS["thumb" if len(groups[0]) == 4 else "arm"]
        for kind, (pattern, change) in kinds.items():
            if re.match(pattern, match[3].replace("\t", " ")) and (new := change(old)):
                at = int(match[1], 16) - int(address, 16) + int(offset, 16)
                sites.setdefault(kind, []).append((function, at, new))
    return sites


def main():
    count, seed, prefix, path = sys.argv[1:]
    random.seed(seed)
    sound = {f["name"] for f in check(path)[path]["functions"] if f["verdict"] == "keeps"}
    sites = find_sites(path, prefix, sound)
    with open(path, "rb") as file:
        original = file.read()
    missed = 0
    for _ in range(int(count)):
        kind = random.choice(sorted(sites))
        name, at, new = random.choice(sites[kind])
        with tempfile.NamedTemporaryFile() as mutant:
            mutant.write(original[:at] + new + original[at + len(new):])
            mutant.flush()
            same = [f for f in check(mutant.name)[mutant.name]["functions"] if f["name"] == name]
        if not any(f["verdict"] == "breaks" for f in same):
            missed += 1
            print(f"missed: {kind} at offset {at:#x}: {describe(same[0])}")
    print(f"found {int(count) - missed} of {count} mutations, of {len(sites)} kinds")
    return missed > 0


sys.exit(main())
