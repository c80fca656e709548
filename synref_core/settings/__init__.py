"""A study's parameters, read from YAML and checked."""

from pathlib import Path

from pydantic import Field, ValidationError

from synref_core.errors import SynrefError
from synref_core.paths import PARAMS
from synref_core.settings.beyond import Beyond
from synref_core.settings.corpus import Source
from synref_core.settings.method import Protocol, Ratios, References, Regions, Selection, Whitening
from synref_core.settings.perception import Perception
from synref_core.settings.prosody import Prosody
from synref_core.settings.section import Section
from synref_core.settings.yaml_file import read_yaml


class Study(Section):
    name: str
    corpus: Source
    neutral: Source | None = None
    seed: int = Field(0, ge=0)
    jobs: int | None = Field(None, ge=1)
    cluster: str | None = None
    max_excluded: float = Field(0.05, ge=0, le=1)
    references: References = References()
    whitening: Whitening = Whitening()
    selection: Selection = Selection()
    protocol: Protocol = Protocol()
    regions: Regions = Regions()
    ratios: Ratios = Ratios()
    perception: Perception = Perception()
    prosody: Prosody = Prosody()
    beyond: Beyond = Beyond()

    @property
    def simulated(self) -> bool:
        return self.corpus.name == "simulated"


def load_study(name_or_path: str | Path) -> Study:
    """Read `params/<name>.yaml`, or the YAML file at a path.

    Validators find the file's folder, which relative paths start from, in `context["folder"]`.
    """
    path = _find_study(name_or_path)
    values = read_yaml(path)
    try:
        return Study.model_validate({"name": path.stem, **values}, context={"folder": path.parent})
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, problem['loc']))}: "
            + ("unknown parameter" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        ]
        raise SynrefError("\n".join([f"{path} has bad parameters:", *problems])) from None


def _find_study(name_or_path: str | Path) -> Path:
    file = f"{name_or_path}.yaml"
    for path in (Path(name_or_path).expanduser(), Path("params", file), PARAMS / file):
        if path.is_file():
            return path.absolute()
    names = sorted(path.stem for path in PARAMS.glob("*.yaml") if path.stem != "voices")
    raise SynrefError(f"No study {name_or_path}: name a YAML file or one of {', '.join(names)}.")
