"""Tries a camera before it is saved, with ingest's own code in a process of its own."""

import json
import logging
import os
import sys

import anyio
from pydantic import SecretStr

from byre_shared.camera_trial import Trial
from byre_shared.config import Camera

_log = logging.getLogger(__name__)

#: Each of two streams may take 10 s to open and 12 s to judge. The web app waits for 60 s.
PATIENCE_S = 55
_COMMAND = (sys.executable, "-P", "-m", "byre_ingest.trial")


async def try_camera(camera: Camera) -> Trial:
    # Through a pipe, since every user of the computer can read a command line.
    asked = camera.model_dump(exclude={"analysis", "tracking"}, exclude_none=True)
    text = json.dumps(asked, default=SecretStr.get_secret_value)
    # A download of the network that tells which way is up would use the time up.
    env = os.environ | {"HF_HUB_OFFLINE": "1"}
    with anyio.move_on_after(PATIENCE_S):
        done = await anyio.run_process(_COMMAND, input=text.encode(), env=env, check=False)
        if done.returncode == 0:
            return Trial.model_validate_json(done.stdout)
        # Not what it wrote, where FFmpeg may have repeated the address with its password.
        _log.warning("trying a camera ended with status %d", done.returncode)
        return Trial(problem="Byre failed while it read this camera; `byre probe` can show why")
    return Trial(problem=f"the camera gave too little video in {PATIENCE_S} s")
