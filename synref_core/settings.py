"""A study's parameters, read from YAML and checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from synref_core.defaults import Warp
from synref_core.errors import SynrefError
from synref_core.paths import PARAMS


class Section(BaseModel):
    """Unknown names are errors, and values never change once read."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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


def _beside_the_study(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser()).absolute()


def _two_ends(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] == scale[1]:
        raise ValueError("the ends of a scale must differ")
    return scale


Location = Annotated[Path, AfterValidator(_beside_the_study)]
Scale = Annotated[tuple[float, float], AfterValidator(_two_ends)]  # the lowest and highest rating
Seconds = Annotated[float, Field(ge=0, le=30)]


class Lags(Section):
    arousal: Seconds
    valence: Seconds


class Simulated(Section):
    name: Literal["simulated"]
    speakers: int = Field(12, ge=2, le=200)
    utterances_per_speaker: int = Field(50, ge=1, le=1000)


class CremaD(Section):
    name: Literal["crema-d"]
    actors: int = Field(30, ge=1, le=91)


class Nemo(Section):
    name: Literal["nemo"]


class LibriSpeech(Section):
    name: Literal["librispeech"]
    per_speaker: Annotated[int, Field(ge=1)] | Literal["all"] = 8  # of those that last 2 to 7 s


class Traces(Section):
    path: Location  # a file, or a folder of them
    scale: Scale = (-1, 1)
    time_unit: Literal["s", "ms"] = "s"
    lag: Seconds | Lags = 2.0


class Manifest(Section):
    name: Literal["manifest"]
    path: Location
    audio_folder: Location | None = None  # where `file` starts from, if not the manifest's folder
    emotion: str | None = None  # the column of categories, if not `emotion`
    scale: Scale | None = None  # of the columns `arousal` and `valence`
    language: str | None = None  # such as pl, where no column `language` gives it
    tier: str | None = None  # of the TextGrids, if not `words`
    traces: Traces | None = None
    recogniser: str | None = None  # a Whisper model, for the rows that have no transcript


class Licensed(Section):
    """A corpus that users bring themselves."""

    folder: Location | None = None  # DATA/<name>, if not given


class Semaine(Licensed):
    name: Literal["semaine"]
    speakers: Location | None = None  # `session,speaker`; speakers.csv in the folder, if not given
    scale: Scale = (-1, 1)
    lag: Seconds | Lags = 2.0


class Wsj(Licensed):
    name: Literal["wsj"]


class Susas(Licensed):
    name: Literal["susas"]
    part: Literal["simulated", "actual"] = "simulated"
    styles: tuple[str, ...] | None = None  # folder names; LM09's, if not given


class Iemocap(Licensed):
    name: Literal["iemocap"]
    scale: Scale = (1, 5)
    emotions: dict[str, str] | None = None  # the class codes to keep, and what to call each


Source = Annotated[
    Simulated | CremaD | Nemo | LibriSpeech | Manifest | Semaine | Wsj | Susas | Iemocap,
    Field(discriminator="name"),
]


class References(Section):
    voices: str | tuple[str, ...] = "portable"  # a family in voices.yaml, or a list of voices
    warp: Warp = "waveform"


class Whitening(Section):
    alpha: float = Field(0.9, ge=0, lt=1)
    window_frames: int = Field(10, ge=1, le=50)
    global_windows: int = Field(10_000, ge=100)


class Selection(Section):
    criterion: Literal["information_gain", "gain_ratio"] = "information_gain"
    shortlist: int = Field(1000, ge=1)
    features: int = Field(150, ge=1)


class Protocol(Section):
    development_speakers: int | tuple[str, ...] | None = None  # a third, if not given
    svm_c: float = Field(1.0, gt=0)
    min_class_size: int = Field(50, ge=2)
    sentence_folds: int = Field(3, ge=2)
    draws: int = Field(10, ge=1, le=1000)  # of the development speakers, for the primary claims


class Regions(Section):
    """Borders of the nine regions, as (low below, high above) on a scale from -1 to 1."""

    arousal: tuple[float, float] = (-0.3, 0.3)
    valence: tuple[float, float] = (-0.3, 0.3)
    shifts: tuple[float, ...] = (-0.05, 0.05)  # widenings of region 5 that the study also tries

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, (low, high) in {"arousal": self.arousal, "valence": self.valence}.items():
            if not -1 <= low <= high <= 1:
                raise ValueError(f"{name} needs -1 <= low <= high <= 1")
        return self


class Ratios(Section):
    bins: int = Field(10, ge=2, le=100)
    sentences: int = Field(160, ge=4)  # of each corpus, whose references are summarised
    method_sentences: int = Field(160, ge=4)  # the most, where TTS methods are compared
    neutral_corpus: Source | None = None  # a larger one than the study's `neutral`


