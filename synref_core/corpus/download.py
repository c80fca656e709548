"""Fetching a published file, checked against its checksum."""

from pathlib import Path

from synref_core.errors import SynrefError

TIMEOUT_SECONDS = 30
RETRIES = 7
BACKOFF_SECONDS = 1.0  # doubles each time, unless the server says how long to wait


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
