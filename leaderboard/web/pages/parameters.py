"""Read a page's query string."""

from typing import Any, TypeVar

from flask import request
from pydantic import BaseModel, ValidationError

from leaderboard.errors import Invalid

Model = TypeVar("Model", bound=BaseModel)


def parsed(model: type[Model], defaults: dict[str, Any] | None = None, **fixed: Any) -> Model:
    given: dict[str, Any] = {name: value for name, value in request.args.items() if value}
    given |= {"where": request.args.getlist("where")} if "where" in request.args else {}
    try:
        return model.model_validate((defaults or {}) | given | {name: value for name, value in fixed.items() if value})
    except ValidationError as error:
        raise Invalid("\n".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
