"""A camera often names an address that it has had, or has behind a router.

So only the port and the path of what it names are taken. That also keeps its login from going to
any host but the one that the user chose.
"""

import httpx


def on_host(address: str, host: str) -> httpx.URL | None:
    """None unless `address` is a whole URL. Any login in it is left out."""
    try:
        url = httpx.URL(address)
        whole = url.is_absolute_url and (url.port or 0) < 2**16
        return url.copy_with(host=host, userinfo=b"") if whole else None
    except httpx.InvalidURL, UnicodeError:
        return None


def service_on_host(address: str, host: str) -> httpx.URL | None:
    url = on_host(address, host)
    return url if url and url.scheme in ("http", "https") else None
