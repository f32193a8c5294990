"""The scenarios loaded-latency and provider-overhead reach their targets, and what their text says
is true of their rows."""

import functools
import json
import subprocess

from support import WIRELAG, Case

# Patrick Geoffray's idle MPI latencies on Myrinet, in us by bytes (Beowulf list, 2005).
MYRINET = {0: 2.684, 1: 2.874, 2: 2.898, 4: 2.978, 8: 2.965, 16: 2.993, 32: 3.409, 64: 3.563,
           128: 3.977, 256: 5.699}
FAST = ("Quadrics", "Myrinet", "Dolphin")


@functools.cache
def story(name):
    return json.loads(subprocess.run([WIRELAG, "run", name, "--json"], check=True, timeout=300,
                                     stdout=subprocess.PIPE).stdout)


class Story(Case):
    name = ""

    def find(self, part, case=None, **inputs):
        rows = [row for row in story(self.name)["rows"]
                if row["part"] == part and case in (None, row["case"])
                and all(row[key.replace("__", ".")] == value for key, value in inputs.items())]
        self.assertTrue(rows, (part, case, inputs))
        return rows

    def get(self, part, case, field="time_us", **inputs):
        (row,) = self.find(part, case, **inputs)
        return row[field]

    def between(self, low, value, high):
        self.assertTrue(low <= value <= high, f"{value} is not from {low} to {high}")


