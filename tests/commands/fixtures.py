"""One small, clean file for each text reader, and a command whose answer depends on all of it.
The forms that people save are made from these, and so are the fuzzer's seeds."""

from collections import namedtuple

import machines

# `target` is the fuzzer's. In `command`, {} stands for the file, and {folder} for its folder.
Fixture = namedtuple("Fixture", "target name text command beside", defaults=[{}])

PING = ["bench", "latency", "--sizes", "4096", "--iterations", "20"]
BCAST = ["bench", "bcast", "--nodes", "4", "--sizes", "8192", "--on", "ib-edr"]
REPLAY = ["replay", "{}", "--loggops", "L=2500,o=1500,g=1000,G=6,O=0,S=65535", "--per-rank"]
TUNED = "OMPI_MCA_coll_tuned_"

SYSTEM = """format = 1;
kind = "system";
base = "ideal-100g";  # free hosts
node = { cores = 4; nic = { send_overhead = "0.3 us"; }; };
fabric = {
  topology = "single-switch";
  link = { bandwidth = "25 Gbit/s"; latency = "700 ns"; };
};
"""
PART = 'format = 1;\nkind = "link";\nbandwidth = "10 Gbit/s";\nlatency = "3 us";\n'
LOAD = 'format = 1;\nkind = "load";\ntick = { period = "100 us"; duration = "10 us"; };\n'
SCENARIO = """format = 1;
bench = "allreduce";
on = "ideal-100g";
nodes = [2, 4];
parts = ( { name = "small"; heading = "1"; sizes = [8, "1 KiB"]; algorithm = "ring"; } );
"""
LESSON = """format = 1;
description = "1";
bench = "latency";
on = "ideal-100g";
sizes = [8, 4096];
lesson = {
  values = { small = "time_us[bytes=8]"; large = "time_us[bytes=4096]"; };
  question = "{small}?";
  choices = ( { text = "1"; when = "large < 2 * small"; }, { text = "2"; } );
  why = "{large / small}";
  try = ( { text = "3"; command = "wirelag list systems"; } );
};
"""
RANKS = ["0 init\n0 compute 1000\n0 isend 1 7 512 2\n0 wait 0 1 7\n0 allreduce 8 0 2\n0 finalize\n",
         "1 init\n1 recv 0 7 512 2\n1 allreduce 8 0 2\n1 finalize\n"]
GOAL = """num_ranks 2
rank 0 {
l1: calc 1000
l2: send 4096b to 1 tag 7 cpu 0
l2 requires l1
}
rank 1 {
l1: recv 4096b from 0 tag 7
}
"""
SCRIPT = f"""#!/bin/bash
#SBATCH --nodes=4
module load openmpi
WAY=3
export {TUNED}use_dynamic_rules=1
mpirun -np 4 --mca coll_tuned_bcast_algorithm ${{WAY}} ./app
"""

MEASUREMENTS = {
    "osu": "# OSU MPI Bandwidth Test v5.8\n# Size      Bandwidth (MB/s)\n4096     2000.00\n"
           "# OSU MPI Allreduce Latency Test v5.7\n# Size   Avg Latency(us)\n4   3.50\n",
    "imb": "#    Intel (R) MPI Benchmarks 2019, MPI-1 part\n# Benchmarking Bcast\n"
           "# #processes = 2\n #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
           " 64 1000 1.00 5.00 3.00\n",
    "nccl": "# Collective test starting: all_gather_perf\n"
            "# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor)\n"
            "#  Rank  0 Group  0 Pid 7 on n0 device  0 [0x07] A100\n"
            "#  Rank  1 Group  0 Pid 7 on n1 device  0 [0x07] A100\n"
            "# size count type redop root time  algbw  busbw #wrong  time algbw busbw #wrong\n"
            "  4096  512  float  none  -1  20.50  0.20  0.10  0  19.00  0.22  0.11  0\n",
    "hpcc": "CommWorldProcs=2\nAvgPingPongLatency_usec=1.5\n"
            "NaturallyOrderedRingLatency_usec=1.25\n",
    "perftest": "   Send BW Test\n #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] "
                "MsgRate[Mpps]\n 4096 5000 0.00 8.39 0.256\n",
    "pingpong": "4096000 bytes in 0.01 seconds = 6553.60 Mbit/sec\n"
                "1000 iters in 0.01 seconds = 5.00 usec/iter\n",
    "netpipe": " 12:  131072 bytes  500 times -->  8000.00 Mbps in  125.00 usec\n",
    "netgauge": "# Info: (0): Netgauge v2.4.6 MPI enabled\n"
                " L=1.500000  s=1025  o_s=0.2  o_r=0.3  g=0.2  G=0.0001 (78 GiB/s)\n",
    "cuda": " Host to Device Bandwidth, 1 Device(s)\n PINNED Memory Transfers\n"
            "   Transfer Size (Bytes)\tBandwidth(MB/s)\n   1048576\t\t20000.0\n",
    "gpcnet": "  Test with 2 MPI ranks (2 nodes)\n| RR Two-sided Lat (8 B) | 2.5 | 4.0 | usec |\n",
    "csv": "benchmark, nodes, ppn, bytes, time_us\nlatency, 2, 1, 8, 1.5\nbcast, 2, 1, 64, 2.5\n",
    "measure": "# wirelag measure, format 1\nbenchmark,nodes,ppn,bytes,time_us,bandwidth_MBps\n"
               "latency,2,1,8,1.5,\nsend-overhead,2,1,8,0.2,\n# wirelag measure, end\n",
}
DESCRIPTIONS = {
    "hwloc": machines.hwloc(2),
    "nccl-topology": machines.nccl(),
    "platform": machines.platform(machines.cluster(4, 'bb_bw="800Mbps" bb_lat="0.5ms"')),
    "nvidia-smi": machines.NVIDIA_SMI.replace("\x1b[4m", "").replace("\x1b[0m", ""),
    "ibstat": machines.ibstat(machines.HDR),
    "ibstatus": "Infiniband device 'mlx5_0' port 1 status:\n\tstate:\t 4: ACTIVE\n"
                "\trate:\t 100 Gb/sec (4X EDR)\n\tlink_layer:\t InfiniBand\n",
    "ibv_devinfo": machines.ibv_devinfo("4X (2)", "14.0 Gbps (16)"),
    "ucx_info": "#      Transport: rc_verbs\n#         Device: mlx5_0:1\n"
                "#            bandwidth: 11794.23/ppn + 0.00 MB/sec\n",
    "lspci": machines.lspci(),
    "ibnetdiscover": machines.ibnetdiscover(machines.cables(3, slow=0)),
    "ibnetdiscover-ports": machines.ibnetdiscover_ports(machines.cables(3, slow=0)),
    "slurm": machines.SLURM,
}

