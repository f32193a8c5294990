"""Costs, searches, mixes, sensitivities and intervals, against closed forms."""

import csv
import io
import json
import math
import statistics

from support import STAR, Case, settings

ROUNDS, COMPUTE, SIZE = 10, 20, 4000  # of the ping-pong; us, bytes
HOURS = 8766


class Decision(Case):
    def ping_pong(self):
        return self.trace(f"compute {COMPUTE * 1000}; send 1 0 {SIZE}; recv 1 0 {SIZE};" * ROUNDS,
                          f"recv 0 0 {SIZE}; send 0 0 {SIZE};" * ROUNDS)

    def system(self, name, rate=1, node=1000, switch=0, more=""):
        """As STAR, at `rate` GB/s. A node draws 100 W, and cables and adapters are free."""
        free = 'price = 0; power = "0 W";'
        price = f'price = "{node}";'
        return self.write(name, f"""base = "ideal-100g"; {more}
            node = {{ {price} power = "100 W"; nic = {{ latency = "1 ps"; {free} }}; }};
            fabric = {{ topology = "single-switch"; switch = {{ price = {switch}; power = "0 W"; }};
                link = {{ bandwidth = "{rate} GB/s"; latency = "999999 ps"; {free} }}; }};""")

    @staticmethod
    def time(latency=2, rate=1, overhead=0, compute=COMPUTE):
        return ROUNDS * (compute + 2 * (latency + SIZE / 1000 / rate + overhead))

    def answer(self, *arguments):
        document = self.document(*arguments)
        return document, " ".join(document["answer"] + document["caveats"])

    def verdicts(self, *arguments):
        return [row["verdict"] for row in self.rows(*arguments)]


