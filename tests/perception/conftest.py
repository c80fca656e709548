import pytest
import yaml

from synref_core.cli.parser import build_parser

STUDY = {
    "corpus": {"name": "simulated", "speakers": 2, "utterances_per_speaker": 6},
    "references": {"voices": ["espeak:Male1", "flite:slt"]},
    "jobs": 1,
    "perception": {
        "listening_test": "test",
        "sessions": 2,
        "session_seconds": 7,
        "pause_seconds": 0.3,
        "max_lag": 1,
        "default_lag": 0.5,
    },
}


@pytest.fixture(scope="session")
def study_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("listening") / "small.yaml"
    path.write_text(yaml.safe_dump(STUDY))
    return path


@pytest.fixture(scope="session")
def synref_listen(study_file):
    def run(*arguments):
        parsed = build_parser().parse_args(["listen", str(study_file), *map(str, arguments)])
        return parsed.run(parsed)

    return run


@pytest.fixture(scope="session")
def built(synref_listen, study_file):
    """A small listening test, in the folder that the study names."""
    assert synref_listen("--out", study_file.with_name("test"), "--listeners", 2) == 0
    return study_file.with_name("test")
