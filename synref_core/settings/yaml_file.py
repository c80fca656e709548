"""YAML read as people mean it: `007` is not 7, `no` is not False, and no key comes twice."""

from pathlib import Path
from typing import Any

import yaml

from synref_core.errors import SynrefError


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, for pydantic to convert to the type that it is meant to have."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.MarkedYAMLError(
                    None, None, f"`{key.value}` is given twice", key.start_mark
                )
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _TextLoader)
    except yaml.YAMLError as error:
        raise SynrefError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise SynrefError(f"{path} must hold `name: value` lines.")
    return values
