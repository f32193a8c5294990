"""Scenarios that tell a story: parts, cases, measurements and plots."""

import csv
import io
import re

from support import ROOT, Case

# Free hosts on one switch: a message takes twice the link's latency, and 1 us for 1,000 bytes.
HEAD = '''description = "A story"; bench = "latency"; on = "ideal-100g";
set = ["fabric.topology=single-switch", "fabric.link.bandwidth=1GB/s", "fabric.link.latency=1us"];
'''
STORY = HEAD + '''text = ["Opening words.", "  wirelag run story.cfg"];
sizes = [1000, 2000];
parts = (
  { name = "first"; heading = "The first part"; text = "Before."; after = "Afterwards.";
    ratio = "time_us";
    cases = (
      { label = "near";
        measured = { credit = "Ann"; fitted = false;
                     points = ( (1000, "2 us"), ("2 kB", "5 us", "fitted") ); }; },
      { label = "far"; set = "fabric.link.latency=4us"; sizes = [2000, 1000, 3000]; } ); },
  { name = "second"; sizes = 1000; vary = "fabric.link.latency=2us,3us";
    plot = ( { y = "time_us"; }, { x = "case"; y = ["cpu_wait_us", "cpu_user_us"]; } ); }
);
after = "Closing words.";
'''


class Tables(Case):
    def test_loads_stand_side_by_side_with_their_slowdown(self):
        command = ["bench", "latency", "--on", "gige", "--sizes", 8, "--load", "idle,cpu",
                   "--iterations", 3000]
        idle, loaded = self.rows(*command)
        text = self.run_wirelag(*command, "-o", "out").stdout
        self.assertRegex(text, r" idle +-+ cpu\n.*vs idle\ngige +8 B .* %.2fx\n"
                         % (loaded["time_us"] / idle["time_us"]))
        self.assertRegex(text, r"(?s)95% CI +p50 +p99.*user +kernel +wait +stolen")
        self.assertTrue((self.folder / "out/slowdown.svg").exists())

    def test_columns_that_say_nothing_are_left_out(self):
        for arguments, headings in (
                (["latency", "--on", "ideal-100g"], "time bandwidth wait"),
                (["gather", "--on", "ideal-100g", "--nodes", 8, "--iterations", 1],
                 "time t_min t_max bandwidth wait algorithm"),
                (["latency", "--on", "ib-hdr", "--progress", "interrupt", "--iterations", 1],
                 "time bandwidth user kernel asleep")):
            text = self.run_wirelag("bench", *arguments, "--sizes", 8).stdout
            self.assertEqual(text.splitlines()[2].split(), ["system", "size", *headings.split()])