class Sensitivity(Decision):
    def test_each_gain_and_tolerance_is_the_closed_form(self):
        row = self.row("replay", self.ping_pong(), *STAR, "--sensitivity",
                       *settings(node__nic__send_overhead="500ns"))
        whole = self.time(overhead=0.5)
        self.close(row["time_us"], whole)
        for key, time in {"half_latency": self.time(latency=1, overhead=0.5),
                          "half_overhead": self.time(overhead=0.25),
                          "double_link": self.time(rate=2, overhead=0.5),
                          "double_pcie": whole,
                          "double_cpu": self.time(compute=COMPUTE / 2, overhead=0.5)}.items():
            self.close(row[f"gain_{key}"], 1 - time / whole, 1e-4)
        self.assertEqual(row["ranking"], ["double_cpu", "double_link", "half_latency",
                                          "half_overhead", "double_pcie"])
        self.close(row["perfect_network_us"], ROUNDS * COMPUTE)
        for loss in (1, 2, 5):
            self.close(row[f"tolerance_{loss}_us"], loss / 100 * whole / (2 * ROUNDS), 0.006)

    def test_latency_that_hides_behind_compute_is_tolerated_whole(self):
        trace = self.trace("send 1 0 1000", "irecv 0 0 1000; compute 5e6; waitall")
        row = self.row("replay", trace, *STAR, "--sensitivity")
        self.assertEqual(row["gain_half_latency"], 0)
        for loss in (1, 2, 5):
            self.close(row[f"tolerance_{loss}_us"], 5000 * (1 + loss / 100) - 3, 0.005)

    def test_a_job_without_messages_has_no_limit(self):
        document, text = self.answer("replay", self.trace("compute 1e6", "compute 1e6"), *STAR,
                                     "--sensitivity")
        self.assertIsNone(document["rows"][0]["tolerance_5_us"])
        self.assertIn("Even 1 s of added latency", text)

    def test_a_failure_in_the_search_costs_only_a_tolerance(self):
        """Rank 2's message takes 3 crossings, and rank 1's one and 30 us. Rank 0 sticks if it takes
        rank 1's first, as it does on links of 20 us."""
        trace = self.trace("recv -333 0 8; recv 1 0 8; compute 1e7", "compute 3e4; send 0 0 8",
                           "send 3 0 8; recv 3 0 8; send 0 0 8", "recv 2 0 8; send 2 0 8")
        done = self.run_wirelag("replay", trace, *STAR, "--sensitivity", "--json",
                                "--ppn", "1,4", status=3)
        document = json.loads(done.stdout)
        stuck, inside = document["rows"]
        self.assertEqual([stuck[f"tolerance_{loss}_us"] for loss in (1, 2, 5)], [None] * 3)
        self.close(stuck["gain_double_cpu"], 0.5, 0.001)
        self.close(inside["time_us"], 10030, 0.001)
        self.assertIn("(1 ppn), so a tolerance there is unknown", document["answer"][-1])

    def test_a_slow_slot_ranks_first(self):
        row = self.row("bench", "bandwidth", "--on", "ideal-100g", "--sizes", "4MiB",
                       "--sensitivity", *settings(node__nic__slot="pci-64-66"))
        self.assertEqual(row["ranking"][0], "double_pcie")
        self.close(row["gain_double_pcie"], 0.5, 0.001)

    def test_a_graphs_own_cables_are_changed_too(self):
        system = self.write("pair.cfg", """base = "ideal-100g"; fabric = { topology = "graph";
            hosts = ["a", "b"];
            links = ({ from = "a"; to = "b"; latency = "2 us"; bandwidth = "1 GB/s"; }); };""")
        row = self.row("replay", self.ping_pong(), "--on", system, "--sensitivity")
        self.close(row["gain_half_latency"], 1 - self.time(latency=1) / self.time())
        self.close(row["gain_double_link"], 1 - self.time(rate=2) / self.time())

    def test_so_are_a_groups_cables_and_a_listed_slot(self):
        system = self.write("mixed.cfg", """base = "ideal-100g";
            node = { groups = ({ count = 3; bandwidth = "1 GB/s"; });
                     links = ({ from = "socket0"; to = "nic0"; slot = "pcie4-x16"; }); };
            fabric = { topology = "single-switch"; link = { latency = "1 us"; }; };""")
        row = self.row("replay", self.ping_pong(), "--on", system, "--sensitivity")
        self.close(row["gain_double_link"], 1 - self.time(rate=2) / self.time(), 0.001)
        self.close(row["perfect_network_us"], ROUNDS * COMPUTE)
        self.assertEqual(row["machine_nodes"], 3)

    def test_the_abstract_machine(self):
        row = self.row("bench", "latency", "--loggops", "L=3000,o=500,g=0,G=0", "--sizes", 1,
                       "--sensitivity")
        self.close(row["gain_half_latency"], 1.5 / 4)
        self.close(row["gain_half_overhead"], 0.5 / 4)
        self.close(row["tolerance_5_us"], 0.2, 0.006)
        self.assertIsNone(row["gain_double_pcie"])

    def test_sizes_are_analysed_and_not_ranked(self):
        rows = self.rows("bench", "latency", *STAR, "--sizes", "8:32", "--sensitivity")
        self.assertEqual([(row["bytes"], row["verdict"]) for row in rows],
                         [(8, None), (16, None), (32, None)])