FIXTURES = {
    "system": Fixture("system", "a.cfg", SYSTEM, [*PING, "--on", "{}"]),
    "part": Fixture("system", "a.cfg", PART, [*PING, "--on", "gige", "--set", "fabric.link={}"]),
    "load": Fixture("system", "a.cfg", LOAD, [*PING, "--on", "gige", "--load", "{}"]),
    "scenario": Fixture("scenario", "a.cfg", SCENARIO, ["run", "{}"]),
    "lesson": Fixture("scenario", "a.cfg", LESSON, ["learn", "{}"]),
    "interruptions": Fixture("interruptions", "a.txt", "0 20us\n100us 30us\n0.3ms 10us\n",
                             [*PING, "--on", "gige", "--load", "{folder}/load.cfg"],
                             {"load.cfg": 'interruptions = { file = "a.txt"; };'}),
    "simgrid": Fixture("simgrid", "a.txt", "".join(RANKS), REPLAY),
    "simgrid-rank": Fixture("simgrid", "rank-1.txt", RANKS[1], REPLAY, {"rank-0.txt": RANKS[0]}),
    "simgrid-index": Fixture("simgrid", "index.txt", "0.txt\n1.txt\n", REPLAY,
                             {f"{rank}.{ending}": RANKS[rank] for rank in (0, 1)
                              for ending in ("txt", "TXT")}),
    "goal": Fixture("goal", "a.txt", GOAL, REPLAY),
    "script": Fixture("script", "job.sh", SCRIPT, [*BCAST, "--env-file", "{}"]),
    "parameters": Fixture("script", "mca-params.conf", "coll_tuned_use_dynamic_rules = 1\n"
                          "coll_tuned_bcast_algorithm = 3\n", [*BCAST, "--env-file", "{}"]),
    "rules": Fixture("openmpi-rules", "rules", "1 # in all\n7\n1\n1\n2\n0 1 0 0\n64 3 0 1024\n",
                     [*BCAST, "--env", f"{TUNED}use_dynamic_rules=1", "--env",
                      TUNED + "dynamic_rules_filename={}"]),
    "rankfile": Fixture("rank-file", "ranks", "rank 0=a slot=0\nrank 1=b slot=0\nrank 2=a slot=1\n",
                        ["bench", "bcast", "--sizes", "8", "--on", "ib-edr", "--placement", "{}"]),
    "hostfile": Fixture("rank-file", "hosts", "a\nb\na\n",
                        ["bench", "bcast", "--sizes", "8", "--on", "ib-edr", "--placement", "{}"]),
    **{name: Fixture("measurements", "out.txt", text, ["validate", "{}@2x1", "--on", "dgx-a100"])
       for name, text in MEASUREMENTS.items()},
    **{name: Fixture("xml" if text[0] == "<" else "description", "out.txt", text, ["import", "{}"])
       for name, text in DESCRIPTIONS.items()},
}
