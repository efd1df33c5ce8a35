"""The pages. They are rendered on the server and work without JavaScript."""

from apiflask import APIFlask

from leaderboard.web.pages import benchmarks, boards, docs, formatting, sql, submissions


def install(app: APIFlask) -> None:
    formatting.install(app)
    for module in (benchmarks, boards, submissions, sql, docs):
        app.register_blueprint(module.routes)