class Costs(Decision):
    def test_a_job_inside_one_node_is_said_to_compare_no_networks(self):
        command = ["replay", self.ping_pong(), "--on", "gige,ib-hdr", "--cost", "--ppn"]
        self.assertIn("say nothing of their networks", self.answer(*command, 2)[1])
        self.assertNotIn("say nothing", self.answer(*command, "1,2")[1])

    def test_a_loads_neighbours_are_said_to_need_a_larger_fabric(self):
        text = self.answer("bench", "barrier", "--on", "ib-hdr", "--load", "network", "--cost",
                           "--iterations", 1)[1]
        self.assertEqual(text.count("larger than the one that is priced"), 1)

    def test_long_times_are_in_minutes_and_hours(self):
        command = ["replay", self.ping_pong(), *STAR, "--deadline", "1.5d", "--repeat"]
        for seconds, words in ((90, "90 s"), (150, "2.5 min"), (14400, "4 h")):
            text = self.run_wirelag(*command, seconds * 1e6 / self.time()).stdout
            self.assertRegex(text, rf"36\sh[^=]*time of a job.*\n.* {words} ")

    def test_the_bill_and_the_cost_of_a_job(self):
        document = self.document("replay", self.ping_pong(), "--on",
                                 self.system("a.cfg", switch=700), "--repeat", 1e6, "--lifetime", 4,
                                 "--electricity", 0.2, "--utilisation", "50%")
        (row,) = document["rows"]
        hours = self.time() / 3600
        jobs = HOURS / 2 / hours
        self.assertEqual((row["machine_price_usd"], row["power_w"]), (2700, 200))
        self.assertEqual({part["part"]: part["count"] for part in document["parts"]},
                         {"host": 2, "adapter": 2, "cable": 2, "switch": 1})
        self.close(row["jobs_per_year"], jobs)
        self.close(row["cost_per_job_usd"], 2700 / 4 / jobs + 0.2 * hours * 0.2, 1e-4)

    def test_spare_nodes_run_more_jobs_at_once(self):
        small, large = self.rows("replay", self.ping_pong(), "--on", self.system("a.cfg"),
                                 "--vary", "fabric.nodes=2,7", "--goal", "throughput")
        self.assertEqual((large["machine_price_usd"], large["price_usd"]), (7000, 2000))
        self.close(large["jobs_per_year"], 3 * small["jobs_per_year"])
        self.assertEqual(large["verdict"], "best")

    def test_the_size_in_a_systems_file_gives_way_to_nodes(self):
        self.write("large.cfg", f'base = "{self.system("a.cfg")}"; fabric = {{ nodes = 12; }};')
        command = ["replay", self.ping_pong(), "--on", "large.cfg", "--cost"]
        for options, nodes in (([], 12), (["--nodes", 4], 4),
                               (["--nodes", 4, *settings(fabric__nodes=6)], 6)):
            self.assertEqual(self.row(*command, *options)["machine_price_usd"], 1000 * nodes)
        self.write("large.cfg", 'base = "a.cfg"; node = { groups = ({ count = 12; }); };')
        self.warned([*command, "--nodes", 4], "a machine of 12 nodes")

    def test_hardware_that_gains_nothing_is_pointed_out(self):
        command = ["bench", "halo", "--on", "ib-ndr,dgx-h100", "--nodes", 2, "--cost"]
        text = self.answer(*command, *settings(pattern__compute="1ms"))[1]
        for phrase in ("accelerators of dgx-h100 do not speed up", "ib-ndr and dgx-h100 stand idle",
                       "taken as equally fast"):
            self.assertIn(phrase, text)
        self.write("gpu.cfg", """bench = "halo"; nodes = 2; cost = true; set = "pattern.flops=1e6";
            offers = ({ label = "CPU"; on = "ib-ndr"; ppn = 2; set = "node.cpu.cores=1"; },
                      { label = "GPU"; on = "dgx-h100"; memory = "device"; });""")
        self.assertNotRegex(self.answer("run", "gpu.cfg")[1], "speed up|idle|equally")

    def test_a_quote_that_is_a_thousand_times_off_is_questioned(self):
        for typed in ("235,000", "1,235,000"):
            self.write("q.cfg", f'offers = ({{ on = "gige"; quote = {typed}; }});')
            self.refused(["run", "q.cfg"], f"write {typed.replace(',', '')} if it parts thousands")
        self.warned(["bench", "allreduce", "--on", "ib-hdr", "--nodes", 16, "--sizes", 8,
                     "--quote", "ib-hdr=235.000"], "is quoted at 235 USD")

    def test_a_newcomers_slips_get_useful_hints(self):
        self.refused(["bench", "pingpong", "--on", "gige"], 'did you mean "latency"?')
        self.refused(["show", "gige", "--set", "fabric.taper=2"], "fabric.oversubscription")
        self.refused(["bench", "latency", "--on", "gige", "--vary", "latency=1us,2us"],
                     "fabric.link.latency", "node.nic.latency")
        self.refused(["replay", self.trace("compute 1"), "--on", "gige", "ib-hdr"], "with commas")

    def test_an_unknown_price_stays_unknown_until_it_is_quoted(self):
        command = ["replay", self.ping_pong(), "--budget", "5k", "--on",
                   self.system("a.cfg") + "," + self.system("b.cfg", rate=2, node="unknown")]
        document, text = self.answer(*command)
        row = document["rows"][1]
        self.assertEqual((document["best"], row["verdict"]), ("a.cfg", "price unknown"))
        self.assertEqual([row[key] for key in ("machine_price_usd", "cost_per_job_usd", "pareto")],
                         [None] * 3)
        self.assertIn("The price of b.cfg is unknown", text)
        row = self.rows(*command, "--quote", "b.cfg=$4,500")[1]
        self.assertEqual((row["machine_price_usd"], row["verdict"]), (4500, "best"))

    def three(self):
        """They cost $2,000, $3,000 and $4,000, and take 320, 280 and 400 us."""
        return ["replay", self.ping_pong(), "--on", ",".join([
            self.system("a.cfg"), self.system("b.cfg", rate=2, node=1500),
            self.system("c.cfg", rate=0.5, node=2000)])]

    def test_a_budget_buys_the_fastest_and_a_deadline_the_cheapest(self):
        self.assertEqual([row["pareto"] for row in self.rows(*self.three(), "--cost")],
                         [True, True, False])
        self.assertEqual(self.verdicts(*self.three(), "--budget", 3000),
                         ["beaten", "best", "over budget"])
        self.assertEqual(self.verdicts(*self.three(), "--budget", 2999),
                         ["best", "over budget", "over budget"])
        self.assertEqual(self.verdicts(*self.three(), "--deadline", "350us"),
                         ["best", "beaten", "misses the deadline"])
        text = self.answer(*self.three(), "--deadline", "321us")[1]
        self.assertIn("Whether a.cfg meets the deadline is too close to call", text)
        self.assertIn("safely is b.cfg, which costs $3,000 and takes 280 us", text)

    def test_it_says_when_nothing_fits(self):
        document, text = self.answer(*self.three(), "--budget", 100)
        self.assertIsNone(document["best"])
        self.assertIn("No option is within the budget of $100. The cheapest is a.cfg", text)
        text = self.answer(*self.three(), "--budget", 2500, "--deadline", "300us")[1]
        self.assertIn("The fastest within the budget is a.cfg", text)

    def test_more_nodes_on_a_cheaper_network_can_win(self):
        """A ring's borders are points, so only the compute divides."""
        document = self.document(
            "bench", "halo", "--sizes", 1000, "--nodes", "4,8", "--budget", 8000, "--on",
            self.system("slow.cfg") + "," + self.system("fast.cfg", rate=2, node=2000),
            *settings(pattern__dimensions=1, pattern__compute="100us"))
        self.all_close([row["time_us"] for row in document["rows"]], [104, 54, 103, 53], 1e-4)
        self.assertEqual(document["best"], "slow.cfg, 8 nodes")


