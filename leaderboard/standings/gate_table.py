"""The gate's reply as a table. Its Markdown is meant for a pull request."""

from leaderboard.reading.refusal import count
from leaderboard.standings.reply_tables import Json, number, shown
from leaderboard.table_output import Cell, Number, OutputTable

_MOST_NAMED = 3


def _name(check: Json) -> str:
    return str(check["task"] or "the overall average")


def _headline(reply: Json) -> str:
    checks, system = reply["checks"], reply["system"]
    against = reply["against"] or "its last run that passed"
    if worse := [_name(check) for check in checks if check["verdict"] == "worse"]:
        where = ", ".join(worse[:_MOST_NAMED])
        if len(worse) > _MOST_NAMED:
            where += f" and {len(worse) - _MOST_NAMED} more"
        return f"Failed: {system} is significantly worse than {against} in {where}."
    if all(check["verdict"] == "first" for check in checks):
        return f"Passed: {system} has no earlier upload, so this run is the baseline."
    if any(check["verdict"] == "accepted" for check in checks):
        return f"Passed: {system} is worse than {against}, and that was accepted."
    beyond = f" by more than {reply['tolerance']:g}" if reply["tolerance"] else ""
    return f"Passed: in no task is {system} significantly worse than {against}{beyond}."


def _row(check: Json) -> list[Cell]:
    scale, change, p_value = check["scale"], check["difference"], check["p_value"]
    has_failed = check["verdict"] == "worse"
    return [
        check["task"] or "overall",
        check["title"] if check["higher_is_better"] else f"{check['title']} (lower is better)",
        number(check["baseline_score"], scale),
        number(check["score"], scale),
        None if change is None else Number(change, shown(change, scale, signed=True), best=has_failed),
        None if p_value is None else Number(p_value, f"{p_value:.3f}" if p_value >= 0.001 else "under 0.001"),
        check["verdict"],
    ]


def table(reply: Json) -> OutputTable:
    """What failed comes first."""
    checks = sorted(reply["checks"], key=lambda check: check["verdict"] != "worse")
    caption = []
    if tests := sum(check["p_value"] is not None for check in checks):
        correction = f", with p corrected for {count(tests, 'test')}" if tests > 1 else ""
        caption.append(f"Paired bootstrap{correction}.")
    if reply["tolerance"]:
        caption.append(f"A drop of up to {reply['tolerance']:g} passes.")
    for reason in dict.fromkeys(reply["untested"].values()):
        tasks = [task for task, why in reply["untested"].items() if why == reason]
        caption.append(f"Not tested, because {reason}: {', '.join(tasks)}.")
    heads = ["task", "metric", "baseline", "now", "change", "p", "verdict"]
    return OutputTable(heads, list(map(_row, checks)), "\n".join(caption), headline=_headline(reply))
