"""The pages. They are rendered on the server and work without JavaScript."""

from apiflask import APIFlask

from leaderboard.web.pages import (
    account,
    admin,
    analysis,
    announcements,
    benchmark_rules,
    benchmarks,
    boards,
    docs,
    exceptions,
    filters,
    gold,
    lifecycle,
    links,
    mail,
    organiser,
    outbox,
    people,
    provider,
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
    accounts = (sign_in, account, teams, links, admin, provider)
    campaign = (submit, submission_actions, organiser, people, gold, lifecycle, benchmark_rules, analysis)
    notices = (announcements, mail, outbox)
    for module in (*reading, *accounts, *campaign, exceptions, *notices):
        app.register_blueprint(module.routes)
    app.register_blueprint(mail.open_routes)
