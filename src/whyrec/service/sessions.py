"""A browser's sign-in. The cookie holds the key, so any worker can check it and revoking the key ends the session."""

import hmac

from fastapi import Request, Response

from whyrec.service.problems import RefusalError

COOKIE, TOKEN_HEADER = "whyrec_key", "Whyrec-CSRF"
_SECONDS = 12 * 3600


def token_of(request: Request) -> str:
    """What our own pages send with the cookie. Another site can neither read it nor work it out."""
    return hmac.digest(request.cookies.get(COOKIE, "").encode(errors="replace"), b"csrf", "sha256").hex()


def check_token(request: Request) -> None:
    sent = request.headers.get(TOKEN_HEADER, "").encode(errors="replace")
    if request.method != "GET" and not hmac.compare_digest(sent, token_of(request).encode()):
        raise RefusalError(403, "This request did not come from a page of your session. Reload the page.")


def remember(request: Request, response: Response, secret: str) -> None:
    """An empty secret signs out. Lax, so that a shared link opens signed in."""
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    path, seconds = request.scope.get("root_path") or "/", _SECONDS if secret else 0
    response.set_cookie(COOKIE, secret, seconds, path=path, secure=secure, httponly=True, samesite="lax")