class Perception(Section):
    listening_test: Location | None = None  # a folder from `synref listen`, with its traces
    listeners: int = Field(default=10, ge=2, le=99)
    sessions: int = Field(default=8, ge=2, le=100)
    natural_sessions: int = Field(default=2, ge=1)  # each listener's; calibration may need more
    session_seconds: float = Field(default=180, ge=5, le=900)
    pause_seconds: float = Field(default=1.5, ge=0.1, le=10)  # between turns
    max_lag: float = Field(default=6, ge=0.5, le=15)  # seconds
    default_lag: float = Field(default=2, ge=0)  # seconds, where no rater's traces show a lag
    model_turns: int = Field(default=328, ge=10)  # that the model listener rates

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.natural_sessions > self.sessions:
            raise ValueError("natural_sessions cannot exceed sessions")
        if self.default_lag > self.max_lag:
            raise ValueError("default_lag cannot exceed max_lag")
        return self


Candidates = Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)]
Counts = Annotated[tuple[Annotated[int, Field(ge=1, le=512)], ...], Field(min_length=1)]


class Prosody(Section):
    """Each list holds candidates, of which the development data choose one."""

    energy_ranges: Candidates = (20, 30, 40)  # dB below a clip's loudest voiced frame
    mixtures: Counts = (4, 8, 16, 32, 64)
    relevances: Candidates = (1, 4, 16)
    svm_cs: Candidates = (0.001, 0.01, 0.1, 1, 10)
    ubm_scaling: bool = False  # scale supervectors by the UBM's weights and variances
    max_dependent_speakers: int = Field(default=100, ge=0)  # the cost grows as their square


class Beyond(Section):
    speaker_folds: int = Field(5, ge=2)
    transcript_clips: int = Field(240, ge=1)  # tested again with faulty transcripts
    leans: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field((0, 0.5, 1), min_length=1)
    lean_draws: int = Field(5, ge=1, le=1000)
    # Both need the `neural` extra, and their experiments run only if they are named.
    encoder: str | None = None
    recogniser: str | None = None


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


# What a notebook's first cell calls each parameter, such as `alpha` for `whitening.alpha`.
SHORT_NAMES = {name: name for name in ("seed", "jobs", "cluster", "max_excluded")} | {
    name: f"{section}.{name}"
    for section, field in Study.model_fields.items()
    if isinstance(field.default, Section)
    for name in type(field.default).model_fields
}


def load_study(name_or_path: str | Path, changes: Mapping[str, Any] | None = None) -> Study:
    """Read `params/<name>.yaml`, or the YAML file at a path, and apply `changes` by dotted name.

    Validators find the file's folder, which relative paths start from, in `context["folder"]`.
    """
    path = _find_study(name_or_path)
    values = {"name": path.stem, **read_yaml(path)}
    for name, value in (changes or {}).items():
        *sections, last = name.split(".")
        place = values
        for section in sections:
            if not isinstance(place.get(section), dict):
                place[section] = {}
            place = place[section]
        place[last] = _read_value(name, value) if isinstance(value, str) else value
    try:
        return Study.model_validate(values, context={"folder": path.parent})
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, problem['loc']))}: "
            + ("unknown parameter" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        ]
        source = f"{path}, with {', '.join(changes)} set," if changes else path
        raise SynrefError("\n".join([f"{source} has bad parameters:", *problems])) from None


def read_overrides(text: str) -> dict[str, str]:
    """Split `whitening.alpha=0.5 regions.arousal=[0, 0.3]` into dotted names and their values."""
    stray, *parts = re.split(r"(?:^|\s+)([\w.-]+)\s*=\s*", text.strip())
    if stray:
        raise SynrefError(f"Write each parameter as name=value, not {stray!r}.")
    names = [SHORT_NAMES.get(name, name) for name in parts[::2]]
    for name, value in zip(names, parts[1::2], strict=True):
        if names.count(name) > 1 or not value:
            raise SynrefError(f"Give `{name}` one value.")
    return dict(zip(names, parts[1::2], strict=True))


def _read_value(name: str, text: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError:
        raise SynrefError(f"The value of `{name}` is not valid YAML: {text}") from None


def _find_study(name_or_path: str | Path) -> Path:
    file = f"{name_or_path}.yaml"
    for path in (Path(name_or_path).expanduser(), Path("params", file), PARAMS / file):
        if path.is_file():
            return path.absolute()
    names = sorted(path.stem for path in PARAMS.glob("*.yaml") if path.stem != "voices")
    raise SynrefError(f"No study {name_or_path}: name a YAML file or one of {', '.join(names)}.")
