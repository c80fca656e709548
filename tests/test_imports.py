import ast

import pytest

from synref_core.paths import PACKAGE

ORDER = [
    *("errors", "defaults", "paths", "pages", "settings", "fingerprint", "cache", "parallel"),
    *("corpus", "evaluation", "references", "whitening", "supervectors", "perception"),
    *("report", "systems", "simulation", "study", "cli"),
]


@pytest.mark.parametrize("place", range(len(ORDER)), ids=ORDER)
def test_imports_point_one_way(place):
    later = {f"synref_core.{name}" for name in ORDER[place + 1 :]}
    for path in [*PACKAGE.glob(f"{ORDER[place]}.py"), *PACKAGE.glob(f"{ORDER[place]}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                used = {".".join((start + one.name).split(".")[:2]) for one in node.names}
                assert not used & later, path


def test_every_part_has_a_place():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {name.removesuffix(".py") for name in parts} == {*ORDER, "__init__"}
