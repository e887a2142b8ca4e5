"""What can be said about a remote source. A model file's copy passes the same checks as a config's."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from whyrec.options import Options
from whyrec.query import Weight

DEFAULT_WEIGHT = 1.0
DEFAULT_TIMEOUT = 1.0
SECRET_PREFIX = "WHYREC_REMOTE_"
_FRAMING_HEADERS = ("host", "connection", "content-length", "content-type", "transfer-encoding")


class RemoteSettings(Options):
    weight: Weight = Field(DEFAULT_WEIGHT, description="What its top item gains.")
    timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=60, description="Seconds for the whole answer.")


class HttpSettings(RemoteSettings):
    """A recommender to ask over HTTP. `fit` never calls it.

    It is sent the `user`, the latest 1,000 items of the `history` with their strengths, the `attributes` and the
    `needs`; never filters, `k` or `as_of`. An item's line is `weight` × its score over the largest in size. Its `text`
    is cut to one line of 300 characters, and unknown items are passed over.

    A late answer, a status other than 200, a wrong shape, or over 4,000,000 bytes or 10,000 items gives a note, and the
    list comes from the other sources. After a slow failure it rests for 30 seconds or 20 timeouts, whichever is longer.
    The logger `whyrec.remotes` has a function's traceback, at `INFO`.

    The line's `facts` hold the score as it was given, as `remote_score`.
    """

    url: str = Field(
        description="Where to post each request. It is saved in the model file, so keep keys out of it. Redirects and "
        "proxy variables are ignored."
    )
    secret_env: str | None = Field(
        None,
        description="The environment variable that holds a secret. Its name starts with `WHYREC_REMOTE_`, and the "
        "same name plus `_URL` must hold `url`, so that no model file can send it elsewhere.",
    )
    secret_header: str = Field("Authorization", description="The header that carries the secret.")

    # No message quotes the value, which may be a secret in the wrong place.

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not re.fullmatch("[!-~]+", url):
            raise ValueError("Give an http:// or https:// address, in ASCII and with no spaces.")
        if "@" in parts.netloc:
            raise ValueError("Credentials in the address would be saved with the model. Use secret_env.")
        return url

    @field_validator("secret_env")
    @classmethod
    def _is_set_aside_for_remotes(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(f"{SECRET_PREFIX}[A-Z0-9_]+", name):
            raise ValueError(
                f"Give the name of an environment variable, in capitals, that starts with {SECRET_PREFIX}."
            )
        return name

    @field_validator("secret_header")
    @classmethod
    def _is_a_free_header(cls, header: str) -> str:
        if not re.fullmatch("[A-Za-z0-9_-]+", header) or header.lower() in _FRAMING_HEADERS:
            raise ValueError("Give the name of a header for secrets, such as Authorization or X-Api-Key.")
        return header
