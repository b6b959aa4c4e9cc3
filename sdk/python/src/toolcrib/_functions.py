import asyncio
import inspect
import logging
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from . import _json

logger = logging.getLogger("toolcrib")

F = TypeVar("F", bound=Callable[..., Any])
Job = dict[str, Any]
Answer = dict[str, Any]


class Declined(Exception):
    """Raise this in a function that has changed nothing. The model gets the message."""


@dataclass(frozen=True)
class Context:
    """A parameter of this type is filled by Toolcrib, never by the model."""

    call_id: str
    """Suits as an idempotency key."""
    user_id: str | None = None
    claims: Mapping[str, Any] = field(default_factory=dict)
    user_pool: str | None = None
    conversation: str | None = None


class _Schema(GenerateJsonSchema):
    """Says no more than a model needs, so that an upgrade of pydantic seldom changes a tool."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        bounds = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
        return {"type": "number", **{keyword: schema[name] for name, keyword in bounds.items() if name in schema}}


class _Function:
    def __init__(self, code: Callable[..., Any], name: str, description: str, destructive: bool) -> None:
        self.code = code
        self.is_async = inspect.iscoroutinefunction(code)
        self.contexts: list[str] = []
        hints = typing.get_type_hints(code, include_extras=True)
        fields: dict[str, Any] = {}
        for parameter in inspect.signature(code).parameters.values():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{name}: {parameter} cannot be passed by its name")
            if parameter.name not in hints:
                raise TypeError(f"{name}: {parameter.name} needs a type hint")
            if hints[parameter.name] is Context:
                self.contexts.append(parameter.name)
                continue
            # Under an alias, a parameter may be named like an attribute of BaseModel, such as json or copy.
            hint: Any = typing.Annotated[hints[parameter.name], Field(alias=parameter.name)]
            fields[f"p_{parameter.name}"] = (hint, ... if parameter.default is parameter.empty else parameter.default)
        self.model = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
        schema = self.model.model_json_schema(schema_generator=_Schema)
        del schema["title"]
        self.declaration = {
            "name": name,
            "description": description,
            "input_schema": schema,
            "destructive": destructive,
        }

    def start(self, job: Job) -> Any:
        try:
            arguments = {name.removeprefix("p_"): value for name, value in self.model.model_validate(job["arguments"])}
        except ValidationError as error:
            raise Declined("; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())) from error
        user = job.get("user", {})
        context = Context(
            job["id"], user.get("id"), user.get("claims", {}), user.get("user_pool"), job.get("conversation")
        )
        return self.code(**arguments, **dict.fromkeys(self.contexts, context))


def _result(value: object) -> Answer:
    return {"result": _json.loads(_json.dumps(value))}


def _failure(job: Job, error: Exception) -> Answer:
    if isinstance(error, Declined):
        return {"error": str(error)[:4000] or "no reason was given", "declined": True}
    # An exception's text may hold a query or a password, so it stays here.
    logger.error("%s failed in %s", job["tool"], job["id"], exc_info=error)
    return {"error": f"{type(error).__name__}; the cause is in the worker's log"}


class Functions:
    """The functions of one worker. Give them to a session, to `serve`, or to both."""

    def __init__(self, worker: str) -> None:
        self.worker = worker
        self._functions: dict[str, _Function] = {}

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(self, /, *, name: str = ..., description: str = ..., destructive: bool = ...) -> Callable[[F], F]: ...

    def tool(
        self, function: F | None = None, /, *, name: str = "", description: str = "", destructive: bool = False
    ) -> F | Callable[[F], F]:
        """Make a function a tool, with its schema from its type hints and its description from its docstring."""

        def add(code: F) -> F:
            tool_name = name or code.__name__
            if tool_name in self._functions:
                raise ValueError(f"the worker {self.worker} already has a function named {tool_name}")
            text = description or inspect.getdoc(code) or ""
            self._functions[tool_name] = _Function(code, tool_name, text, destructive)
            return code

        return add(function) if function else add

    @property
    def names(self) -> list[str]:
        return list(self._functions)

    def _declarations(self) -> list[dict[str, Any]]:
        return [function.declaration for function in self._functions.values()]

    def _find(self, job: Job) -> _Function:
        if job["tool"] not in self._functions:
            raise Declined("this process does not have the function")
        return self._functions[job["tool"]]

    def _run(self, job: Job) -> Answer:
        try:
            value = self._find(job).start(job)
            return _result(asyncio.run(value) if inspect.iscoroutine(value) else value)
        except Exception as error:
            return _failure(job, error)

    async def _run_async(self, job: Job) -> Answer:
        try:
            function = self._find(job)
            value = function.start(job) if function.is_async else await asyncio.to_thread(function.start, job)
            return _result(await value if inspect.isawaitable(value) else value)
        except Exception as error:
            return _failure(job, error)
