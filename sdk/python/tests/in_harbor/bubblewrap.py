"""A Harbor environment that needs no container engine: the host's /usr, with a root and processes of its own."""

import asyncio
import json
import shutil
from pathlib import Path
from subprocess import DEVNULL, PIPE

from harbor.environments.base import BaseEnvironment, ExecResult


class Bubblewrap(BaseEnvironment):
    """`node` is the folder of the Node that an image `FROM node` has. `shared` is one that every image can read."""

    def __init__(self, *args, node, shared, **kwargs):
        super().__init__(*args, **kwargs)
        self.node, self.shared = node, shared
        self.root = Path(shared).parent / "roots" / self.session_id

    @staticmethod
    def type():
        return "bubblewrap"

    def _validate_definition(self):
        self.has_node = (self.environment_dir / "Dockerfile").read_text().startswith("FROM node")

    async def start(self, force_build):
        for folder in ["app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts", "opt/bin"]:
            (self.root / folder).mkdir(parents=True)
        # The link to `false` hides any Node that the host has in /usr.
        for name in ["node", "npm"]:
            (self.root / "opt/bin" / name).symlink_to(f"{self.node}/bin/{name}" if self.has_node else "/bin/false")
        visible = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/run/systemd/resolve", self.node, self.shared]
        self.bwrap = await asyncio.create_subprocess_exec(
            *["bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--unshare-pid", "--die-with-parent"],
            *["--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev", "--json-status-fd", "2"],
            *[word for path in visible for word in ["--ro-bind-try", path, path]],
            *["sh", "-c", "echo ready; exec sleep infinity"],
            stdout=PIPE,
            stderr=PIPE,
        )
        assert await self.bwrap.stdout.readline() == b"ready\n", await self.bwrap.stderr.read()
        self.pid = json.loads(await self.bwrap.stderr.readline())["child-pid"]

    async def stop(self, delete):
        self.bwrap.kill()
        await self.bwrap.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        process = await asyncio.create_subprocess_exec(
            *["nsenter", "--target", str(self.pid), "--user", "--mount", "--pid", "--root", "--preserve-credentials"],
            *["env", "--chdir", cwd or "/app", "bash", "-c", command],
            env={"HOME": "/root", "PATH": f"/opt/bin:{self.shared}/bin:/usr/bin:/bin", **(self._merge_env(env) or {})},
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, f"{self.root}{target_path}")

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, f"{self.root}{target_dir}", symlinks=True, dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(f"{self.root}{source_path}", target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(f"{self.root}{source_dir}", target_dir, dirs_exist_ok=True)
