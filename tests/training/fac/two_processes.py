"""For test_run.py, under accelerate: sharded runs that stop and resume, and ones that do not."""

import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest

from training.fac.config import Lora, RunPaths, read_config
from training.fac.distributed import World
from training.fac.folder import RunFolder
from training.fac.run import train

folder, log = Path(sys.argv[1]), RunFolder.log


def stop_at_4(self, step):
    if step.step == 4:
        raise KeyboardInterrupt
    log(self, step)


with closing(World(workers=1)) as world:
    for name, lora in (("full", None), ("lora", Lora(rank=2, alpha=2))):
        config = read_config(folder / "job.yaml").model_copy(update={"lora": lora})
        whole, resumed = (
            RunPaths(folder, folder / f"{name}-{run}", folder / "cache", store=str(folder / "store"))
            for run in ("whole", "resumed")
        )
        train(config, whole, world)
        with patch.object(RunFolder, "log", stop_at_4), pytest.raises(KeyboardInterrupt):
            train(config, resumed, world)
        train(config, resumed, world)
