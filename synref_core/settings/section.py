"""What every group of parameters has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown names are errors, and values never change once read."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
