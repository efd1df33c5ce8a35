"""The API's page: Swagger UI from its installed package, so that nothing comes from another host."""

from importlib.resources import files

from flask import Blueprint, Response, render_template, send_from_directory

routes = Blueprint("docs", __name__)


@routes.get("/docs")
def page() -> str:
    return render_template("docs.html")


@routes.get("/docs/<any('swagger-ui.css', 'swagger-ui-bundle.js'):name>")
def swagger(name: str) -> Response:
    return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
