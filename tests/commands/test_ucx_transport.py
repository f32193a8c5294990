"""The claims that the text of the scenario ucx-transport makes about its own figures."""

import functools
import json
import subprocess

from support import WIRELAG, Case

SMALL, LARGE = 8, 4 << 20


@functools.cache
def story():
    return json.loads(subprocess.run([WIRELAG, "run", "ucx-transport", "--json"], check=True,
                                     stdout=subprocess.PIPE, timeout=300).stdout)


def figures(part, size, field="time_us"):
    return {row["case"]: row[field] for row in story()["rows"]
            if row["part"] == part and row["bytes"] == size}


def ratios(part, case):
    """To EDR, from the least compute to the most."""
    return [row["ratio"] for row in story()["rows"] if (row["part"], row["case"]) == (part, case)]


class UcxTransport(Case):
    def crosses(self, values):
        self.assertGreater(values[0], 2.5)
        self.assertLess(values[-1], 2.5)

    def test_it_runs_without_warnings(self):
        self.assertEqual(story()["warnings"], [])

    def test_the_cost_of_each_choice_between_nodes(self):
        for size in (SMALL, 8 << 10, LARGE):
            ratio = figures("between-nodes", size, "ratio")
            self.assertEqual(min(ratio.values()), 1)
            self.assertEqual(ratio["UCX_NET_DEVICES=mlx5_0:1"], 1)
            self.assertGreater(ratio["UCX_TLS=tcp"], 5)
            self.assertEqual(ratio["UCX_NET_DEVICES=ib0"], ratio["UCX_TLS=tcp"])
        self.assertEqual([case for case, ratio in figures("between-nodes", SMALL, "ratio").items()
                          if ratio > 4 / 3], ["UCX_TLS=tcp", "UCX_NET_DEVICES=ib0"])
        overhead = figures("between-nodes", LARGE, "cpu_overhead_us")
        self.assertGreater(overhead["UCX_TLS=ud_mlx5"], 100 * overhead["nothing set"])

    def test_any_shared_memory_will_do(self):
        for size in (SMALL, LARGE):
            for case, ratio in figures("inside-a-node", size, "ratio").items():
                if "posix" in case or "sysv" in case:
                    copies_twice = size == LARGE and "cma" not in case and "knem" not in case
                    self.close(ratio, 4 / 3 if copies_twice else 1, 0.05)
        self.close(figures("inside-a-node", SMALL, "ratio")["UCX_TLS=rc"], 3, 0.15)
        self.assertLess(figures("inside-a-node", LARGE, "ratio")["UCX_TLS=rc"], 1)

    def test_faults_of_a_latency_bound_job(self):
        self.crosses(ratios("latency-bound", "TCP"))
        self.crosses(ratios("latency-bound", "eth0"))
        self.close(ratios("latency-bound", "no shm")[0], 1.25, 0.04)
        for case in ("HDR", "slot", "link"):
            self.close(ratios("latency-bound", case)[0], 1, 0.05)
        self.assertTrue(0.8 < ratios("latency-bound", "HDR, 2018")[0]
                        / ratios("latency-bound", "HDR")[0] < 1)

    def test_faults_of_a_bandwidth_bound_job(self):
        self.crosses(ratios("bandwidth-bound", "slot"))
        self.crosses(ratios("bandwidth-bound", "eth0"))
        self.close(ratios("bandwidth-bound", "no shm")[0], 2.5, 0.15)
        self.assertTrue(1.5 < ratios("bandwidth-bound", "link")[0] <= 100 / 50)
        self.close(ratios("bandwidth-bound", "TCP")[0], 100 / 80, 0.05)
        halo = ["bench", "halo", "--mpi", "intel-2019", "--ppn", "full", "--sizes", "256KiB",
                "--iterations", 2, "--set", "pattern.compute=30us", "--on"]
        slow = self.row(*halo, "ib-hdr", "--env", "UCX_TLS=tcp,sm,self",
                        "--set", "node.nic.ip.bandwidth=40Gbit/s")
        self.close(slow["time_us"] / self.row(*halo, "ib-edr")["time_us"], 2.5, 0.1)

    def test_two_ping_pongs_tell_every_fault_from_the_others(self):
        small, large = figures("first-test", SMALL), figures("first-test", LARGE)
        kernel = figures("first-test", SMALL, "cpu_kernel_us")
        rate = figures("first-test", LARGE, "bandwidth_MBps")
        signs = {case: (small[case] > 1.1 * small["healthy"], kernel[case] > 0, rate[case] < 125,
                        large[case] > 1.1 * large["healthy"]) for case in small}
        self.assertEqual(signs, {"healthy": (0, 0, 0, 0), "no shm": (0, 0, 0, 0),
                                 "TCP": (1, 1, 0, 1), "eth0": (1, 1, 1, 1),
                                 "slot": (0, 0, 0, 1), "link": (0, 0, 0, 1)})
        inside = figures("second-test", SMALL)
        self.assertTrue(inside["healthy"] < 0.4 * small["healthy"] < inside["no shm"] / 1.8)
        looped = figures("second-test", LARGE)
        self.close(looped["link, through the adapter"], looped["no shm"], 0.01)
        self.assertGreater(looped["slot, through the adapter"], 4 * looped["no shm"])
