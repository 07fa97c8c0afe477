"""Send HTTP requests, and retry them until the response is complete and valid."""

import hashlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

import requests
import tenacity
import urllib3
from tqdm.auto import tqdm

from sktime_flare import __version__

TIMEOUT = 120
MAX_ATTEMPTS = 5
INITIAL_BACKOFF_SECONDS = 0.5  # doubles after each failure
_HEADERS = {"User-Agent": f"sktime-flare/{__version__}"}  # Dataverse rejects the default agent
_MAX_RESPONSE_BYTES = 2**28
_READ_BUFFER_BYTES = 2**20
_TIMEOUT_ERRORS = (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError)
_REQUEST_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError)
_PARSE_ERRORS = (ValueError, LookupError, TypeError)  # raised by parsers for an HTML error page
_RETRYABLE_CLIENT_STATUSES = (requests.codes.request_timeout, requests.codes.too_many_requests)


def resolve_url(default_url: str, mirror_url: str | None) -> str:
    """Return ``default_url``, or its path under ``mirror_url`` unless that is None."""
    if mirror_url is None:
        return default_url
    return mirror_url.rstrip("/") + urlsplit(default_url).path


def fetch_url[T](
    url: str,
    parse: Callable[[bytes], T],
    query: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT,
    *,
    has_end_marker: bool = True,
    max_attempts: int = MAX_ATTEMPTS,
    session: requests.Session | None = None,
) -> T:
    """Return the parsed response, which must be complete within ``timeout`` seconds.

    The request is also retried if ``parse`` fails. Status 404 raises ``FileNotFoundError``.
    Pass ``has_end_marker=False`` for a format whose truncation ``parse`` cannot detect. If such a
    response does not declare its length either, a second response must be identical.
    """
    send_get_request = requests.get if session is None else session.get

    def read_response() -> tuple[bytes, bool]:
        """Return the body, and whether the HTTP framing proves that it is complete."""
        deadline = time.monotonic() + timeout
        body = bytearray()
        with send_get_request(
            url, params=query, headers=_HEADERS, timeout=timeout, stream=True
        ) as response:
            response.raise_for_status()
            while block := response.raw.read1(_READ_BUFFER_BYTES, decode_content=True):
                body += block
                # The `timeout` of requests applies to each socket read, not to the total time.
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _MAX_RESPONSE_BYTES:
                    raise OSError(
                        f"The response from {url} exceeds the maximum size of "
                        f"{_MAX_RESPONSE_BYTES >> 20} MiB."
                    )
        return bytes(body), "Content-Length" in response.headers or response.raw.chunked

    def send_request() -> T:
        body, is_framed = read_response()
        if not (has_end_marker or is_framed) and read_response()[0] != body:
            raise ValueError("two responses without a Content-Length differ, so one is truncated")
        return parse(body)

    return _retry_request(send_request, url, timeout, max_attempts)


def download_file(url: str, path: Path, file_size: int, checksum: str, show_progress: bool) -> None:
    """Download a large file unless a valid copy exists, resuming any partial download.

    The partial file is renamed to ``path`` once it matches ``checksum``, such as ``"md5:0f3a..."``.
    """
    partial_path = path.with_name(f".{path.name}.partial")

    def download_and_verify_file() -> None:
        while (previous_size := partial_path.stat().st_size) < file_size:
            try:
                _resume_download(url, partial_path, file_size, path.name, show_progress)
            except _REQUEST_ERRORS:
                # A request that appended bytes does not count towards MAX_ATTEMPTS.
                if partial_path.stat().st_size == previous_size:
                    raise
            if partial_path.stat().st_size == previous_size:
                raise ValueError(
                    f"the response is truncated at {previous_size:,} of {file_size:,} bytes"
                )
        if not matches_checksum(partial_path, checksum):
            partial_path.write_bytes(b"")
            raise ValueError(f"{path.name} does not match the checksum {checksum}")

    if matches_checksum(path, checksum):
        return
    partial_path.touch()
    try:
        _retry_request(download_and_verify_file, url, TIMEOUT)
    except OSError:
        if not partial_path.stat().st_size:
            partial_path.unlink()
        raise
    partial_path.replace(path)


def matches_checksum(path: Path, checksum: str) -> bool:
    """Return whether ``path`` exists and matches ``checksum``."""
    if not path.exists():
        return False
    algorithm, expected_digest = checksum.split(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected_digest.lower()


def _resume_download(
    url: str, partial_path: Path, file_size: int, description: str, show_progress: bool
) -> None:
    """Request the bytes that ``partial_path`` lacks, and append them to it."""
    offset = partial_path.stat().st_size
    headers = _HEADERS | {"Accept-Encoding": "identity"}  # a range must count uncompressed bytes
    if offset:
        headers["Range"] = f"bytes={offset}-"
    with requests.get(url, headers=headers, timeout=TIMEOUT, stream=True) as response:
        response.raise_for_status()
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise ValueError("expected a file, got an HTML page")
        n_bytes_to_skip = 0
        if response.status_code != requests.codes.partial_content:
            content_length = int(response.headers.get("Content-Length", file_size))
            if content_length != file_size:
                raise ValueError(f"expected a file of {file_size:,} bytes, got {content_length:,}")
            n_bytes_to_skip = offset  # a server that ignores Range sends the entire file
        progress_bar = tqdm(
            desc=description,
            total=file_size,
            initial=offset,
            unit="B",
            unit_scale=True,
            disable=not show_progress,
        )
        with progress_bar, partial_path.open("ab") as file:
            while block := response.raw.read1(_READ_BUFFER_BYTES):
                progress_bar.update(file.write(block[n_bytes_to_skip:]))
                n_bytes_to_skip = max(0, n_bytes_to_skip - len(block))


def _retry_request[T](
    send_request: Callable[[], T], url: str, timeout: float, max_attempts: int = MAX_ATTEMPTS
) -> T:
    """Call ``send_request`` with retries, and convert its last error to an ``OSError``."""
    retry_policy = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_retryable_error),
        stop=tenacity.stop_after_attempt(max_attempts),
        wait=_compute_retry_delay,
        reraise=True,
    )
    try:
        return retry_policy(send_request)
    except _TIMEOUT_ERRORS as error:
        raise TimeoutError(f"{url} did not respond within {timeout:g} s.") from error
    except (*_REQUEST_ERRORS, *_PARSE_ERRORS) as error:
        is_not_found = _get_status_code(error) == requests.codes.not_found
        error_type = FileNotFoundError if is_not_found else OSError
        reason = str(error)[:300].rstrip(".")
        raise error_type(f"The request to {url} failed: {reason}.") from error


def _compute_retry_delay(state: tenacity.RetryCallState) -> float:
    """Return the exponential backoff in seconds, or the server's Retry-After if that is longer."""
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    retry_after = "" if response is None else response.headers.get("Retry-After", "")
    backoff = tenacity.wait_exponential(INITIAL_BACKOFF_SECONDS)(state)
    return max(backoff, min(int(retry_after), TIMEOUT)) if retry_after.isdecimal() else backoff


def _is_retryable_error(error: BaseException) -> bool:
    status_code = _get_status_code(error)
    is_permanent = 400 <= status_code < 500 and status_code not in _RETRYABLE_CLIENT_STATUSES
    return isinstance(error, (*_REQUEST_ERRORS, *_PARSE_ERRORS)) and not is_permanent


def _get_status_code(error: BaseException) -> int:
    """Return the HTTP status code of ``error``, or 0 if it has no response."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return 0
