"""Writes the fuzzer's first inputs, from the tests' own fixtures: seeds.py FOLDER"""

import gzip
import re
import sys
from pathlib import Path

import machines
import test_chakra as chakra
import test_dumpi as dumpi
import test_recording_format as wlr
from fixtures import FIXTURES, GOAL, RANKS
from support import ROOT

NEXT_FILE = b"\nNEXT FILE\n"  # as in tests/fuzz/targets.c

TYPED = {
    "quantity": ["100 Gbit/s", "1.2 µs", "4KiB", "10 Gflop/s", "1us..9us:5:log", "2..64"],
    "options": ["bench allreduce\nnodes 2,4\nppn 2\nsizes 8:64\nalgorithm pipeline segment=1KiB",
                "loggops L=2500,o=1500,g=1000,G=6,O=0,S=65535\nvary loggops.L=1..9:3",
                "on dgx-a100\nprogress poll:10us\nmemory device\nset fabric.link.mtu=2048",
                "bench halo3d\nnodes 8\nset pattern.compute=1ms\nplacement cyclic\nseed 1..3"],
    "collective-rules": ["if ranks < 8 and bytes >= 0.5 * 4KiB: ring, from 1MiB default; "
                         "fastest of ring | node-rabenseifner (stand-in: a note)"],
    "formula": ["time_us[a] < 2 * time_us[b, bytes=4KiB] and 1 > 0",
                "{{ {bytes[most time_us] / time_us[b]} {percent((1 + 2) / 4)}"],
    "script": ["export UCX_TLS=rc,sm UCX_RNDV_THRESH=8k UCX_NET_DEVICES=mlx5_0:1\nsrun ./app",
               "export I_MPI_ADJUST_ALLREDUCE='2:0-100@4-8;4' I_MPI_FABRICS=shm:ofi",
               "export I_MPI_FABRICS=ofi FI_PROVIDER=tcp",
               "NCCL_ALGO=Ring NCCL_PROTO=^LL NCCL_IB_HCA=mlx5 mpirun -x A=${B:-1} a <<E\nE\n",
               "setenv MPIR_CVAR_BCAST_INTRA_ALGORITHM binomial\nmpiexec -genv A 1 ./app",
               "btl_openib_receive_queues = P,128,256:S,65536,64\nbtl = self,openib\n"],
    "simgrid": ["0 alltoallv 4 2 2 4 2 2 2 2\n1 alltoallv 4 2 2 4 2 2 2 2\n0 sleep 0.1\n"
                "0 gatherv 1 1 1 0 2 2\n1 gatherv 1 1 1 0 2 2\n1 sendrecv 1 1 1 1 2 2\n"],
    "xml": [machines.hwloc(1), machines.platform(machines.cluster(
        8, 'topology="FAT_TREE" topo_parameters="2;2,4;1,2;1,2"')), machines.platform(
            '<host id="a" speed="1Gf"/><host id="b" speed="1Gf"/><link id="l" bandwidth="1GBps"/>'
            '<route src="a" dst="b"><link_ctn id="l"/></route>')],
}
BUNDLED = {"system": ["topologies/*.cfg", "models/*/*.cfg"], "scenario": ["scenarios/**/*.cfg"]}


def records(me):
    peer = 1 - me
    return wlr.varints(0) + wlr.head(me, 2) + wlr.encode(
        wlr.call(wlr.message(wlr.RECEIVE, -1, -1, request=5), gap_us=3)
        + wlr.call(wlr.message(wlr.SEND, peer)) + wlr.call((wlr.DONE, 5, peer + 1, 1, 8))
        + [(wlr.END, 0, 0)])


def real_records(path):
    """The start of a recorded rank."""
    kept = [(kind, *fields) for _, (kind, fields) in zip(range(150), wlr.read_records(path))]
    return wlr.varints(0) + wlr.encode(kept)


def seeds():
    for fixture in FIXTURES.values():
        yield fixture.target, fixture.text.encode()
    for target, texts in TYPED.items():
        yield from ((target, text.encode()) for text in texts)
    for target, patterns in BUNDLED.items():
        for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
            yield target, re.sub(rb"(?m)(^| +)# .*$", b"", path.read_bytes())
    for data in (GOAL.encode("utf-16"), gzip.compress(GOAL.encode(), mtime=0),
                 wlr.frame(10, GOAL.encode()), "\ufeffa\u00a0b\r\nc\rd".encode()):
        yield "lines", data
    yield "simgrid", NEXT_FILE.join(text.encode() for text in ["rank-1.txt\nrank-2.txt", *RANKS])
    yield "dumpi", NEXT_FILE.join(rank.finish() for rank in dumpi.varied_job())
    yield "chakra", NEXT_FILE.join(chakra.encode(chakra.exchange(me)) for me in range(2))
    yield "recording", NEXT_FILE.join(records(me) for me in range(2))
    yield "recording", wlr.file_of(wlr.head(0, 1), wlr.encode([(wlr.END, 0, 0)]))
    for folder in ROOT.glob("tests/stored/*/recording.wlt"):
        yield "recording", NEXT_FILE.join(map(real_records, sorted(folder.iterdir())))
    for path in ROOT.glob("tests/stored/*/*/.runs"):
        yield "saved-runs", path.read_bytes()
        yield "saved-runs", path.read_bytes().split(b"\xfe\xc0wl-run")[1][40:]  # a record's content


if __name__ == "__main__":
    for number, (target, data) in enumerate(seeds()):
        Path(sys.argv[1], target).mkdir(parents=True, exist_ok=True)
        Path(sys.argv[1], target, str(number)).write_bytes(data)
