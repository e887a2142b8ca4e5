"""A browser's sign-in. The cookie holds a random token, which any worker can look up in the store."""

import hmac

from fastapi import Request, Response

from whyrec.service.keys import Keys
from whyrec.service.problems import RefusalError

COOKIE, TOKEN_HEADER = "whyrec_session", "Whyrec-CSRF"
SECONDS = 12 * 3600


def token_of(request: Request) -> str:
    """What our own pages send with the cookie. Another site can neither read it nor work it out."""
    return hmac.digest(request.cookies.get(COOKIE, "").encode(errors="replace"), b"csrf", "sha256").hex()


def check_token(request: Request) -> None:
    sent = request.headers.get(TOKEN_HEADER, "").encode(errors="replace")
    if request.method != "GET" and not hmac.compare_digest(sent, token_of(request).encode()):
        raise RefusalError(403, "This request did not come from a page of your session. Reload the page.")


def switch(request: Request, keys: Keys, key: str | None) -> Response:
    """End the browser's session, and start one for the key with this id. Lax, so that a shared link opens signed in."""
    if old := request.cookies.get(COOKIE):
        keys.close_session(old)
    token, response = keys.open_session(key, SECONDS) if key else "", Response(status_code=204)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    path, seconds = request.scope.get("root_path") or "/", SECONDS if token else 0
    response.set_cookie(COOKIE, token, seconds, path=path, secure=secure, httponly=True, samesite="lax")
    return response
