"""What the measurements need from a binary, through LLVM's tools."""
import bisect
import json
import re
from pathlib import Path

from commands import LLVM, run

SHF_EXECINSTR = 4


class Binary:
    def __init__(self, path: Path) -> None:
        self.path = path
        dump = json.loads(
            run([f"llvm-readobj-{LLVM}", "--elf-output-style=JSON", "-S", path]).output)
        self.sections = [entry["Section"] for entry in dump[0]["Sections"]]
        self.code = [s for s in self.sections if s["Flags"]["Value"] & SHF_EXECINSTR]
        self.row_starts: list[int] = []
        self.row_is_linked: list[bool] = []

    def code_bytes(self) -> int:
        return sum(section["Size"] for section in self.code)

    def table_bytes(self) -> int:
        return sum(section["Size"] for section in self.sections
                   if section["Name"]["Name"].startswith((".eh_frame", ".ARM.ex", ".fpchain")))

    def is_linked_at(self, file_offset: int) -> bool:
        """Whether the unwind table finds the frame through rbp there."""
        if not self.row_starts:
            table = run([f"llvm-dwarfdump-{LLVM}", "--eh-frame", self.path]).output
            rows = {int(address, 16): register == "RBP" for address, register
                    in re.findall(r"^ +0x([0-9a-f]+): CFA=(\w+)", table, re.MULTILINE)}
            self.row_starts = sorted({0, *rows})
            self.row_is_linked = [rows.get(start, False) for start in self.row_starts]
        for section in self.code:
            if 0 <= file_offset - section["Offset"] < section["Size"]:
                address = file_offset - section["Offset"] + section["Address"]
                return self.row_is_linked[bisect.bisect(self.row_starts, address) - 1]
        return False
