"""One run's ratios as an SVG, on a logarithmic scale, with each target marked."""

import json
import math
from html import escape
from pathlib import Path

LEFT, WIDTH, ROW = 400, 330, 24


def draw(file: Path) -> str:
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    top = math.log(2 * max([10, *(max(value, target) for _, value, target in rows)]))
    height = ROW * len(rows) + 44

    def x(value: float) -> float:
        return round(LEFT + WIDTH * math.log(2 * max(value, 0.5)) / top, 1)

    parts = [f'<path d="M{x(1)} 30V{height - 8}" stroke="#8794a1"/>']
    for at, (name, value, target) in enumerate(rows):
        y, colour = 36 + ROW * at, "#0072b2" if value >= target else "#d55e00"
        parts += [
            f'<text x="{LEFT - 4}" y="{y + 11}" text-anchor="end">{escape(name)}</text>',
            f'<path d="M{x(1)} {y + 7}H{x(value)}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{x(target)} {y - 2}v18" stroke="#1b2733" stroke-width="2"/>',
            f'<text x="{x(max(value, target)) + 6}" y="{y + 11}">{value:.1f}x</text>',
        ]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="790" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#1b2733">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="395" y="18" text-anchor="middle" font-weight="bold">'
        "Times as fast as the peer (log scale). A black mark is the target.</text>",
        *parts,
        "</svg>\n",
    ])  # fmt: skip
