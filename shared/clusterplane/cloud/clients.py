"""Where Google's APIs are and who we are to them. Both come from the environment."""

import functools
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.auth.credentials import Credentials
    from google.auth.transport.requests import AuthorizedSession

SCOPES = ("https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
TIMEOUT_SECONDS = 30.0


def endpoint(api: str) -> str:
    """The base URL of an API such as `compute`; CLUSTERPLANE_API_GATEWAY serves every API under its name."""
    gateway = os.environ.get("CLUSTERPLANE_API_GATEWAY")
    return f"{gateway.rstrip('/')}/{api}" if gateway else f"https://{api}.googleapis.com"


def credentials() -> "Credentials":
    """The token in GOOGLE_OAUTH_ACCESS_TOKEN, as for Terraform, or else Application Default Credentials."""
    return _credentials(os.environ.get("GOOGLE_OAUTH_ACCESS_TOKEN"))


@functools.cache
def _credentials(token: str | None) -> "Credentials":
    import google.auth
    import google.oauth2.credentials

    if token:
        return google.oauth2.credentials.Credentials(token)
    found, _project = google.auth.default(scopes=SCOPES)
    return found


def access_token() -> str:
    from google.auth.transport.requests import Request

    current = credentials()
    if not current.valid:
        current.refresh(Request())
    return str(current.token)


def session() -> "AuthorizedSession":
    """A `requests` session for the APIs that we call without a client library."""
    from google.auth.transport.requests import AuthorizedSession

    return AuthorizedSession(credentials())


def identity_token(audience: str) -> str:
    """What a function's IAM check asks for: CLUSTERPLANE_ID_TOKEN, or else an ID token of the credentials."""
    import google.oauth2.credentials
    import google.oauth2.id_token
    from google.auth.transport.requests import Request

    if given := os.environ.get("CLUSTERPLANE_ID_TOKEN"):
        return given
    current = credentials()
    if isinstance(current, google.oauth2.credentials.Credentials):
        # A person's ID token arrives with the access token, and Cloud Run accepts its audience.
        token = access_token()
        return str(current.id_token or token)
    return str(google.oauth2.id_token.fetch_id_token(Request(), audience))