class Mixes(Decision):
    def mix(self, top=""):
        return self.write("mix.cfg", f"""{top}
            offers = ({{ label = "<b>A"; on = "{self.system("a.cfg")}"; quote = "9k"; }},
                      {{ label = "=1+1"; on = "{self.system("b.cfg", rate=2)}"; }});
            mix = ({{ replay = "{self.ping_pong()}"; weight = 3; }},
                   {{ bench = "latency"; sizes = 8000; weight = 1; }});""")

    def test_an_option_that_an_entry_overrules_is_told_of(self):
        study = self.write("own.cfg", """bench = "latency"; sizes = 8; on = "ib-hdr";
            set = "node.nic.latency=1ns";
            offers = ( { label = "A"; set = "fabric.link.latency=1us"; } );""")
        self.warned(["run", study, "--set", "fabric.link.latency=2us"], "in spite of --set")
        self.warned(["run", study, "--vary", "fabric.link.latency=2us,3us"], "in spite of --vary")
        self.assertEqual(self.document("run", study, "--set", "node.nic.latency=2ns")["warnings"],
                         [])

    def test_weights_count_runs(self):
        rows = self.rows("run", self.mix())
        self.all_close([row["time_us"] for row in rows], [3 * 320 + 10, 3 * 280 + 6], 1e-5)
        self.assertEqual([row["machine_price_usd"] for row in rows], [9000, 2000])

    def test_weights_as_shares_of_the_first_options_time(self):
        rows = self.rows("run", self.mix('weights = "time";'))
        self.all_close([row["time_us"] / 3.6e9 for row in rows],
                       [1, 0.75 * 280 / 320 + 0.25 * 6 / 10], 1e-5)

    def small_and_large(self, top="", of_small=""):
        """Machines of 4 and 8 nodes, for two workloads of 2 ranks."""
        return self.write("sizes.cfg", f"""{top} on = "{self.system("a.cfg")}";
            offers = ({{ label = "A"; nodes = 4; quote = "4k"; set = "node.cpu.speed=1"; }},
                      {{ label = "B"; nodes = 8; quote = "8k"; }});
            mix = ({{ replay = "{self.ping_pong()}"; label = "small"; {of_small} }},
                   {{ bench = "latency"; sizes = 8000; nodes = 2; weight = 3; }});""")

    def test_a_share_of_time_is_of_the_whole_machine(self):
        rows = self.rows("run", self.small_and_large('weights = "time";'))
        self.all_close([row["time_us"] / 3.6e9 for row in rows], [1, 0.5])
        self.all_close([row["jobs_per_year"] / HOURS for row in rows], [0.8, 1.6])

    def test_a_workload_cannot_enlarge_an_offer(self):
        self.write("wide.cfg", """offers = ({ label = "A"; on = "gige"; nodes = 4; });
            mix = ({ bench = "barrier"; nodes = 6; });""")
        self.refused(["run", "wide.cfg"], "takes 6 nodes, and the machine has 4")

    def test_a_workload_that_hides_an_offers_setting_is_told_of(self):
        self.warned(["run", self.small_and_large(of_small='set = "node.cpu.speed=2";')],
                    '"small" and the offer "A" set the same key')

    def test_a_warning_says_where_it_is_true(self):
        self.warned(["run", self.small_and_large()], "2 of the 8 nodes (for small, on B)")

    def test_a_quote_with_an_offers_label_replaces_its_own(self):
        command = ["run", self.small_and_large(), "--quote"]
        self.assertEqual([row["machine_price_usd"] for row in self.rows(*command, "B=7k")],
                         [4000, 7000])
        self.warned([*command, "a.cfg=7k"], '"B" keeps its own quote')
        self.refused([*command, "C=7k"], "names no option")

    def quoted(self):
        return self.write("quoted.cfg", f"""bench = "barrier"; nodes = 2;
            on = ["{self.system("a.cfg")}", "{self.system("b.cfg")}"];
            quote = ["a.cfg=3k", "b.cfg=4k"];""")

    def test_a_quote_replaces_only_that_of_its_machine(self):
        command = ["run", self.quoted(), "--quote", "a.cfg=5k"]
        for each in ([*command, "--save-scenario", "saved.cfg"], ["run", "saved.cfg"]):
            self.assertEqual([row["machine_price_usd"] for row in self.rows(*each)], [5000, 4000])
        self.refused([*command, "--quote", "a.cfg=6k"], "two quotes")
        self.assertEqual(self.row(*command, "--on", "a.cfg")["machine_price_usd"], 5000)

    def test_a_files_quote_is_questioned_when_options_change_its_machine(self):
        command = ["run", self.quoted()]
        self.warned([*command, "--nodes", 4], '"b.cfg" keeps this quote, which may not cover nodes')
        self.warned([*command, "--set", "node.nic.count=2"], "may not cover set node.nic.count")
        for options in (["--on", "b.cfg,a.cfg", "--set", "mpi.progress=spin"],
                        ["--nodes", 4, "--quote", "a.cfg=6k", "--quote", "b.cfg=8k"]):
            self.assertEqual(self.document(*command, *options)["warnings"], [])

    def test_a_saved_option_that_an_offer_overrules_is_told_of(self):
        self.write("over.cfg", f'kind = "scenario"; base = "{self.mix()}"; on = "gige";')
        self.warned(["run", "over.cfg"], "keeps its own on, in spite of over.cfg:1")

    def test_a_workload_that_hides_a_list_or_a_library_is_told_of(self):
        self.write("hidden.cfg", """on = "gige"; vary = "fabric.link.latency=1us,2us";
            offers = ({ label = "A"; mpi = "mpich-4"; ppn = [1, 2]; });
            mix = ({ bench = "barrier"; nodes = 2; ppn = 1;
                     set = ["fabric.link.latency=3us", "mpi=openmpi-4.1"]; });""")
        warnings = "\n".join(self.document("run", "hidden.cfg")["warnings"])
        for phrase in ("in spite of this vary", "the offer's mpi", "the offer's ppn"):
            self.assertIn(phrase, warnings)

    def test_a_workload_cannot_change_a_price(self):
        self.refused(["run", self.small_and_large(of_small='set = "node.price=5";')],
                     "different hardware or prices")

    def test_every_form_has_the_answer_and_labels_stay_text(self):
        command = ["run", self.mix(), "--sensitivity"]
        first = self.document(*command)["answer"][0]
        text = self.run_wirelag(*command, "-o", "report").stdout
        self.assertIn(first, " ".join(text.split())[:300])
        page = (self.folder / "report/report.html").read_text()
        self.assertTrue(first in page and "&lt;b&gt;A" in page and "<b>A" not in page)
        for plot in ("pareto", "times", "sensitivity"):
            self.assertTrue((self.folder / f"report/{plot}.svg").is_file(), plot)
        rows = list(csv.DictReader(io.StringIO((self.folder / "report/results.csv").read_text())))
        self.assertEqual(rows[1]["option"], "'=1+1")
        self.close(float(rows[1]["workload_2_us"]), 6, 1e-5)

    def test_shards_and_a_saved_scenario_give_the_same_rows(self):
        command = ["replay", self.ping_pong(), "--on", self.system("a.cfg"), "--sensitivity",
                   "--vary", "fabric.link.bandwidth=1GB/s,2GB/s", "--budget", "2,500",
                   "--quote", "a.cfg, fabric.link.bandwidth=2GB/s=3k"]
        whole = self.document(*command)
        for shard in (1, 2):
            self.run_wirelag(*command, "--shard", f"{shard}/2", "-o", f"part{shard}")
        self.assertEqual(self.document("merge", "part1", "part2", "-o", "all"), whole)
        self.run_wirelag(*command, "--save-scenario", "saved.cfg")
        self.assertEqual(self.rows("run", "saved.cfg"), whole["rows"])

    def test_offers_that_do_other_jobs_get_a_warning(self):
        for own, count in (('load = "cpu";', 1), ('model = "loggp";', 1), ('load = "idle";', 0),
                           ('set = "pattern.compute=1us";', 1), ('progress = "yield";', 0)):
            self.write("s.cfg", 'bench = "halo"; on = "gige"; sizes = 8; iterations = 1;\n'
                                f'offers = ({{ label = "A"; }}, {{ label = "B"; {own} }});')
            warnings = str(self.document("run", "s.cfg")["warnings"])
            self.assertEqual(warnings.count('"A" and "B" differ in'), count, own)

    def test_bad_input_is_refused(self):
        command = ["replay", self.ping_pong(), "--on", self.system("a.cfg")]
        for options, phrase in [
                (["--budget", "1,5"], "not a sum of US dollars"),
                (["--deadline", 5], "has no unit"),
                (["--utilisation", 80], "0.1% to 100%"),
                (["--goal", "speed"], "throughput"),
                (["--quote", "z=5"], "names no option"),
                (["--quote", 5, "--nodes", "2,4"], "total of one machine"),
                (["--cost", "--load", "idle,cpu"], "another job"),
                (["--cost", "--per-rank"], "adds nothing"),
                (["--cost", "--nodes", "2,2"], "listed twice"),
                (["--fit"], "needs --nodes"),
                (["--sized-for", 4], "is for patterns"),
                (["--weights", "time"], "is for a mix")]:
            self.refused(command + options, phrase)
        self.refused(["bench", "latency", *STAR, "--cost"], "--sizes")
        self.refused(["bench", "uniform", *STAR, "--cost", *settings(bench__offered_load=0.5)],
                     "no fixed job")
        self.refused(["run", "ucx-transport", "--cost"], "several studies")
        for entry, phrase in [('weight = 0;', "out of range"), ('on = "gige";', "is not for"),
                              ('wieght = 1;', "weight")]:
            self.write("bad.cfg", f'on = "ib-hdr";\nmix = ({{ bench = "barrier"; {entry} }});')
            self.refused(["check", "bad.cfg"], "bad.cfg:2", phrase)


