"""The bundled systems behave as such networks are known to, and every figure has a source."""

import re

from support import ROOT, Case, settings

# The range of small-message MPI latency in us, and of streaming bandwidth in MB/s.
KNOWN = {
    "gige": ((25, 60), (110, 118)),
    "10gbe": ((10, 25), (1100, 1180)),
    "ib-ddr": ((1.5, 3), (1400, 2000)),
    "ib-qdr": ((1.3, 1.7), (3000, 4000)),
    "roce-100": ((1.3, 2.5), (11500, 12500 * 4096 / 4178)),
    "ib-fdr": ((1.0, 1.2), (5700, 6800)),
    "ib-edr": ((0.9, 1.1), (11500, 12500)),
    "ib-hdr": ((1.0, 1.2), (23000, 25000)),
    "ib-ndr": ((1.0, 1.5), (45000, 50000)),
    "omni-path": ((0.9, 1.1), (11500, 12500)),
    "slingshot": ((1.8, 2.5), (22000, 25000)),
    "aws-efa": ((15, 17), (11000, 12500)),
    # From host memory. UCX stripes one message over two adapters, and cxi uses one.
    "stampede-phi": ((1.0, 1.3), (5700, 6800)),
    "dgx-a100": ((1.0, 2.0), (23000, 2 * 25000)),
    "dgx-h100": ((1.0, 2.0), (45000, 2 * 50000)),
    "mi300x": ((1.0, 2.0), (45000, 2 * 50000)),
    "gh200": ((1.8, 2.5), (22000, 25000)),
    "mi250x": ((1.8, 3.0), (22000, 25000)),
    "myrinet-2000": ((2.6, 3.2), (240, 250)),
    "quadrics": ((1.22, 3), (870, 920)),
    "dolphin": ((3.2, 5), (250, 326)),
    "ideal-100g": ((1.0, 1.001), (12495, 12500)),
}
FIELD_CASES = {"loaded-latency", "phi-verbs", "provider-overhead", "reduce-768", "ucx-transport"}
REDUCED = {"busy-cores": ["--sizes", "1MiB"], "taper": ["--sizes", "1KiB"]}

QUOTE = """format = 1;
base = "ib-hdr";
description = "Our 2027 quote, option B";
node = {
  cpu = "epyc-9654";  sockets = 2;
  nic = { model = "connectx-7"; count = 2; slot = "pcie5-x16"; };
};
fabric = {
  topology = "fat-tree";  nodes = 512;  oversubscription = 2;
  link = { model = "ib-ndr"; latency = "25 ns"; };
};
mpi = "openmpi-4.1";
"""


class Catalogue(Case):
    def test_idle_latency_and_bandwidth_are_as_known(self):
        self.assertEqual({row["name"] for row in self.rows("list", "systems")}, set(KNOWN))
        for system, (latency, bandwidth) in KNOWN.items():
            small = self.row("bench", "latency", "--on", system, "--sizes", 8)["time_us"]
            large = self.row("bench", "bandwidth", "--on", system, "--sizes", "4MiB")
            self.assertTrue(latency[0] <= small <= latency[1], (system, small))
            self.assertTrue(bandwidth[0] <= large["bandwidth_MBps"] <= bandwidth[1], large)

    def test_every_bundled_file_is_valid_and_every_figure_is_sourced(self):
        files = [*ROOT.glob("models/*/*.cfg"), *ROOT.glob("topologies/*.cfg")]
        self.assertEqual(self.document("check", *files)["warnings"], [])
        for path in files:
            for line in path.read_text().splitlines():
                if re.match(r'\s*(?!format|nic|link|switch)\w+ = "?\d', line) \
                        and not line.startswith("description"):
                    self.assertRegex(line, "# (source: |estimate|by definition)", path)

    def test_every_bundled_scenario_runs(self):
        """The field cases take longer, and have tests of their own. Here each makes one run."""
        for scenario in self.rows("list", "scenarios"):
            if scenario["name"] in ("buy-network", "buy-taper", "buy-nics"):
                continue  # test_purchase_studies.py runs these whole
            if scenario["name"] in FIELD_CASES:
                self.assertEqual(self.document("check", scenario["name"])["warnings"], [])
                shards = self.document("run", scenario["name"], "--dry-run")["runs"]
                rows = self.rows("run", scenario["name"], "--shard", f"{shards}/{shards}")
                self.assertTrue(rows and all(row["time_us"] > 0 for row in rows))
                continue
            document = self.document("run", scenario["name"], *REDUCED.get(scenario["name"], []))
            self.assertEqual(["unstable" in warning for warning in document["warnings"]],
                             [True] if scenario["name"] == "taper" else [])
            self.assertTrue(all(row["time_us"] > 0 for row in document["rows"]))

    def test_an_adapter_that_ucx_cannot_drive_keeps_its_layer_under_any_mpi(self):
        def layer(system, *options):
            row = self.row("bench", "latency", "--on", system, "--sizes", 8, *options)
            return {choice["kind"]: choice["detail"] for choice in row["choices"]}["transport"]
        for system, own in (("omni-path", "psm2"), ("slingshot", "cxi"), ("aws-efa", "efa")):
            for library in ("openmpi-4.1", "mpich-4", "intel-2021"):
                self.assertEqual(layer(system, "--mpi", library), own)
            self.assertEqual(layer(system, "--mpi", "verbs"), "verbs")
            self.assertEqual(layer(system, "--set", "mpi.rdma=rxm"), "rxm")
        self.assertEqual(layer("ib-edr", "--set", "node.nic=omni-path-hfi"), "psm2")

    def test_a_system_is_assembled_from_other_parts(self):
        document = self.document("show", self.write("quote.cfg", QUOTE))
        (row,) = document["rows"]
        self.assertEqual((row["nodes"], row["cores"], row["nics"]), (512, 192, 2))
        (warning,) = document["warnings"]
        self.assertIn("the cables (ib-ndr) are faster than", warning)


