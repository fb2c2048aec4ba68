"""What Docker Compose would do with docker-compose.yml."""

from pathlib import Path

from tests.ops.machine import Container
from tests.ops.manifests import compose


class Project:
    def __init__(self, machine, **volumes):
        self._machine, self._volumes = machine, volumes
        self._services = compose("demo")
        self.hosts = {name: machine.address(name) for name in self._services}
        #: Text to add to a mounted file, by its name.
        self.additions = {}
        self.running = {}

    def start(self, name):
        """After what it depends on."""
        if name in self.running:
            return self.running[name]
        service = self._services[name]
        for other, wanted in service.get("depends_on", {}).items():
            started = self.start(other)
            if wanted["condition"] == "service_completed_successfully":
                started.finish()
        container = Container(self._machine, name, service["image"], self.hosts)
        for inside in service["tmpfs"]:
            container.mount(inside, self._machine.new_folder())
        for volume in service["volumes"]:
            self._mount(container, volume["type"], volume["source"], volume["target"])
        env = service.get("environment", {})
        self.running[name] = container.start(service["entrypoint"], service["command"], env)
        return container

    def _mount(self, container, kind, source, inside):
        if kind == "volume":
            container.mount(inside, self._volumes.setdefault(source, self._machine.new_folder()))
        elif Path(source).is_dir():
            for file in Path(source).iterdir():
                self._mount(container, kind, file, f"{inside}/{file.name}")
        else:
            text = Path(source).read_text() + self.additions.get(Path(source).name, "")
            container.write(inside, text)