class Sizes(Decision):
    def plane(self, side):
        """A square domain on side x side ranks; the whole has 160 ms of compute a step."""
        def actions(rank):
            x, y = rank % side, rank // side
            text = f"compute {16e7 / side ** 2};"
            for tag, (dx, dy) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)]):
                to, source = ((x + k * dx) % side + (y + k * dy) % side * side for k in (1, -1))
                text += f"irecv {source} {tag} {8e6 / side}; isend {to} {tag} {8e6 / side};waitall;"
            return (text + "allreduce 1 0;") * 2
        return self.trace(*map(actions, range(side ** 2)), name=f"plane{side}.txt")

    def test_a_fitted_pattern_matches_the_recording_that_it_never_saw(self):
        document, text = self.answer("replay", self.plane(4), *STAR, "--fit", "--nodes", "16,64")
        recorded, fitted = document["rows"]
        self.assertEqual((recorded["basis"], fitted["basis"]), ("recording", "fitted pattern"))
        self.close(fitted["time_us"], self.row("replay", self.plane(8), *STAR)["time_us"])
        self.close(fitted["fit_error"], 0)
        self.assertIn("a grid of 4x4. Other sizes run a pattern fitted to it", text)

    def test_the_fits_error_shows_what_it_misses(self):
        """The pattern waits for a message in the step that sends it; this ring waits later."""
        ring = self.trace(*(f"send {(rank + 1) % 4} 0 8; barrier; recv {(rank - 1) % 4} 0 8"
                            for rank in range(4)))
        lone = self.trace(*["barrier"] * 4, name="barrier.txt")
        barrier = self.row("replay", lone, *STAR)["time_us"]
        document, text = self.answer("replay", ring, *STAR, "--fit", "--nodes", 8)
        (row,) = document["rows"]
        self.close(row["fit_error"], 2 / barrier, 0.02)
        self.assertIn("a poor fit", text)

    def test_a_trace_that_is_no_grid_is_refused(self):
        trace = self.trace("".join(f"send {peer} 0 1000;" for peer in range(1, 11)),
                           *["recv 0 0 1000"] * 10)
        self.refused(["replay", trace, *STAR, "--fit", "--nodes", 22], "20% of", "--recordings")

    def test_each_machine_replays_the_largest_recording_that_it_holds(self):
        command = ["replay", self.plane(2), "--recordings", self.plane(4), *STAR]
        document, text = self.answer(*command, "--nodes", "4,12,16")
        self.assertEqual([(entry["ranks"], entry["at_once"]) for entry in document["workloads"]],
                         [(4, 1), (4, 3), (16, 1)])
        self.assertIn("at 4 and 16 ranks", text)
        self.assertEqual([row["nodes"] for row in self.rows(*command)], [4, 16])


