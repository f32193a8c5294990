"""What a node's cores, memory, slots and NICs cost, idle and loaded."""

from support import STAR, Case, settings

LARGE = ["--sizes", "8MB"]


class Resources(Case):
    def bandwidth(self, *options, benchmark="bandwidth"):
        return self.row("bench", benchmark, *LARGE, *options)["bandwidth_MBps"]

    def test_a_narrow_slot_limits_the_nic(self):
        self.close(self.bandwidth("--on", "ib-hdr", *settings(node__nic__slot="pcie3-x8")), 6620,
                   0.005)

    def test_a_parallel_bus_carries_both_directions(self):
        slot = [*STAR, *settings(node__nic__slot="pci-64-66")]
        self.close(self.bandwidth(*slot, benchmark="bibandwidth"), self.bandwidth(*slot), 0.001)
        self.close(self.bandwidth(*STAR, benchmark="bibandwidth"), 2000, 0.001)

    def test_a_nodes_ranks_share_its_nics(self):
        self.close(self.bandwidth(*STAR, "--ppn", 8), 1000, 0.001)
        for ppn in (1, 8):
            self.close(self.bandwidth(*STAR, "--ppn", ppn, *settings(node__nic__count=2)), 2000,
                       0.001)

    def test_a_nic_has_a_message_rate(self):
        row = self.row("bench", "bandwidth", *STAR, "--ppn", 16, "--sizes", 8,
                       *settings(node__nic__gap="1us", bench__window=512))
        self.close(row["bandwidth_MBps"], 8, 0.02)

    def test_copies_share_memory_bandwidth(self):
        node = ["--on", "ib-hdr", "--nodes", 1, *settings(node__cpu__copy_bandwidth="10GB/s",
                                                          node__cpu__memory_bandwidth="50GB/s",
                                                          node__cpu__share_bandwidth="0B/s",
                                                          node__kernel__page_pin=0)]
        self.close(self.bandwidth(*node, "--ppn", 2), 10000, 0.005)
        self.close(self.bandwidth(*node, "--ppn", 64), 2 * 50000 / 2, 0.005)

    def test_overheads_add_to_latency_and_are_accounted(self):
        costs = settings(node__nic__send_overhead="3us", node__nic__receive_overhead="5us",
                         node__cpu__copy_bandwidth="1GB/s")
        row = self.row("bench", "latency", *STAR, *costs, "--sizes", 1000)
        self.close(row["time_us"], 3 + 1 + 2 + 1 + 5 + 1)
        self.close(row["cpu_overhead_us"], (3 + 1 + 5 + 1) / 2)
        self.close(row["cpu_wait_us"], row["time_us"] - row["cpu_overhead_us"])

    def test_tcp_spends_kernel_time_and_rdma_does_not(self):
        tcp, rdma = self.rows("bench", "latency", "--on", "10gbe,ib-edr", *LARGE)
        self.assertGreater(tcp["cpu_kernel_us"], 0.99 * tcp["cpu_overhead_us"])
        self.assertGreater(tcp["cpu_overhead_us"], 1000 * rdma["cpu_overhead_us"])
        self.assertEqual(rdma["cpu_kernel_us"], 0)

    def test_a_slow_kernel_limits_tcp(self):
        slow = settings(mpi__tcp__copy_bandwidth="500MB/s", node__nic__packet_overhead=0)
        self.close(self.bandwidth("--on", "10gbe", *slow), 500, 0.03)

    def test_speed_scales_compute_and_not_sleep(self):
        trace = self.trace("compute 4e6; sleep 0.001")
        self.all_close(self.finishes(trace, *STAR, *settings(node__cpu__speed=2)), [3000])


class Loads(Case):
    def test_a_competitor_takes_half_the_core(self):
        idle, cpu, noise = self.rows("replay", self.trace("compute 1e10"), *STAR,
                                     "--load", "idle,cpu,noise")
        self.assertEqual((idle["time_us"], idle["cpu_stolen_us"]), (1e7, 0))
        self.close(cpu["time_us"], 2e7 * 4002 / 4000, 0.0005)
        self.close(noise["time_us"], 1e7 / 0.995 / 0.99, 0.0005)
        for row in (cpu, noise):
            self.close(row["compute_us"], 1e7)
            self.close(row["cpu_stolen_us"], row["time_us"] - 1e7)

    def test_a_ping_pong_needs_both_cores_at_once(self):
        """Two independent cores that are each free 1/n of the time are both free 1/n^2 of it."""
        rows = self.rows("bench", "latency", "--on", "10gbe", "--sizes", 8, "--load", "idle,cpu",
                         "--vary", "load.competitor.processes=1,2")
        for idle, busy, share in ((*rows[:2], 2), (*rows[2:], 3)):
            self.close(busy["time_us"] / idle["time_us"], share ** 2, 0.25)
            self.close(busy["p50_us"], idle["time_us"], 0.01)

    def test_noise_costs_more_as_ranks_grow(self):
        rows = self.rows("bench", "barrier", "--on", "10gbe", "--nodes", "2,64",
                         "--load", "idle,noise")
        small, large = (rows[i + 1]["time_us"] / rows[i]["time_us"] - 1 for i in (0, 2))
        self.assertGreater(small, 0.015)
        self.assertGreater(large, 4 * small)

    def test_the_seed_decides_and_the_threads_do_not(self):
        command = ["replay", self.trace(*["compute 1e6; barrier;" * 20] * 4), "--on",
                   "gige,ib-hdr", "--load", "cpu,noise", "--json"]
        one, many, other = (self.run_wirelag(*command, *more).stdout
                            for more in (["--jobs", 1], ["--jobs", 7], ["--seed", 2]))
        self.assertEqual(one, many)
        self.assertNotEqual(one.replace('"seed": 1', '"seed": 2'), other)

    def test_a_short_loaded_run_is_the_median_of_several(self):
        row = self.row("replay", self.trace(*["compute 5e6; barrier"] * 2), *STAR, "--load", "cpu")
        self.assertGreater(row["draws"], 10)
        self.assertTrue(5000 < row["time_low_us"] < row["time_us"] < row["time_high_us"])

    def test_a_load_can_be_a_file(self):
        load = self.write("heavy.cfg", 'tick = { period = "1 ms"; duration = "750 us"; };')
        row = self.row("replay", self.trace("compute 1e9"), *STAR, "--load", load)
        self.close(row["time_us"], 4e6, 0.001)
        self.refused(["bench", "latency", *STAR, "--load", load, "--set", "load.tick.duration=1ms"],
                     "leaves the ranks no time")
        self.refused(["bench", "latency", *STAR, "--set", "load.tick.duration=1us"], "is idle")
