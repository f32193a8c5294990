"""A Slurm of one node, with its own munge, that lives in a temporary folder and on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

DAEMON_PATH = os.environ["PATH"] + ":/usr/sbin"
LOOPBACK = "0100007F"  # as /proc/net/tcp writes it
CONFIG = """\
ClusterName=wirelag
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=usual Nodes=localhost Default=YES
PartitionName=other Nodes=localhost
"""


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited two minutes for {what}")
        time.sleep(0.1)


def free_ports() -> list[int]:
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return [first.getsockname()[1], second.getsockname()[1]]


def addresses_of(port: int) -> set[str]:
    """Those on which something listens at that port."""
    lines = [line.split() for table in Path("/proc/net").glob("tcp*")
             for line in table.read_text().splitlines()[1:]]
    return {words[1].split(":")[0] for words in lines
            if words[3] == "0A" and words[1].endswith(f":{port:04X}")}


@contextmanager
def daemon(command: list[str], env: dict[str, str], home: Path) -> Iterator[None]:
    log = home / f"{command[0]}.out"
    program = shutil.which(command[0], path=DAEMON_PATH) or command[0]
    with log.open("w") as file, subprocess.Popen([program, *command[1:]], env=env, cwd=home,
                                                 stdin=subprocess.DEVNULL, stdout=file,
                                                 stderr=file) as process:
        try:
            yield
        except Exception:
            print(f"{command[0]} said:\n{log.read_text()[-2000:]}")
            raise
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


def ask(env: dict[str, str], *command: str) -> str:
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout


@contextmanager
def cluster() -> Iterator[dict[str, str]]:
    """Gives the environment in which Slurm's commands reach it, and no other Slurm."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wirelag-slurm-")))
        home.chmod(0o755)
        ports = free_ports()
        (home / "slurm.conf").write_text(
            CONFIG.format(home=home, ports=ports, user=getpass.getuser()))
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        env = {name: value for name, value in os.environ.items()
               if not name.startswith(("SLURM", "SBATCH", "SQUEUE"))}
        env["SLURM_CONF"] = str(home / "slurm.conf")
        # The daemons listen on the address of the host's name, so that name is made localhost.
        own = {**env, "LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": "localhost"}
        if ask(own, "hostname").strip() != "localhost":
            raise RuntimeError("libnss-wrapper is missing, so Slurm cannot be kept to loopback")
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(
            daemon(["munged", "--foreground", f"--socket={home}/munge.socket", *files], env, home))
        wait_until((home / "munge.socket").exists, "munged")
        for name, port in zip(("slurmctld", "slurmd"), ports):
            stack.enter_context(daemon([name, "-D"], own, home))
            wait_until(lambda: addresses_of(port), name)
            if addresses_of(port) != {LOOPBACK}:
                raise RuntimeError(f"{name} listens beyond loopback")
        wait_until(lambda: "idle" in ask(env, "sinfo", "--noheader"), "the node")
        stack.callback(ask, env, "scancel", "--nodelist=localhost")
        yield env
