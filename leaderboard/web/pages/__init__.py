"""The pages. They are rendered on the server and work without JavaScript."""

from apiflask import APIFlask

from leaderboard.web.pages import (
    account,
    admin,
    benchmark_rules,
    benchmarks,
    boards,
    docs,
    filters,
    gold,
    lifecycle,
    links,
    organiser,
    people,
    sharing,
    sign_in,
    sql,
    submission_actions,
    submissions,
    submit,
    teams,
)


def install(app: APIFlask) -> None:
    filters.install(app)
    reading = (benchmarks, boards, submissions, sharing, sql, docs)
    accounts = (sign_in, account, teams, links, admin)
    campaign = (submit, submission_actions, organiser, people, gold, lifecycle, benchmark_rules)
    for module in (*reading, *accounts, *campaign):
        app.register_blueprint(module.routes)
