"""The worked purchase studies run from any folder, and their text says what their rows show."""

import re

from support import ROOT, Case


class PurchaseStudies(Case):
    def study(self, name):
        document = self.document("run", name)
        return document, {row["option"]: row for row in document["rows"]}

    def test_a_network_for_lammps(self):
        document, rows = self.study("buy-network")
        self.assertEqual(sum("shared cores" in warning for warning in document["warnings"]), 1)
        rdma = [rows[name] for name in ("100G RoCE", "EDR InfiniBand", "HDR InfiniBand")]
        times = [row["time_us"] for row in rdma]
        self.assertLess(max(times) / min(times), 1.03)
        for row in rdma:
            self.assertLess(row["gain_perfect_network"], 0.1)
            self.assertGreater(row["gain_double_cpu"], 0.4)
        more = rows["10G Ethernet, 12 nodes"]
        self.assertGreater(more["time_us"], max(times))
        self.assertGreater(more["price_usd"],
                           max(row["price_usd"] for row in rows.values() if row["nodes"] == 8))
        self.assertLess(abs(more["fit_error"]), 0.03)

    def test_taper_against_more_nodes(self):
        document, rows = self.study("buy-taper")
        within = [name for name, row in rows.items() if row["verdict"] != "over budget"]
        self.assertEqual([name for name in within if "full" in name], ["full tree, 100 nodes"])
        self.assertIn("4:1 taper, 112 nodes", within)
        full, tapered = rows["full tree, 100 nodes"], rows["4:1 taper, 112 nodes"]
        self.assertTrue(0.95 < tapered["time_us"] / full["time_us"] < 1)
        self.assertLess(tapered["workload_1_us"], full["workload_1_us"])
        self.assertGreater(tapered["workload_2_us"], 1.1 * full["workload_2_us"])
        self.assertIs(rows[min(within, key=lambda name: rows[name]["workload_2_us"])], full)
        self.assertEqual(document["warnings"], [])

    def test_nics_for_a_training_step(self):
        document, _ = self.study("buy-nics")
        one, two, four, eight = rows = document["rows"]
        gains = [1 - more["time_us"] / fewer["time_us"] for fewer, more in zip(rows, rows[1:])]
        self.assertEqual(gains, sorted(gains, reverse=True))
        self.assertTrue(gains[0] > 0.03 and 0 < gains[2] < 0.02, gains)
        self.assertGreater(eight["cost_per_job_usd"],
                           max(two["cost_per_job_usd"], four["cost_per_job_usd"]))
        self.assertLess(eight["price_usd"], 1.07 * one["price_usd"])
        self.assertEqual(document["warnings"], [])

    def test_an_option_takes_away_the_conclusions_that_it_may_upset(self):
        self.write("own.cfg", 'bench = "halo"; on = "ideal-100g"; cost = true; after = "So buy.";')
        self.assertIn("So buy.", self.run_wirelag("run", "own.cfg", "--sensitivity").stdout)
        self.assertNotIn("So buy.", self.run_wirelag("run", "own.cfg", "--nodes", 4).stdout)

    def test_the_manuals_example_is_sound(self):
        manual = (ROOT / "docs/guides/buying.md").read_text()
        (example,) = re.findall(r"```cfg mix.cfg\n(.*?)```", manual, re.S)
        self.assertEqual(self.document("check", self.write("example.cfg", example))["warnings"], [])