class Uncertainty(Decision):
    def test_seeds_give_students_interval(self):
        command = ["bench", "alltoall", "--on", "ideal-100g", "--nodes", 16, "--sizes", "64KiB",
                   *settings(fabric__routing="ecmp")]
        times = [row["time_us"] for row in self.rows(*command, "--seed", "1,2,3")]
        self.assertGreater(statistics.stdev(times), 0)
        row = self.row(*command, "--seed", "1,2,3", "--cost")
        self.close(row["time_us"], statistics.mean(times))
        self.close(row["ci_high_us"] - row["time_us"],
                   4.303 * statistics.stdev(times) / math.sqrt(3), 0.001)
        document, text = self.answer(*command, "--cost")
        self.assertIn("one seed cannot show", text)
        self.assertIsNone(document["rows"][0]["ci_low_us"])

    def calibrated(self, name, rate, residual=0):
        """One draw adds a tenth to the latency, and the other takes it off."""
        return self.system(name, rate, more=f"""calibration = {{ residual = {residual};
            parameters = ({{ key = "fabric.link.latency"; value = "999999 ps"; spread = 0.1;
                             draws = [1.1, 0.9]; }}); }};""")

    def test_a_calibrations_draws_and_residual_carry_through(self):
        document, text = self.answer("replay", self.ping_pong(), "--cost", "--on",
                                     self.calibrated("a.cfg", 1, residual=0.025))
        self.close(document["rows"][0]["ci_high_us"] - 320, 1.96 * math.hypot(4, 3), 0.001)
        self.assertNotIn("No calibration", text)

    def test_two_calibrations_hide_a_difference_that_one_does_not(self):
        """320 us against 312.7, where each is good to 7.8."""
        command = ["replay", self.ping_pong(), "--budget", "1M", "--on"]
        one, other = self.calibrated("a.cfg", 1), self.calibrated("b.cfg", 1.1)
        self.assertEqual(self.verdicts(*command, f"{one},{other}"), ["too close to call", "best"])
        self.assertEqual(self.verdicts(*command, one, "--vary",
                                       "fabric.link.bandwidth=1GB/s,1.1GB/s"), ["beaten", "best"])

    def test_the_margin_and_the_missing_calibration_are_stated(self):
        command = ["replay", self.ping_pong(), "--budget", "1M", "--on",
                   self.system("a.cfg") + "," + self.system("b.cfg", rate=1.02, node=1200)]
        text = self.answer(*command)[1]
        self.assertIn("too close to call. Choosing a.cfg would save $400", text)
        self.assertIn("No calibration stands behind a.cfg and b.cfg", text)
        self.assertEqual(self.verdicts(*command, "--margin", 0), ["beaten", "best"])


