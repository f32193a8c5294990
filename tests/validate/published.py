"""What is known of each published machine without looking at its results.

The facts are those of each set's SOURCE.md and of the vendors' data sheets. A closed library whose
rules are unpublished gets the stand-in rules of intel-2018, which are MPICH's classic ones.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Facts:
    mpi: str
    on: str = ""                    # empty if the catalogue has nothing like it
    settings: tuple[str, ...] = ()
    memory: str = ""
    borrows: str = ""               # a pattern for other variants' calibrate files that it uses


V100_NODE = ("node.cpu=generic", "node.cores=40", "node.accelerator=v100",
             "node.accelerator.count=4", "node.accelerator.peers.topology=mesh",
             "node.bus.switches=2", "node.nic=connectx-5", "node.nic.count=2",
             "fabric.link=ib-edr", "fabric.switch=switch-ib", "fabric.topology=fat-tree")
A100_NODE = ("node.cpu=generic", "node.cores=72", "node.nic.count=4", "fabric.topology=fat-tree")
ARCHER2 = ("node.cpu=epyc-7742", "node.nic=connectx-5-roce", "node.nic.count=2")
# Neither site gives its hypercube's shape. 18 nodes a switch and doubled links are an estimate.
HYPERCUBE = ("node.cores=36", "fabric.topology=hyperx", "fabric.leaf_ports=18", "fabric.trunk=2")
ALASKA = ("node.cores=32",)
ROCE_25 = (*ALASKA, "fabric.link.bandwidth=25Gbit/s")

# By set, and by a pattern for its variants.
FACTS: dict[str, dict[str, Facts]] = {
    "lassen-edr": {"*": Facts("intel-2018", "ib-edr", (
        "node.cores=40", "node.nic.count=2", "mpi.rdma=ucx"))},
    "abci-v100-a100": {
        "v100-mpi-host": Facts("openmpi-4.0", "dgx-a100", V100_NODE, "host"),
        "v100-mpi-device": Facts("openmpi-4.0", "dgx-a100", V100_NODE, "device"),
        "v100-nccl": Facts("nccl-2", "dgx-a100", V100_NODE),
        "a100-mpi-host": Facts("openmpi-4.0", "dgx-a100", A100_NODE, "host"),
        "a100-mpi-device": Facts("openmpi-4.0", "dgx-a100", A100_NODE, "device"),
        "a100-nccl": Facts("nccl-2", "dgx-a100", A100_NODE),
    },
    "archer2-slingshot": {
        "imb-2020": Facts("cray-mpich", "slingshot", ARCHER2),
        "imb-2021-*": Facts("cray-mpich", "slingshot", ARCHER2, borrows="imb-2020/*_1nodes_*"),
        "osu-2022-*": Facts("cray-mpich", "slingshot", ARCHER2, borrows="imb-2020/*"),
    },
    "alaska-ib-roce": {
        "ib-openmpi": Facts("openmpi-4.0", "ib-edr", ALASKA),
        "ib-intelmpi": Facts("intel-2019", "ib-edr", (*ALASKA, "env.FI_PROVIDER=verbs")),
        "roce-openmpi": Facts("openmpi-4.0", "roce-100", ROCE_25),
        "roce-intelmpi": Facts("intel-2019", "roce-100", (*ROCE_25, "env.FI_PROVIDER=verbs")),
    },
    "orfeo-thin": {"*": Facts("openmpi-4.1", "ib-edr", ("node.cores=24",))},
    "eagle-edr": {"*": Facts("intel-2018", "ib-edr", (
        *HYPERCUBE, "fabric.dimensions=2x2x2x2x2x2x2", "fabric.nodes=2304"))},
    "aws-hpc6a-efa": {"*": Facts("openmpi-4.1", "aws-efa", ("node.cpu=epyc-7a53",
                                                            "node.cores=96"))},
    "archer-aries": {"*": Facts("cray-mpich", "", ("node.cores=24",))},
    "cirrus-fdr": {"*": Facts("intel-2018", "ib-fdr", (
        *HYPERCUBE, "fabric.dimensions=2x2x2x2", "fabric.nodes=288"))},
    "h100-cluster-nccl": {"*": Facts("nccl-2", "dgx-h100")},
    "h100-nvswitch-nccl": {"*": Facts("nccl-2", "dgx-h100")},
}

# Sets that are not compared, and why.
LEFT_OUT = {"gpcnet-slingshot": "its points are of 2,048 ranks, too many for a fit"}

# What a file's rows leave out or get wrong, as its SOURCE.md says.
FILE_OPTIONS = {"bcast_binomial_labelled_linear.csv": ["--algorithm", "binomial-doubling"]}