class Prices(Case):
    def test_a_price_is_the_sum_of_the_parts_or_unknown(self):
        """800 nodes fill a two-level tree of 40 leaves and 20 spines, with 1,600 cables."""
        row = self.row("show", "ib-hdr", "--nodes", 800)
        self.assertEqual((row["switches"], row["links"]), (60, 1600))
        self.assertEqual(row["price_usd"], 800 * (8000 + 1200) + 60 * 20000 + 1600 * 500)
        job = self.row("bench", "barrier", "--on", "ib-hdr", "--nodes", 8,
                       "--set", "fabric.nodes=800")
        self.close(job["price_usd"], row["price_usd"] / 100)
        self.assertIsNone(self.row("show", "ib-ddr")["price_usd"])

    def test_a_tree_that_fits_one_switch_has_one(self):
        sizes = [self.row("show", "ib-hdr", "--nodes", nodes) for nodes in (2, 21, 40, 41)]
        self.assertEqual([(row["switches"], row["links"]) for row in sizes[:3]],
                         [(1, 2), (1, 21), (1, 40)])
        self.assertGreater(sizes[3]["switches"], 3)

    def test_accelerators_and_processors_count(self):
        """Eight nodes of eight adapters fill one switch."""
        figures = dict(node__chassis=(1, 7), node__cpu=(10, 6), node__accelerator=(100, 5),
                       node__nic=(1000, 4), fabric__link=(10000, 3), fabric__switch=(100000, 2))
        options = [word for part, (price, watts) in figures.items() for word in
                   settings(**{f"{part}__price": price, f"{part}__power": f"{watts} W"})]
        row = self.row("show", "dgx-h100", "--nodes", 8, *options)
        self.assertEqual(row["price_usd"], 8 * (1 + 2 * 10 + 8 * (100 + 1000 + 10000)) + 100000)
        self.assertEqual(row["power_w"], 8 * (7 + 2 * 6 + 8 * (5 + 4 + 3)) + 2)
        job = self.row("bench", "barrier", "--on", "dgx-h100", "--set", "fabric.nodes=8", *options)
        self.close(job["price_usd"], row["price_usd"] / 4)

    def test_a_nodes_own_price_replaces_those_of_its_chassis_and_processors(self):
        show = ["show", "ib-hdr", "--nodes", 40, *settings(node__price=5000, node__power="0.5kW")]
        row = self.row(*show)
        self.assertEqual(row["price_usd"], 40 * (5000 + 1200 + 500) + 20000)
        self.assertEqual(row["power_w"], 40 * (500 + 20 + 5) + 253)
        self.warned([*show, "--set", "node.cpu.price=1"], "no effect where node.price is set")

    def test_a_users_price_does_not_take_the_catalogues_year(self):
        def year(**values):
            parts = self.row("show", "ib-edr", *settings(**values))["parts"]
            return {part["part"]: part["price_years"] for part in parts}["adapter"]
        self.assertEqual(year(), "2016")
        self.assertIsNone(year(node__nic__price=5))
        self.assertEqual(year(node__nic__price=5, node__nic__price_year=2027), "2027")

    def test_what_is_unknown_is_never_zero(self):
        systems = {row["name"]: row for row in self.rows("list", "systems")}
        for name in "gige 10gbe roce-100 ib-fdr ib-edr ib-hdr ib-ndr dgx-a100 dgx-h100".split():
            self.assertTrue(all(systems[name][key]
                                for key in ("price_usd", "price_years", "power_w")), name)
        self.assertIsNone(systems["slingshot"]["price_usd"])
        self.assertRegex(self.run_wirelag("list", "systems").stdout, "slingshot +unknown")
        self.assertRegex(self.run_wirelag("show", "slingshot").stdout, "cassini +128 +unknown")
        for key, field in (("node.accelerator.price", "price_usd"), ("node.price", "price_usd"),
                           ("node.cpu.power", "power_w")):
            self.assertIsNone(self.row("show", "dgx-h100", "--set", f"{key}=unknown")[field])

    def test_every_bundled_price_has_its_year(self):
        for row in self.rows("list", "parts") + self.rows("list", "systems"):
            if row.get("price_usd"):
                self.assertTrue(row["price_years"], row)

    def test_bad_figures_are_refused(self):
        for value in ("25", "-1 W", "nan W", "inf W", "5 mW", "W", "auto"):
            self.refused(["show", "ib-hdr", "--set", f"node.nic.power={value}"], "not a power")
        self.refused(["show", "ib-hdr", "--set", "node.nic.price_year=23"], "1970")
        self.refused(["show", "ib-hdr", "--set", "node.nic.price=auto"], "node.nic.price")
