"""The base of the pydantic models that a version is made of."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable model. Its validator is built on first use, which keeps start-up short."""

    model_config = ConfigDict(frozen=True, defer_build=True)
