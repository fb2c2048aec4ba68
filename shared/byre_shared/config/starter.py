"""The config that a new data folder starts with."""

from ruamel.yaml import YAML

from byre_shared.config.live import last_good_path
from byre_shared.config.sources import local_barn
from byre_shared.files import is_blank, make_folder, replacing
from byre_shared.settings import Settings


def start_own_config(settings: Settings) -> None:
    """Writes one barn with no cameras, unless the folder has a config."""
    path, barn = settings.config_path, local_barn()
    if not path.exists() or (is_blank(path) and is_blank(last_good_path(settings))):
        make_folder(path.parent)
        with replacing(path, private=True) as draft:
            YAML().dump(
                {"barns": [{"id": barn.id, "timezone": barn.timezone, "cameras": []}]}, draft
            )
