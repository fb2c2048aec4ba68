"""What a service needs of this shell's environment, to run as `byre up` would here."""

import os
import re
from pathlib import Path

from byre_cli.up.private_redis import redis_program
from byre_shared.config.document import read_bytes
from byre_shared.settings import Settings

#: Byre's own, and those of the libraries that reach S3, PostgreSQL, the weights and the internet.
_KEPT = re.compile(
    r"(BYRE|AWS|HF|SSL_CERT)_\w+|PG[A-Z]+|(HTTPS?|ALL|NO)_PROXY|REQUESTS_CA_BUNDLE"
    r"|FORWARDED_ALLOW_IPS|XDG_CACHE_HOME|PYTHONPATH|TZ",
    re.IGNORECASE | re.ASCII,
)
_NAMED_IN_CONFIG = re.compile(rb"\$\{([A-Za-z_]\w*)\}")


def variables_for(settings: Settings) -> dict[str, str]:
    """Paths are absolute, since the service runs in another folder."""
    config = read_bytes(settings.config_path) if settings.config_path.exists() else b""
    named = {name.decode() for name in _NAMED_IN_CONFIG.findall(config)}
    variables = {n: text for n, text in os.environ.items() if _KEPT.fullmatch(n) or n in named}
    for name in {"data_dir", *settings.model_fields_set}:
        value = getattr(settings, name)
        if isinstance(value, Path) or (name == "store_url" and "://" not in value):
            variables[f"BYRE_{name.upper()}"] = str(Path(value).absolute())
        elif name in ("host", "port", "motion_only"):
            variables[f"BYRE_{name.upper()}"] = str(value)
    if not {"media_redis_url", "events_redis_url"} <= settings.model_fields_set:
        folder = Path(redis_program()).absolute().parent
        variables["PATH"] = f"{folder}:/usr/local/bin:/usr/bin:/bin"
    return variables | {"BYRE_AUTOSTARTED": "true"}
