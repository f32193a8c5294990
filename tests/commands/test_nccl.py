"""NCCL on accelerators: its rings against closed forms, and dgx-h100 against measurements."""

import re

from support import SHARED, Case, needs_shared, settings

MIB = 1 << 20
DGX = ["--on", "dgx-h100", "--mpi", "nccl-2", "--suite", "nccl", "--iterations", 1]
NVLINK = 18 * 20.6  # GB/s, as NCCL plans with
NDR = 50 * 4096 / (4096 + 28)
MEASURED = SHARED / "measured/h100-nvswitch-nccl"


class Nccl(Case):
    def call(self, name, nodes, ppn, size, *options):
        return self.row("bench", name, *DGX, "--nodes", nodes, "--ppn", ppn, "--sizes", size,
                        *options)

    def rate(self, nodes, ppn, *options, size=256 * MIB):
        """What each hop of a broadcast's pipeline carries, in GB/s, without its start-up."""
        short, long = (self.call("bcast", nodes, ppn, times * size, *options)["time_max_us"]
                       for times in (1, 2))
        return size / (long - short) / 1000

    @staticmethod
    def choice(row):
        (use,) = (use for use in row["choices"] if use["kind"] == "algorithm")
        return use["name"], use["detail"]


class Rings(Nccl):
    def test_the_links_or_the_channels_set_the_rate(self):
        self.close(self.rate(1, 4), NVLINK, 0.01)
        self.close(self.rate(1, 4, "--env", "NCCL_MAX_NCHANNELS=3"), 3 * 38.7, 0.02)

    def test_channels_are_as_nccl_logs_them(self):
        for options, nodes, ppn, channels in (([], 1, 4, 24), ([], 2, 8, 16), ([], 2, 3, 6),
                                              (["--env", "NCCL_MIN_NCHANNELS=32"], 1, 4, 32),
                                              (["--env", "NCCL_IB_HCA=mlx5_0,mlx5_4"], 2, 8, 4)):
            row = self.call("bcast", nodes, ppn, 8, "--env", "NCCL_PROTO=Simple", *options)
            self.assertEqual(self.choice(row), ("nccl-ring", f"channels={channels}"))

    def test_each_gpu_brings_its_own_nic(self):
        for ppn in (1, 2, 4):
            self.close(self.rate(2, ppn), ppn * NDR, 0.02)
        self.close(self.rate(2, 4, "--env", "NCCL_IB_HCA=^mlx5_1,mlx5_2"), 2 * NDR, 0.02)

    def test_no_port_has_two_rings_where_only_some_gpus_share_a_nic(self):
        pairs = self.call("allgather", 2, 8, 32 * MIB, "--pairs",
                          *settings(node__bus__switches=4, node__nic__count=6))["pairs"]
        ports = [0, 1, 2, 2, 3, 4, 5, 5]  # two GPUs below each switch, with 2, 1, 2 and 1 NICs
        self.assertEqual(sorted(ports[a] for a, b, *_ in pairs if a < 8 <= b), list(range(6)))

    def test_a_path_through_the_host_has_no_peer_links(self):
        forced = self.call("allreduce", 1, 8, 16 * MIB, "--path", "pipelined")
        unaided = self.call("allreduce", 1, 8, 16 * MIB, "--env", "NCCL_P2P_DISABLE=1")
        self.assertEqual(self.choice(forced), self.choice(unaided))
        self.close(forced["time_us"], unaided["time_us"])

    def test_a_gpu_takes_a_second_nic_only_if_its_slot_can_fill_it(self):
        many = settings(node__nic__count=16)
        self.close(self.rate(2, 1, *many), NDR, 0.02)
        self.close(self.rate(2, 1, *many, *settings(fabric__link__bandwidth="10GB/s")),
                   2 * NDR / 5, 0.02)

    def test_rings_stay_on_their_rails(self):
        pairs = self.call("allgather", 4, 8, 32 * MIB, "--pairs")["pairs"]
        crossing = [(a, b) for a, b, *_ in pairs if a // 8 != b // 8]
        self.assertEqual(sorted(crossing), [(a, (a + 8) % 32) for a in range(32)])

    def test_rings_keep_to_the_links_of_a_mesh(self):
        """Four in a square, with a link each way round: two rings."""
        square = settings(node__accelerator__count=4, node__accelerator__peers__topology="pairs",
                          node__accelerator__peers__pairs="0-2, 2-1, 1-3, 3-0",
                          node__accelerator__ring_bandwidth="20GB/s")
        pairs = self.call("allgather", 1, 4, 32 * MIB, "--pairs", *square)["pairs"]
        self.assertEqual({(a, b) for a, b, *_ in pairs},
                         {pair for a in (0, 1) for b in (2, 3) for pair in ((a, b), (b, a))})
        self.close(self.rate(1, 4, *square), 2 * 20.6, 0.02)

    def test_without_peer_access_pcie_is_the_limit_at_any_number_of_channels(self):
        """PCIe 5 x16 carries 52 GB/s, by the formula of pcie-model."""
        self.close(self.rate(1, 2, "--env", "NCCL_P2P_DISABLE=1", "--env", "NCCL_MIN_NCHANNELS=16"),
                   52, 0.05)

    def test_the_gdr_level_decides_whether_a_far_nic_is_reached_directly(self):
        for level, nic, path in (("PIX", 0, "direct"), ("LOC", 0, "pipelined"),
                                 ("PXB", 1, "pipelined"), ("3", 1, "direct"),
                                 ("PHB", 7, "pipelined"), ("SYS", 7, "direct")):
            row = self.call("bcast", 2, 1, MIB, "--env", f"NCCL_NET_GDR_LEVEL={level}",
                            "--env", f"NCCL_IB_HCA==mlx5_{nic}:1")
            self.assertEqual(row["device_path"], path, level)

    def test_bad_values_are_refused(self):
        for variable, phrase in (("NCCL_IB_HCA=mlx4", "mlx5_7:1"), ("NCCL_IB_HCA=^mlx5", "choose"),
                                 ("NCCL_NET_GDR_LEVEL=far", "PXB"), ("NCCL_P2P_DISABLE=yes", "1"),
                                 ("NCCL_MAX_NCHANNELS=many", "number")):
            self.refused(["bench", "bcast", *DGX, "--env", variable], phrase)


class Nvls(Nccl):
    def test_each_link_carries_the_vector_and_a_share_of_it(self):
        for ppn in (3, 8):
            short, long = (self.call("allreduce", 1, ppn, size * MIB, "--algorithm", "nccl-nvls")
                           for size in (256, 512))
            self.close(long["time_us"] - short["time_us"],
                       256 * MIB * (1 + 1 / ppn) / (0.85 * NVLINK * 1000), 0.01)

    def test_it_is_chosen_only_where_it_can_run_and_wins(self):
        for nodes, ppn, options, name in ((1, 4, [], "nccl-ring"), (1, 6, [], "nccl-nvls"),
                                          (1, 6, ["--env", "NCCL_NVLS_ENABLE=0"], "nccl-ring"),
                                          (1, 6, ["--env", "NCCL_P2P_DISABLE=1"], "nccl-ring"),
                                          (2, 2, ["--env", "NCCL_ALGO=NVLS"], "nccl-ring")):
            row = self.call("allreduce", nodes, ppn, 256 * MIB, *options)
            self.assertEqual(self.choice(row)[0], name)


def read_times(text):
    """The out-of-place times of nccl-tests, in us by bytes."""
    rows = re.findall(r"^ *(\d+) +\d+ +\w+ +\w+ +-?\d+ +([\d.]+) ", text, re.M)
    return {int(size): float(time) for size, time in rows}


@needs_shared
class Measured(Nccl):
    def check(self, name, ppn, text, count):
        times = {size: time for size, time in read_times(text).items() if size >= 256 * MIB}
        self.assertEqual(len(times), count)
        for row in self.rows("bench", name, *DGX, "--nodes", 1, "--ppn", ppn,
                             "--sizes", ",".join(map(str, times))):
            with self.subTest(name=name, ppn=ppn, size=row["bytes"]):
                self.close(row["time_us"], times[row["bytes"]], 0.15)

    def test_four_gpus_from_256_mib_up(self):
        for name, file in (("allreduce", "all_reduce"), ("allgather", "all_gather"),
                           ("reduce_scatter", "reduce_scatter")):
            self.check(name, 4, (MEASURED / f"{file}_4gpus.txt").read_text(), 6)

    def test_an_allreduce_on_two_and_six(self):
        _, two, _, six = (MEASURED / "scaling.txt").read_text().split("### GPUS=")
        self.check("allreduce", 2, two, 6)
        self.check("allreduce", 6, six, 6)