class Stories(Case):
    def story(self, text=STORY):
        return self.write("story.cfg", text)

    def part(self, settings):
        return self.story(HEAD + 'parts = ( { name = "only";\n' + settings + " } );")

    def test_parts_and_cases_inherit_and_replace_options(self):
        rows = self.rows("run", self.story())
        self.assertEqual([(row["part"], row["case"]) for row in rows],
                         [("first", "near")] * 2 + [("first", "far")] * 3 + [("second", None)] * 2)
        self.all_close([row["time_us"] for row in rows], [3, 4, 10, 9, 11, 5, 7])
        self.assertEqual(rows, self.rows("run", self.story(), "--jobs", 1))

    def test_an_option_and_the_setting_that_it_stands_for_are_one(self):
        for written, typed in (('set = "mpi.progress=yield";', ["--progress", "interrupt"]),
                               ('progress = ["spin", "yield"];',
                                ["--set", "mpi.progress=interrupt"])):
            row = self.row("run", self.part(f"{written} sizes = 8;"), *typed)
            self.assertEqual(row["progress"], "interrupt")
        self.refused(["bench", "latency", "--on", "gige", "--mpi", "mpich-4", "--vary",
                      "mpi=openmpi-4.1"], "mpi is given twice")

    def test_a_part_that_discards_a_files_values_is_told_of(self):
        self.write("own.cfg", 'base = "ib-hdr"; node = { nic = { price = 5; count = 2; }; };')
        command = ["bench", "barrier", "--on", "own.cfg", "--set", "node.nic=connectx-6"]
        self.warned(command, "discards what own.cfg gives for node.nic.price;")
        self.assertEqual(self.document(*command, "--set", "node.nic.price=5")["warnings"], [])

    def test_a_replays_table_says_which_messages_its_bandwidth_counts(self):
        trace = self.trace("send 1 0 1000 2", "recv 0 0 1000 2")
        self.assertRegex(self.run_wirelag("run", self.part(f'replay = "{trace}";')).stdout,
                         "(?s)large msgs.* only those of .* or more")

    def test_an_empty_list_removes_an_inherited_option(self):
        row = self.row("run", self.part("set = []; sizes = 8;"))
        self.assertEqual(row["time_us"], self.row("bench", "latency", "--on", "ideal-100g",
                                                  "--sizes", 8)["time_us"])

    def test_a_part_can_replay_where_the_scenario_names_a_benchmark(self):
        trace = self.trace("send 1 0 1000 2", "recv 0 0 1000 2")
        self.close(self.row("run", self.part(f'replay = "{trace}";'))["time_us"], 3)

    def test_a_ratio_is_to_the_first_case_at_the_same_size(self):
        ratios = [row["ratio"] for row in self.rows("run", self.story(), "--part", "first")]
        self.all_close(ratios[:4], [1, 1, 10 / 4, 9 / 3])
        self.assertIsNone(ratios[4])

    def test_measurements_stand_beside_their_runs(self):
        rows = [row for row in self.rows("run", self.story()) if "measured_us" in row]
        self.assertEqual([(row["benchmark"], row["measured_us"], row["fitted"], row["credit"])
                          for row in rows], [("latency", 2, False, "Ann"),
                                             ("latency", 5, True, "Ann")])
        self.all_close([row["error"] for row in rows], [3 / 2 - 1, 4 / 5 - 1])

    def test_time_us_is_the_field_that_was_measured(self):
        options = ["--on", "gige", "--nodes", 8, "--sizes", 4096]
        plain = self.row("bench", "reduce", *options)
        self.assertGreater(plain["time_max_us"], 1.2 * plain["time_us"])
        rows = self.rows("run", self.story('''bench = "reduce"; on = "gige"; nodes = 8; measured = (
            { credit = "Ann"; fitted = false; field = "time_max_us"; points = ((4096, "1 ms")); },
            { credit = "Ann"; fitted = false; value = "2 ms"; } );'''))
        self.assertEqual([row["measured_field"] for row in rows], ["time_max_us", "time_us"])
        for row in rows:
            self.assertEqual(row["time_us"], plain[row["measured_field"]])
            self.assertEqual(row["time_mean_us"], plain["time_us"])
            self.close(row["error"], row["time_us"] / row["measured_us"] - 1)

    def test_points_can_follow_a_swept_setting(self):
        document = self.document("run", self.part('''sizes = 1000;
            vary = "fabric.link.latency=2us,3us";
            measured = { credit = "Ann"; fitted = true; by = "fabric.link.latency";
                         points = (("3 us", "14 us"), ("9 us", "1 us")); };'''))
        self.assertEqual([row.get("error") for row in document["rows"]], [None, -0.5])
        self.assertIn("no run answers 1 of these points", document["warnings"][0])

    def test_options_override_every_part_and_drop_measurements_that_they_outdate(self):
        kept = self.document("run", self.story(), "--sizes", "2000,4000", "--on", "ideal-100g")
        self.assertEqual({row["bytes"] for row in kept["rows"]}, {2000, 4000})
        self.assertEqual([row["measured_us"] for row in kept["rows"] if "error" in row], [5])
        self.assertEqual(kept["warnings"], [])
        changed = ["run", self.story(), "--set", "fabric.link.latency=10us"]
        rows = self.rows(*changed)
        self.all_close([row["time_us"] for row in rows], [21, 22, 22, 21, 23, 21])
        self.assertFalse(any("measured_us" in row for row in rows))
        self.warned(changed, "--set changes what the scenario's measurements were made on")
        self.warned(changed, "labels may no longer describe them")
        self.assertIn("text may not describe", self.run_wirelag(*changed).stdout)

    def test_the_text_is_in_order_and_wrapped(self):
        text = self.run_wirelag("run", self.story(STORY.replace("Before.", "word " * 60))).stdout
        self.assertRegex(text, r"(?s)^A story\n\nOpening words.\n\n  wirelag run story.cfg\n\n"
                               r"The first part\n.*word.*near +1000 B +3 us +2 us +\+50% +predicted"
                               r".*fitted.*Measured: Ann.*Afterwards.*second.*Closing words")
        self.assertEqual(max(len(line) for line in text.splitlines() if "word word" in line), 79)

    def test_cases_side_by_side_take_a_line_for_each_size(self):
        text = self.run_wirelag("run", self.story(STORY.replace(
            'ratio = "time_us";', 'ratio = "time_us"; side_by_side = true;'))).stdout
        self.assertRegex(text, r"- near +-* far\n")
        self.assertRegex(text, r"\n2000 B +4 us +5 us +-20% +f +10 us +2.50x\n")

    def test_an_inputs_values_can_stand_side_by_side(self):
        text = self.run_wirelag("run", self.part('sizes = [1000, 2000]; side_by_side = "bytes";'))
        self.assertRegex(text.stdout, r"system +1000 B +2000 B\nideal-100g +3 us +4 us\n")

    def test_csv_has_the_fields_of_every_part(self):
        lines = list(csv.DictReader(io.StringIO(
            self.run_wirelag("run", self.story(), "--csv").stdout)))
        self.assertEqual([line["fabric.link.latency"] for line in lines[4:]], ["", "2us", "3us"])
        self.assertEqual([line["fitted"] for line in lines[:3]], ["false", "true", ""])

    def test_plots_sit_in_their_parts_and_stale_ones_go(self):
        self.write("out/mine.png", "not a plot")
        self.run_wirelag("run", self.story(), "-o", "out")
        page = (self.folder / "out/report.html").read_text()
        self.assertEqual(re.findall(r'Before|Afterwards|Closing|(?<=data-plot=")\w+', page),
                         ["Closing", "Before", "first", "Afterwards", "second", "second_2",
                          "Closing"])
        self.run_wirelag("run", self.story(), "--part", "first", "-o", "out")
        self.assertEqual(sorted(path.name for path in self.folder.glob("out/*.[ps][nv]g")),
                         ["first.png", "first.svg", "mine.png"])

    def test_a_storys_text_stays_text(self):
        text = re.sub("Before.|The first part|Ann|near|A story", r'=<script>\\"`<b>`', STORY)
        self.run_wirelag("run", self.story(text), "-o", "out")
        self.assertNotRegex((self.folder / "out/report.html").read_text(), "<script>|<b>")
        self.assertIn("'=<script>", (self.folder / "out/results.csv").read_text())

    def test_the_manuals_examples_run(self):
        manual = (ROOT / "docs/guides/scenarios.md").read_text()
        examples = re.findall(r"```cfg \S+\n(.*?)```", manual, re.S)
        self.assertEqual(len(examples), 4)
        self.write("osu_latency.txt", "# OSU MPI Latency Test v5.6\n# Size Latency (us)\n8 1.2\n")
        self.write("osu_allreduce.txt",
                   "# OSU MPI Allreduce Latency Test v5.6\n# Size Avg Latency(us)\n8 9\n")
        for example in examples:
            self.assertEqual(self.document("run", self.story(example))["warnings"], [])

    def test_faults_are_found_before_anything_runs(self):
        measured = 'measured = { credit = "Ann"; fitted = true; %s };'
        for settings, phrase in (
                ('colums = "p50_us";', 'did you mean "columns"'),
                ('columns = "p5_us";', 'did you mean "p50_us"'),
                ('text = ( { a = 1; } );', "wrong kind of value"),
                ('cases = ();', "empty list"),
                ('cases = ( { sizes = 8; } );', "no label"),
                ('cases = ( { label = "a"; }, { label = "a"; } );', "two cases"),
                ('cases = ( { label = "a"; on = "absent"; } );', 'part only: case "a"'),
                ('cases = ( { label = "a"; } ); measured = {};', "beside cases"),
                ('ratio = "time_us";', "compares cases"),
                ('side_by_side = 2;', "takes true, false"),
                ('heading = ["a"];', "takes one value"),
                ('plot = { z = "bytes"; };', "unknown setting"),
                ('plot = { y = "algorithm"; };', "is text"),
                ('plot = { y = ["time_us", "overlap"]; };', "one unit"),
                ('measured = { value = "1 us"; };', "says who made it"),
                (measured % "", "either value"),
                (measured % 'value = "1";', "has no unit"),
                (measured % 'value = "0 us";', "above 0"),
                (measured % 'value = "1 us";', "different runs"),
                (measured % 'value = "1 us"; field = "overlap";', "not a time"),
                (measured % 'points = (8, "1 us");', "not a list of points"),
                (measured % 'points = ((8, "1 us"), ("8 B", "2 us"));', "measured twice"),
                (measured % 'points = ((8, "1 us")); by = "colour";', "names no input"),
                ('}, { name = "only";', "two parts"),
                ('}, { name = "../up";', "short name")):
            with self.subTest(settings):
                self.refused(["run", self.part(settings), "-o", "out"], "story.cfg:4", phrase)
                self.refused(["check", self.part(settings)], "story.cfg:4", phrase)
        self.refused(["run", self.story(STORY + "plot = false;")], "beside parts")
        self.refused(["run", self.story(), "--part", "frist"], 'did you mean "first"')
        self.refused(["run", "networks", "--part", "first"], "has no parts")
        self.refused(["run", self.story(), "--timeline", "t.json"], "shows one study")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["story.cfg"])
