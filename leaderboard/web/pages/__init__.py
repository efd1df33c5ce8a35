"""The pages. They are rendered on the server and work without JavaScript."""

from apiflask import APIFlask

from leaderboard.web.pages import (
    account,
    admin,
    benchmarks,
    boards,
    deciding,
    defining,
    docs,
    formatting,
    links,
    organising,
    signing_in,
    sql,
    submissions,
    submitting,
    teams,
)


def install(app: APIFlask) -> None:
    formatting.install(app)
    reading = (benchmarks, boards, submissions, sql, docs)
    accounts = (signing_in, account, teams, links, admin)
    campaign = (submitting, deciding, organising, defining)
    for module in (*reading, *accounts, *campaign):
        app.register_blueprint(module.routes)
