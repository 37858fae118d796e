"""What all parts of the schema share."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

T = TypeVar("T")


class Section(BaseModel):
    # Jobs get a configuration that is already checked, so they need not build its validators.
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _default_where_empty(cls, given: Any) -> Any:
        """A key whose lines are all commented out has no value, and so keeps its default."""
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
        return given


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else [value]


def _as_words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else _as_list(value)


def _without_repeats(values: list[T]) -> list[T]:
    return list(dict.fromkeys(values))


Location = Annotated[str, Field(min_length=1)]
"""A path or a URL."""

Locations = Annotated[list[Location], BeforeValidator(_as_list), Field(min_length=1)]
"""One location, or a list of them."""

Words = Annotated[list[T], BeforeValidator(_as_words), AfterValidator(_without_repeats), Field(min_length=1)]
"""A list of names, which may also be written as `a, b`."""

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
"""A name that a user chooses, and that becomes a file name."""
