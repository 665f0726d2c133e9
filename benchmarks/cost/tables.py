"""Prints results as Markdown."""
from typing import Callable, Optional, Sequence

from results import SHARES, Results, Row
from variants import HOST, OMIT, STOCK

TITLES = {
    "instructions": "Instructions, against omit",
    "data_references": "Data references, against omit",
    "time": "CPU time, against omit (median, 95% interval)",
    "code_bytes": "Code size, against omit",
    "table_bytes": "Unwind and code tables, against omit",
    "stack_bytes": "Peak stack, in bytes",
    "exact": "perf's stacks, in percent: exact / caller lost / broken",
    "build_seconds": "CPU time of one whole build, in seconds",
    "compile": "Compile time, against stock (95% interval)",
    "compile_instructions": "The compiler's instructions on one file, against stock",
}
Lookup = Callable[[str], Optional[float]]


def change(ratio: float) -> str:
    return f"{100 * (ratio - 1):+.1f}"


def cell(metric: str, value: Lookup) -> str:
    ratio = value(metric)
    if ratio is None:
        return ""
    if metric == "exact":
        return " / ".join(f"{100 * (value(share) or 0):.1f}" for share in SHARES)
    low, high = value(f"{metric}_low"), value(f"{metric}_high")
    return f"{change(ratio)}%" + (f" ({change(low)}, {change(high)})" if low and high else "")


def row_cell(row: Row, variant: str, metric: str) -> str:
    if variant in row.wrong:
        return "wrong"
    raw = row.variants.get(variant, {}).get(metric)
    if raw is not None and metric in ("stack_bytes", "build_seconds"):
        return f"{raw:,.0f}" if metric == "stack_bytes" else f"{raw:.1f}"
    return cell(metric, lambda name: row.value(variant, name))


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *(len(line[i]) for line in lines)) for i in range(len(lines[0]))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |"
        for line in [lines[0], rule, *lines[1:]])


def table(results: Results, target: str, metric: str) -> Optional[str]:
    is_raw = metric in ("stack_bytes", "build_seconds")
    base = ("" if is_raw or metric == "exact"
            else (STOCK if metric.startswith("compile") else OMIT).name)
    rows = [row for row in results.rows if row.target == target
            and any(metric in figures for figures in row.variants.values())]
    variants = [name for name in results.variants if name != base
                and any(metric in row.variants.get(name, {}) for row in rows)]
    if not variants:
        return None

    def line(row: Row) -> list[str]:
        return [row.program, *(row_cell(row, name, metric) for name in variants)]

    def mean(name: str) -> str:
        return cell(metric, lambda m: None if m.endswith(("_low", "_high"))
                    else results.mean(target, name, m))

    lines = [[target, *variants], *(line(row) for row in rows if row.is_real)]
    if len(lines) > 2 and not is_raw:
        lines.append(["**mean**", *map(mean, variants)])
    lines += [line(row) for row in rows if not row.is_real]
    return f"### {TITLES[metric]}\n\n{aligned(lines)}"


def render(results: Results) -> str:
    parts = [table(results, HOST.name, metric) for metric in TITLES]
    for target in dict.fromkeys(row.target for row in results.rows if row.target != HOST.name):
        parts += [table(results, target, metric) for metric in ("instructions", "code_bytes")]
    notes = [f"- {row.program} on {row.target} is wrong under {name}: {how}"
             for row in results.rows for name, how in row.wrong.items()]
    notes += [f"- Not measured: {text}" for text in results.not_measured]
    notes += [f"- {name}: {value}" for name, value in results.machine.items()]
    return "\n\n".join(filter(None, [*parts, "\n".join(notes)])) + "\n"
