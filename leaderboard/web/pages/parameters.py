"""Read a page's query string."""

from typing import Any, TypeVar

from flask import request
from pydantic import BaseModel, ValidationError

from leaderboard.errors import Invalid

Model = TypeVar("Model", bound=BaseModel)


def given_options(**fixed: Any) -> dict[str, Any]:
    """Those that are not empty. `fixed` ones, such as a part of the path, come before the query string's."""
    given = {**request.args.to_dict(), "where": list(filter(str.strip, request.args.getlist("where")))}
    return {name: value for source in (given, fixed) for name, value in source.items() if value}


def parsed(model: type[Model], defaults: dict[str, Any] | None = None, **fixed: Any) -> Model:
    try:
        return model.model_validate((defaults or {}) | given_options(**fixed))
    except ValidationError as error:
        raise Invalid("\n".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
