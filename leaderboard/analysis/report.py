"""What an overview paper needs: the final tables, figures, counts, signatures and a citation, in one document."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from leaderboard.accounts.viewer import Viewer
from leaderboard.analysis import figures, paper
from leaderboard.analysis.figures import Results
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.standings import boards, comparison, findings, history, participants, reply_tables, schemas
from leaderboard.standings.boards import Standings
from leaderboard.standings.view import View
from leaderboard.table_output import Cell, OutputTable

Permalink = Callable[[View], str]


def files(site: Site, viewer: Viewer, slug: str, permalink: Permalink) -> dict[str, bytes]:
    """By path. They are all of one revision, and of the private split where there is one, revealed or not."""
    today = site.today(slug)
    viewer.require_organiser(today.id)
    finals = _final_boards(site, viewer, today)
    results = {name: _results(site, viewer, name, board) for name, board in finals.items()}
    first = next(iter(finals.values()))
    with findings.own_process(first.first) as process:
        drawn = process.call(figures.draw, list(results.values()))

    texts, sections = {"tables/participation.tex": paper.table(_participation(site, viewer, today))}, []
    for name, board in finals.items():
        title = (board.view.group or "Overall") if board.aggregate else board.first.task.title
        path = f"tables/{name}.tex"
        texts[path] = paper.table(_without_signatures(results[name].board))
        sections.append(paper.board_section(title, path, permalink(board.view), drawn[name]))
    of_tasks = {board.first.task.slug: results[name].board for name, board in finals.items() if not board.aggregate}
    title, recorded_at = today.rules.title, today.revisions()[-1].recorded_at
    dated = f"Revision {today.revision}, {recorded_at.date().isoformat()}"
    texts["signatures.tex"] = paper.signatures(of_tasks)
    texts["citation.bib"] = paper.citation(today.rules.slug, title, today.revision, recorded_at, permalink(first.view))
    texts["report.tex"] = paper.document(title, dated, _notes(today), sections)
    written = {path: text.encode() for path, text in texts.items()}
    for figure in (figure for some in drawn.values() for figure in some):
        written |= {f"figures/{figure.name}.{suffix}": content for suffix, content in figure.files.items()}
    return written


def _final_boards(site: Site, viewer: Viewer, today: Snapshot) -> dict[str, Standings]:
    """By the name of their files, in which LaTeX takes no dot."""
    rules, now = today.rules, View(revision=today.revision)
    views = {"overall": now} if len(rules.live_tasks) > 1 else {}
    views |= {f"group-{number}": now.but(group=group) for number, group in enumerate(rules.groups, 1)}
    views |= {f"task-{task.slug.replace('.', '+')}": now.but(task=task.slug) for task in rules.live_tasks}
    found = {}
    for name, view in views.items():
        with suppress(Invalid):  # there is no overall board
            split = boards.visible_splits(boards.standings(site, viewer, today, view))[-1]
            found[name] = boards.standings(site, viewer, today, view.but(split=split))
    return found


def _results(site: Site, viewer: Viewer, name: str, board: Standings) -> Results:
    public = boards.standings(site, viewer, board.first.today, board.view.but(split="public"))
    on_public = public.scored([row.entries for row in board.rows()]) if board.split == "private" else []
    return Results(
        name,
        schemas.board(board, schemas.Listing()).model_dump(mode="json"),
        comparison.pairwise(board, figures.MOST_PAIRED).model_dump(mode="json"),
        history.history(public, every=True).model_dump(mode="json"),
        [public.shown(row.value) for row in on_public],
    )


def _without_signatures(board: figures.Json) -> OutputTable:
    """They have a file of their own, and would fill the caption."""
    return reply_tables.board({**board, "columns": [column | {"signature": None} for column in board["columns"]]})


def _notes(today: Snapshot) -> list[str]:
    notes = []
    tasks = today.rules.live_tasks
    hiding = [task for task in tasks if task.blind or today.gold(task.slug).private_items or today.rules.anonymous]
    if hidden := [task.slug for task in hiding if not today.revealed(task.slug)]:
        notes.append(f"Not yet revealed: {', '.join(hidden)}. Do not pass this report on before the reveal.")
    if any(today.lacking(each, today.gold(task.slug), task) for task in tasks for each in today.entries(task)):
        notes.append("Some submissions are still being scored, so these boards are not final.")
    return notes


def _counts(entries: Sequence[Entry]) -> list[Cell]:
    counting = [entry for entry in entries if entry.standing and not entry.late]
    return [
        len({entry.fact.team_id for entry in counting}),
        len({(entry.fact.team_id, entry.system) for entry in counting}),
        len(counting),
        sum(entry.standing and entry.late for entry in entries),
        sum(not entry.standing for entry in entries),
    ]


def _participation(site: Site, viewer: Viewer, today: Snapshot) -> OutputTable:
    rules, every = today.rules, list[Entry]()
    rows: list[list[Cell]] = []
    for task in rules.live_tasks:
        entries = [entry for entry in today.entries(task) if not entry.fact.baseline]
        every += entries
        rows.append([task.title, *_counts(entries)])
        for track in rules.tracks:
            rows.append([f"{task.title}, {track} track", *_counts([each for each in entries if each.track == track])])
    if len(rules.live_tasks) > 1:
        rows.append(["All tasks", *_counts(every)])
    registered = {each.team for each in participants.participants(site, viewer, rules.slug, View())}
    caption = (
        f"Registered teams: {len(registered):,}. Teams, systems and submissions are those that count, without "
        "baselines. Removed submissions were withdrawn or disqualified, or failed."
    )
    return OutputTable(["task", "teams", "systems", "submissions", "late", "removed"], rows, caption)
