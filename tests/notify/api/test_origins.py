"""Pages on other origins may call the API only if they are listed."""

from contextlib import closing

import pytest

from byre_shared.errors import InputError
from byre_shared.settings import load_settings
from tests.notify.sample_site import SampleSite


def preflight(farm, origin):
    asking = {"Origin": origin, "Access-Control-Request-Method": "PATCH"}
    asking["Access-Control-Request-Headers"] = "authorization, content-type"
    answer = farm.client(None).options("/heats/any", headers=asking)
    return answer.is_success and answer.headers.get("Access-Control-Allow-Origin")


def test_no_origin_is_allowed_by_default(farm):
    assert not preflight(farm, "https://herd.example")


@pytest.mark.parametrize(
    "text",
    [
        "https://Herd.example:443/, http://localhost:5173",
        '["https://herd.example", "http://localhost:5173"]',
    ],
)
def test_listed_origins_are_allowed_as_browsers_spell_them(settings, monkeypatch, text):
    monkeypatch.setenv("BYRE_CORS_ORIGINS", text)
    with closing(SampleSite(load_settings())) as farm:
        for origin in ("https://herd.example", "http://localhost:5173"):
            assert preflight(farm, origin) == origin
        assert not preflight(farm, "http://herd.example")
        refused = farm.client(None).get("/me", headers={"Origin": "https://herd.example"})
        assert refused.status_code == 401
        assert "Byre-Change" in refused.headers["Access-Control-Expose-Headers"]


@pytest.mark.parametrize("text", ["herd.example", "https://herd.example/app", "https://*.example"])
def test_what_is_no_origin_is_refused(monkeypatch, text):
    monkeypatch.setenv("BYRE_CORS_ORIGINS", text)
    with pytest.raises(InputError, match=r"BYRE_CORS_ORIGINS: .*such as https://"):
        load_settings()
