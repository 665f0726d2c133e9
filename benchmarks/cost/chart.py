"""Draws cost against exactness as SVG: a dot a program, a disc for the mean."""
import html
import math
from typing import Optional

from results import Results
from variants import HOST

WIDTH, HEIGHT = 780, 460
LEFT, RIGHT, TOP, BOTTOM = 64, 640, 44, 404
COLOURS = {"omit": "#777777", "stock": "#d55e00", "non-leaf": "#e69f00",
           "reserve": "#56b4e9", "calls": "#009e73", "all": "#0050a0"}


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {more}>{words}</text>'


def render(results: Results) -> Optional[str]:
    """None without both measurements."""
    points = []  # variant, program or None for the mean, exact share, extra instructions
    for name in results.variants:
        pairs = [(row.program, row.value(name, "exact"), row.value(name, "instructions"))
                 for row in results.rows if row.is_real and row.target == HOST.name]
        pairs.append(("", results.mean(HOST.name, name, "exact"),
                      results.mean(HOST.name, name, "instructions")))
        points += [(name, program, 100 * exact, 100 * (cost - 1))
                   for program, exact, cost in pairs if exact is not None and cost is not None]
    if not points:
        return None
    costs = [0, *(cost for *_, cost in points)]
    step = max(1, math.ceil((max(costs) - min(costs)) / 8))
    low, high = math.ceil(min(costs) / step - 1), math.floor(max(costs) / step + 1)

    def x_of(exact: float) -> float:
        return LEFT + 12 + (RIGHT - LEFT - 24) * exact / 100

    def y_of(cost: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (cost / step - low) / (high - low)

    svg = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
           'font-family="sans-serif" font-size="13">',
           f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
           text(LEFT, 26, "Cost against exactness: lower and further right is better", "start",
                'font-weight="bold"'),
           text((LEFT + RIGHT) / 2, HEIGHT - 14, "Samples for which perf has the exact stack"),
           text(-(TOP + BOTTOM) / 2, 18, "Instructions, against omit",
                more='transform="rotate(-90)"')]
    for tick in range(low * step, high * step + 1, step):
        svg += [f'<path d="M{LEFT} {y_of(tick):.0f}H{RIGHT}" '
                f'stroke="{"#e4e4e4" if tick else "#888"}"/>',
                text(LEFT - 6, y_of(tick) + 4, f"{tick:+}%" if tick else "0", "end")]
    svg += [text(x_of(exact), BOTTOM + 20, f"{exact}%") for exact in range(0, 101, 20)]
    for name, program, exact, cost in sorted(points, key=lambda point: not point[1]):
        look = 'r="3.5" opacity="0.55"' if program else 'r="8" stroke="white"'
        svg.append(f'<circle cx="{x_of(exact):.1f}" cy="{y_of(cost):.1f}" {look} '
                   f'fill="{COLOURS[name]}"><title>{name}, {html.escape(program or "mean")}: '
                   f"{cost:+.1f}%, {exact:.1f}% exact</title></circle>")
    for i, name in enumerate(results.variants):
        y = TOP + 12 + 24 * i
        svg += [f'<circle cx="{RIGHT + 26}" cy="{y}" r="8" fill="{COLOURS[name]}"/>',
                text(RIGHT + 42, y + 4, name, "start")]
    y = TOP + 24 + 24 * len(results.variants)
    svg += [text(RIGHT + 16, y, "large: mean", "start"),
            text(RIGHT + 16, y + 18, "small: programs", "start"), "</svg>\n"]
    return "\n".join(svg)