class FailedRuns(Decision):
    def command(self, *limits):
        """Both ranks send first, which deadlocks where the message is not eager."""
        trace = self.trace("send 1 0 4000; recv 1 0 4000", "send 0 0 4000; recv 0 0 4000")
        systems = [self.system(f"{limit}.cfg", more=f"""mpi = {{ matching = "on-arrival";
            rdma = {{ eager_limit = {limit}; }}; }};""") for limit in limits]
        return "replay", trace, "--on", ",".join(systems), "--budget", "1M", "--sensitivity"

    def test_the_other_options_keep_their_figures_but_none_is_chosen(self):
        document = self.document(*self.command(8000, 0, 9000), "-o", "page", status=3)
        self.assertEqual([(row["option"], row["verdict"]) for row in document["rows"]],
                         [("8000.cfg", None), ("9000.cfg", None), ("0.cfg", "failed")])
        self.assertIn("deadlock", document["rows"][2]["failed"])
        self.assertIsNone(document["best"])
        self.assertIn("failed on 0.cfg", document["answer"][0])
        for row in document["rows"][:2]:
            self.close(row["time_us"], 2 + 4)
            self.close(row["gain_double_link"], 2 / 6, 1e-3)
        self.assertRegex(self.run_wirelag(*self.command(0, 8000), status=3).stdout,
                         r"\n8000.cfg +6 us.*\n0.cfg .*failed\n")

    def test_if_every_option_fails_there_are_no_rows(self):
        self.refused(self.command(0, 1), "deadlock", status=3)