class LoadedLatency(Story):
    name = "loaded-latency"

    def test_the_ten_myrinet_points_are_fitted(self):
        rows = self.find("myrinet")
        self.assertEqual({row["bytes"]: row["measured_us"] for row in rows}, MYRINET)
        for row in rows:
            self.close(row["time_us"], row["measured_us"], 0.08)
            self.assertAlmostEqual(row["time_us"], row["measured_us"], delta=0.25)
            self.assertTrue(row["fitted"])
            self.assertEqual(row["protocol"] == "eager-inline", row["bytes"] <= 128)

    def test_three_quoted_figures_are_met_and_two_are_missed(self):
        for case, quoted in (("Quadrics", MYRINET[8] - 1.5), ("Dolphin", 3.3),
                             ("gigabit Ethernet", 40)):
            self.close(self.get("quoted", case), quoted, 0.1)
        self.between(3.5, self.get("quoted", "Myrinet on K7s"), 4)
        self.assertLess(self.get("quoted", "Myrinet, by its rivals"), 12 / 3)

    def test_a_read_is_two_latencies_the_miss_and_half_of_the_interval(self):
        for size in (4, 64):
            self.close(self.get("reads", "Myrinet", progress="spin", bytes=size),
                       MYRINET[8] + 0.4 + MYRINET[size], 0.03)
        for idle in self.find("reads", progress="spin"):
            busy = self.get("reads", idle["case"], progress="poll:6us", bytes=idle["bytes"])
            self.close(busy - idle["time_us"], 6 / 2, 0.1)
        for case, time in (("Myrinet", 10), ("Quadrics", 6.5)):
            self.close(self.get("reads", case, progress="poll:6us", bytes=64), time, 0.05)

    def test_modes_trade_latency_for_work(self):
        spin = self.get("modes", "request", progress="spin")
        for mode in ("spin", "yield", "offload"):
            self.assertEqual(self.get("modes", "request", "useful_work", progress=mode), 0)
        self.between(2.5, self.get("modes", "request", progress="interrupt") / spin, 3.5)
        self.assertLess(self.get("modes", "request, one CPU each"), 1.25 * spin)
        (shared,) = self.find("modes", "request, every CPU busy")
        self.assertGreater(shared["time_us"], 10 * shared["p99_us"])
        rows = self.find("modes")
        (get,) = self.find("modes", "one-sided get", progress="spin")
        self.assertIs(min(rows, key=lambda row: row["time_us"]), get)
        self.assertIs(max(rows, key=lambda row: row["useful_work"]), get)

    def test_quadrics_leads_in_every_mode_and_k7s_are_slower(self):
        for part in ("opterons", "k7s"):
            for row in self.find(part, "Ethernet"):
                quadrics, *others = (self.get(part, case, progress=row["progress"])
                                     for case in FAST)
                self.assertLess(quadrics, min(others))
                self.assertGreater(row["time_us"], 3 * max(others))
        for row in self.find("opterons"):
            self.assertGreater(self.get("k7s", row["case"], progress=row["progress"]),
                               row["time_us"])

    def test_the_best_interval_is_the_root_of_twice_the_check_times_the_gap(self):
        cheap, dear = ({row["progress"]: row["useful_work"] for row in self.find("interval", case)}
                       for case in ("a check of 200 ns", "a check of 2 us"))
        self.assertEqual(max(cheap, key=cheap.get), "poll:6us")
        self.assertEqual(max(dear, key=dear.get), "poll:20us")
        self.close(cheap["poll:6us"], 0.87, 0.01)
        self.assertGreater(min(cheap["poll:2us"], cheap["poll:20us"]), cheap["poll:6us"] - 0.05)
        self.close(1 / dear["poll:100ns"], 20, 0.1)

    def test_one_slow_node_adds_under_a_microsecond(self):
        fast = self.get("mixed", "Opteron reads Opteron")
        for case in ("Opteron reads K7", "K7 reads Opteron"):
            self.between(fast + 0.1, self.get("mixed", case), fast + 1)
            self.assertLess(self.get("mixed", case), self.get("mixed", "K7 reads K7"))

    def test_the_best_buy_depends_on_the_gap(self):
        networks = {"Quadrics": 1900, "Myrinet": 1075, "Dolphin": 1250, "Ethernet": 87}
        for case, price in networks.items():
            for row in self.find("price", case):
                self.close(row["price_usd"], 2 * (3000 + price), 0.001)
                self.close(row["work_per_kusd"], 2000 * row["useful_work"] / (3000 + price), 0.001)
        for gap, best in (("3us", "Quadrics"), ("100us", "Myrinet"), ("1ms", "Ethernet"),
                          ("3ms", "Ethernet")):
            work = {row["case"]: row["work_per_kusd"] for row in self.find("price", bench__gap=gap)}
            self.assertEqual(max(networks, key=work.get), best)
            self.close(work["Myrinet, half K7s"], work["Myrinet"], 0.1)

    def test_the_real_machine_is_met_and_missed_as_the_text_says(self):
        self.between(0.4, self.get("checks", "idle, shared memory", "error"), 0.5)
        self.between(-0.15, self.get("checks", "idle, loopback TCP", "error"), 0.15)
        self.between(-0.3, self.get("checks", "busy", "error", progress="poll:10us"), -0.2)
        for mode in ("poll:100us", "poll:1ms"):
            self.between(-0.1, self.get("checks", "busy", "error", progress=mode), 0.1)
        spins, yields = (self.find("competitor", case)[0] for case in ("spin", "yield"))
        self.close(spins["time_mean_us"], 1.93 * 0.6, 0.1)
        self.assertGreater(yields["time_mean_us"], 1000 * spins["time_mean_us"])
        self.all_close([yields["p50_us"], yields["p99_us"]], [4000, 4000], 0.02)


