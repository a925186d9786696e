"""A bar chart in SVG of one run's ratios, on a logarithmic scale, with each target marked."""

import math
from html import escape

from benchmarks.harness.results import Ratio

# Sizes in pixels.
CHART_WIDTH = 790
AXIS_LEFT = 400
AXIS_WIDTH = 330
FIRST_ROW_TOP = 36
ROW_HEIGHT = 24
BOTTOM_MARGIN = 8

AXIS_MINIMUM = 0.2
MET_COLOUR = "#0072b2"
MISSED_COLOUR = "#d55e00"
TITLE = "Times as fast as the peer (log scale). A black mark is the target."


def draw_chart(ratios: list[Ratio]) -> str:
    """The text of an SVG file with one bar for each ratio."""
    axis_maximum = 10.0
    for ratio in ratios:
        axis_maximum = max(axis_maximum, ratio.value, ratio.target)
    height = FIRST_ROW_TOP + ROW_HEIGHT * len(ratios) + BOTTOM_MARGIN
    parity_x = _x_position(1, axis_maximum)

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{CHART_WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#1b2733">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{CHART_WIDTH // 2}" y="18" text-anchor="middle" '
        f'font-weight="bold">{TITLE}</text>',
        f'<path d="M{parity_x} 30V{height - BOTTOM_MARGIN}" stroke="#8794a1"/>',
    ]
    for index, ratio in enumerate(ratios):
        lines += _draw_row(ratio, FIRST_ROW_TOP + ROW_HEIGHT * index, axis_maximum)
    lines.append("</svg>\n")
    return "\n".join(lines)


def _draw_row(ratio: Ratio, top: int, axis_maximum: float) -> list[str]:
    """A ratio's name, its bar from 1x, the mark at its target, and its value."""
    parity_x = _x_position(1, axis_maximum)
    value_x = _x_position(ratio.value, axis_maximum)
    target_x = _x_position(ratio.target, axis_maximum)
    colour = MET_COLOUR if ratio.value >= ratio.target else MISSED_COLOUR
    return [
        f'<text x="{AXIS_LEFT - 4}" y="{top + 11}" text-anchor="end">{escape(ratio.name)}</text>',
        f'<path d="M{parity_x} {top + 7}H{value_x}" stroke="{colour}" stroke-width="14"/>',
        f'<path d="M{target_x} {top - 2}v18" stroke="#1b2733" stroke-width="2"/>',
        f'<text x="{max(value_x, target_x) + 6}" y="{top + 11}">{ratio.value:.1f}x</text>',
    ]


def _x_position(value: float, axis_maximum: float) -> float:
    log_distance = math.log(max(value, AXIS_MINIMUM) / AXIS_MINIMUM)
    log_range = math.log(axis_maximum / AXIS_MINIMUM)
    return round(AXIS_LEFT + AXIS_WIDTH * log_distance / log_range, 1)
