"""A policy and its results, as they are printed."""

from loanmark.cli.terminal import figure, percent, say, table
from loanmark.scoring import findings
from loanmark.scoring.backtest import CutoffResults
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy_results import RowResults
from loanmark.scoring.rule_results import RuleResults


def strategy(manifest: Manifest) -> None:
    rows = []
    for row in manifest.strategy:
        cells = [figure(row["cutoff"]), *_cutoff_cells(row).values()]
        if row["held_out"]:
            cells += [
                percent(row["held_out"]["approved"]),
                percent(row["held_out"]["default_rate"]),
            ]
        rows.append(cells)
    header = ["cut-off", *_cutoff_cells(manifest.strategy[0])]
    if manifest.strategy[0]["held_out"]:
        header += ["held out: approved", "their default rate"]
    title = f"Approving below each cut-off ({manifest.default_model}, out-of-fold predictions)"
    table(title, header, rows)


def _cutoff_cells(results: CutoffResults) -> dict[str, str]:
    """The results by heading."""
    cells = {
        "approved": percent(results["approved"]),
        "their default rate": percent(results["default_rate"]),
        "defaults caught": percent(results["defaults_caught"]),
    }
    if "amount_approved" in results:
        cells["money lent"] = percent(results["amount_approved"])
        cells["of it in default"] = percent(results["amount_default_rate"])
    return cells | {"profit per applicant": figure(results["profit"], ",.2f")}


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
    cells = [column.values() for column in columns.values()]
    table(title, ["", *columns], zip(columns["out of fold"], *cells))
    _rules(manifest.rule_results)
    for note in manifest.policy_notes:
        say(f"Note: {note}")


def _result_cells(results: RowResults) -> dict[str, str]:
    cells = {
        "loans": f"{results['rows']:,}",
        "defaults": f"{results['defaults']:,}",
        "expected defaults": f"{results['expected_defaults']:,}",
    }
    shares = results["decisions"]
    if shares:
        cells |= {"declined": percent(shares["declined"]), "referred": percent(shares["referred"])}
        cells |= _cutoff_cells(shares)
    return cells


def _rules(rules: list[RuleResults]) -> None:
    if rules:
        say("\nRules, on the past loans")
    for rule in rules:
        found = "could not be tested"
        if rule["rows"]:
            found = f"would have caught {rule['caught']:,} of {rule['rows']:,}"
        if rule["caught"]:
            found += f", of which {rule['defaults']:,} defaulted"
        if rule["unchecked"]:
            found += f". It could not check {rule['unchecked']:,} with a blank"
        say(f"  {rule['decision'].capitalize()} if {rule['condition']}: {found}.")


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
