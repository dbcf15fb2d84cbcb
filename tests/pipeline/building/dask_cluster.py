"""A real `dask scheduler` and two `dask worker` processes, each in a folder of its own."""

import json
import os
import subprocess
import sys
import tempfile

import pytest

from tests.pipeline.building.helpers import wait_until

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
HIDE = """
import os, sys
def refuse(path):
    if str(path).startswith({folders}):
        raise FileNotFoundError(2, "No such file", path)
    return path
events = ("open", "os.mkdir", "os.rename")
sys.addaudithook(lambda event, given: event in events and refuse(given[0]))
os.stat = lambda path, stat=os.stat, **options: stat(refuse(path), **options)
"""


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        details = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", details)
        wait_until(lambda: details.exists() and details.read_text().endswith("}"))
        self.address = json.loads(details.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))
        self.workers = [self.start_worker() for _ in range(2)]
        self.client.wait_for_workers(2, timeout=120)

    def start(self, *arguments, folder=None):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        environment = os.environ | ({"TMPDIR": str(folder)} if folder else {})
        process = subprocess.Popen(
            command, cwd=folder or self.folder, stderr=subprocess.DEVNULL, env=environment
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_worker(self):
        folder = tempfile.mkdtemp(dir=self.folder)
        options = ["--nthreads", "2", "--no-nanny", "--local-directory", folder]
        return self.start("worker", self.address, *options, folder=folder)

    def hide(self, *folders):
        """From now on the workers act as if these folders were on another machine."""
        self.client.run(exec, HIDE.format(folders=tuple(map(str, folders))), {})

    def on_one_worker(self, statement):
        self.client.run(exec, statement, {}, workers=[min(self.client.nthreads())])
