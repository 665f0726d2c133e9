"""The figures of one run, which are also the JSON file."""
import statistics
from dataclasses import dataclass, field
from typing import Optional

from variants import OMIT, STOCK

Figures = dict[str, float]
RELATIVE = ("instructions", "data_references", "code_bytes", "table_bytes", "stack_bytes",
            "build_seconds")  # stored as they are, shown against `omit`
SHARES = ("exact", "caller_lost", "broken")


@dataclass
class Row:
    """One program on one target."""
    program: str
    target: str
    is_real: bool
    variants: dict[str, Figures] = field(default_factory=dict)
    wrong: dict[str, str] = field(default_factory=dict)  # how each such variant failed

    def value(self, variant: str, metric: str) -> Optional[float]:
        """A ratio, or for SHARES a fraction."""
        own = self.variants.get(variant, {}).get(metric)
        if own is None or metric not in (*RELATIVE, "compile_instructions"):
            return own
        base = self.variants[(OMIT if metric in RELATIVE else STOCK).name].get(metric)
        return own / base if base else None


@dataclass
class Results:
    machine: dict[str, str]
    variants: list[str]
    rows: list[Row] = field(default_factory=list)
    not_measured: list[str] = field(default_factory=list)

    def mean(self, target: str, variant: str, metric: str) -> Optional[float]:
        """Over all the real programs or not at all; geometric, except for shares."""
        values = [row.value(variant, metric) for row in self.rows
                  if row.is_real and row.target == target]
        known = [value for value in values if value is not None]
        if not known or len(known) < len(values):
            return None
        return statistics.fmean(known) if metric in SHARES else statistics.geometric_mean(known)
