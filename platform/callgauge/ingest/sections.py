"""What all sections of ``study.toml`` share."""

import difflib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
LOWER_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, keys: Any) -> Any:
        for key in keys if isinstance(keys, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, n=1)
                hint = (
                    f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(cls.model_fields)}."
                )
                raise ValueError(f"there is no key {key} here. {hint}")
        return keys
