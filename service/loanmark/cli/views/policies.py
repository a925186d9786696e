"""A policy and its results, as they are printed."""

from loanmark.cli.terminal import figure, percent, say, table
from loanmark.scoring import findings
from loanmark.scoring.backtest import CutoffResults
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy_results import RowResults

CUTOFF_HEADINGS = ("approved", "their default rate", "defaults caught", "profit per applicant")


def strategy(manifest: Manifest) -> None:
    rows = []
    for row in manifest.strategy:
        cells = [figure(row["cutoff"]), *_cutoff_cells(row)]
        if row["held_out"]:
            cells += [
                percent(row["held_out"]["approved"]),
                percent(row["held_out"]["default_rate"]),
            ]
        rows.append(cells)
    header = ["cut-off", *CUTOFF_HEADINGS]
    if manifest.strategy[0]["held_out"]:
        header += ["held out: approved", "their default rate"]
    title = f"Approving below each cut-off ({manifest.default_model}, out-of-fold predictions)"
    table(title, header, rows)


def _cutoff_cells(results: CutoffResults) -> list[str]:
    shares = results["approved"], results["default_rate"], results["defaults_caught"]
    return [*map(percent, shares), figure(results["profit"], ",.2f")]


def policy(manifest: Manifest) -> None:
    """The cut-offs, and their results out of fold beside those on the held-out rows."""
    if manifest.policy is None:
        return
    low, high = manifest.policy.approve_below, manifest.policy.decline_from
    between = ", refer between" if low < high else ""
    title = f"Policy: approve below {low:.4f}, decline from {high:.4f}{between}."
    results = manifest.policy_results
    if results is None:
        say(f"\n{title}")
        return
    columns = {"out of fold": _result_cells(results["out_of_fold"])}
    if results["held_out"]:
        columns["held out"] = _result_cells(results["held_out"])
    headings = ["loans", "defaults", "expected defaults", "declined", "referred", *CUTOFF_HEADINGS]
    table(title, ["", *columns], zip(headings, *columns.values()))


def _result_cells(results: RowResults) -> list[str]:
    counts = results["rows"], results["defaults"], results["expected_defaults"]
    cells, shares = [f"{count:,}" for count in counts], results["decisions"]
    if shares:
        cells += [percent(shares["declined"]), percent(shares["referred"]), *_cutoff_cells(shares)]
    return cells


def cautions(manifest: Manifest) -> None:
    for caution in findings.cautions(manifest):
        say(f"\nCaution: {caution}")


def groups(manifest: Manifest) -> None:
    """Outcomes for each protected group, if there are any."""
    rows = []
    for group in manifest.groups:
        counts = f"{group['rows']:,}", f"{group['defaults']:,}"
        rates = group["approval_rate"], group["false_positive_rate"], group["false_negative_rate"]
        rows.append([group["column"], group["group"], *counts, *map(percent, rates)])
    if rows:
        rule = "under the policy" if manifest.policy else "by the most probable class"
        header = ["column", "group", "rows", "defaults", "approved", "good refused", "bad passed"]
        table(f"Outcomes by group (out-of-fold, {rule})", header, rows)
