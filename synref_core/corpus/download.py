"""Fetching published files, checked against their checksums."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from synref_core.errors import SynrefError
from synref_core.parallel import progress

TIMEOUT_SECONDS = 30
RETRIES = 7
BACKOFF_SECONDS = 1.0  # doubles each time, unless the server says how long to wait


def read_checksums(path: Path) -> dict[str, str]:
    """By file name, from what `sha256sum` prints."""
    return {name: sha256 for sha256, name in map(str.split, path.read_text("ascii").splitlines())}


def fetch_missing(
    folder: Path, files: Mapping[str, tuple[str, str]], corpus: str, by_hand: str
) -> None:
    """Download those that `folder` lacks. `files` gives each name's address and checksum."""
    missing = [name for name in files if not (folder / name).exists()]

    def get(name: str) -> None:
        fetch(
            *files[name], folder / name, f"Files missing from {corpus}: {len(missing)}. {by_hand}"
        )

    if missing:
        get(missing[0])  # with no network, fail once
        with ThreadPoolExecutor(4) as pool:
            list(progress(pool.map(get, missing[1:]), f"Downloading {corpus}", len(missing) - 1))


def fetch(url: str, sha256: str, path: Path, by_hand: str) -> None:
    """Download `url` to `path`. `by_hand` tells a user with no network what to put where."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=_download)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise SynrefError(f"Cannot download {url} to {path} ({cause}). {by_hand}") from error
    except ValueError as error:
        raise SynrefError(f"{url} does not match its checksum. Try again. {by_hand}") from error


def _download(url: str, temporary: str, _: object) -> None:
    """Pooch's own downloader cannot wait for a busy server."""
    import requests
    from urllib3 import Retry

    retry = Retry(
        RETRIES,
        connect=1,  # with no network, waiting does not help
        read=1,
        other=0,
        status_forcelist=[429, *range(500, 600)],
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )
    Path(temporary).unlink()  # it was made private; a new file follows the umask
    with requests.Session() as session, Path(temporary).open("xb") as file:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
        if not response.ok:
            raise OSError(None, f"HTTP {response.status_code} {response.reason}")
        file.writelines(response.iter_content(1 << 16))