class ProviderOverhead(Story):
    name = "provider-overhead"

    def test_the_hypothesis_gives_the_order_of_the_three_runs(self):
        old, tcp, sockets, shared = self.find("windows")
        self.close(tcp["ratio"], 2, 0.05)
        self.close(tcp["cpu_kernel_us"] / tcp["time_us"], 1 / 2, 0.1)
        self.assertLess(old["cpu_kernel_us"], old["time_us"] / 8)
        self.assertEqual(sockets["cpu_kernel_us"], 0)
        self.assertLess(sockets["ratio"], 0.97)
        self.close(shared["ratio"], 1, 0.02)

    def test_sockets_cures_only_a_program_that_overlaps_halos_of_a_middling_size(self):
        for row in self.find("programs", "2021.7, tcp"):
            self.assertGreater(row["ratio"], 1)
        cured = {(row["pattern.overlap"], row["bytes"])
                 for row in self.find("programs", "2021.7, sockets") if row["ratio"] < 0.99}
        self.assertEqual(cured, {("yes", 1 << 20)})

    def test_a_ping_pong_tells_loopback_from_shared_memory(self):
        shared, loopback = self.rows("bench", "latency", "--on", "10gbe", "--mpi", "intel-2021",
                                     "--nodes", 1, "--ppn", 2, "--sizes", 8,
                                     "--set", "node.kernel=windows",
                                     "--vary", "env.I_MPI_FABRICS=shm:ofi,ofi")
        self.assertLess(shared["time_us"], 1)
        self.assertGreater(loopback["time_us"], 10)

    def test_reproducible_sums_cost_most_when_short_and_spread_out(self):
        for row in self.find("sums", "CBWR=2"):
            self.assertNotRegex(row["algorithm"], "node-|recursive-doubling")
            if row["nodes"] == 8 and row["bytes"] <= 512:
                self.between(1.6, row["ratio"], 2)
            elif row["nodes"] == 1 and row["bytes"] == 8:
                self.close(row["ratio"], 1.5, 0.06)
            elif row["nodes"] == 1 or row["bytes"] == 1 << 20:
                self.assertLess(row["ratio"], 1.4)
        ring = functools.partial(self.get, "sums", "ADJUST_ALLREDUCE=7", nodes=8)
        self.assertGreater(ring("ratio", bytes=512), 10)
        self.assertEqual(ring("algorithm", bytes=8), "recursive-doubling")
        reduce, tree, scatter, rooted = (row["time_max_us"]
                                         for row in self.find("other-sums", bytes=1 << 20))
        self.all_close([tree / reduce, rooted / scatter], [2.25, 2.25], 0.11)

    def test_a_tree_takes_the_fan_in_off_the_root(self):
        """A tree of radix 4 over 512 ranks has three children at four levels, and one more."""
        for number, senders in ((1, 511), (3, 13)):
            row = self.row("bench", "gatherv", "--on", "ib-hdr", "--mpi", "intel-2021",
                           "--nodes", 32, "--ppn", 16, "--sizes", 64, "--iterations", 1, "--pairs",
                           "--env", f"I_MPI_ADJUST_GATHERV={number}")
            self.assertEqual(sum(pair[1] == 0 for pair in row["pairs"]), senders)
        self.assertLess(self.get("gatherv", "k-nomial", "ratio", nodes=32, bytes=64), 0.1)
        for row in self.find("gatherv", "k-nomial", bytes=65536):
            self.between(1, row["ratio"], 1.7)

    def test_a_team_halves_an_alltoall_and_crowded_rails_lose_to_one_port(self):
        """A node sends 16 × 48 blocks of 1 MiB, and TCP carries 1,448 bytes in 1,538."""
        one, old_team, team, hashed, rails, crowded = (row["time_us"] for row in self.find("ports"))
        self.close(one, 16 * 48 * 2 ** 20 * 1538 / 1448 / 1250, 0.05)
        for both in (old_team, team, rails):
            self.between(1.8, one / both, 2.0)
        self.close(hashed, one, 0.05)
        self.assertGreater(crowded, 1.1 * one)

    def test_a_thread_for_each_rail_costs_nothing_while_each_has_a_core(self):
        shared, each = self.rows("bench", "alltoall", "--on", "10gbe", "--mpi", "intel-2021",
                                 "--nodes", 2, "--ppn", 12, "--sizes", "1MiB", "--iterations", 1,
                                 "--env", "FI_PROVIDER=sockets", "--set", "node.cores=36",
                                 "--set", "node.nic.ports=2",
                                 "--vary", "mpi.tcp.thread_per_rail=no,yes")
        self.assertEqual(shared["time_us"], each["time_us"])
