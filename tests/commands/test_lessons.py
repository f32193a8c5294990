"""`learn`: the bundled lessons, and a teacher's own."""

import html
import json
import os
import pty
import re
import select
import shlex
import subprocess

from support import ROOT, WIRELAG, Case

# A message takes 2 latencies, and 1 us for each 1,000 bytes.
STUDY = '''
description = "Mine";
bench = "latency"; on = "ideal-100g"; sizes = [1000, 8000];
set = ["fabric.topology=single-switch", "fabric.link.bandwidth=1GB/s"];
cases = ( { label = "near"; set = "fabric.link.latency=1us"; },
          { label = "far"; set = "fabric.link.latency=4us"; } );
'''
QUIZ = '''
values = { near = "time_us[near, bytes=1 kB]"; far = "time_us[far, bytes=1000]"; };
question = "Near takes {near}. And far?";
choices = ( { text = "Under twice that."; when = "far < 2 * near"; }, { text = "More."; } );
'''


class Bundled(Case):
    def test_each_runs_and_so_do_its_things_to_try(self):
        lessons = self.rows("learn")
        self.assertEqual(lessons, self.rows("list", "lessons"))
        self.assertEqual([lesson["number"] for lesson in lessons], [*range(1, 9)])
        answers = ""
        for lesson in lessons:
            document = self.document("learn", lesson["name"])
            self.assertEqual(document["warnings"], [], lesson["name"])
            told = document["lesson"]
            answers += told["answer"]
            self.assertRegex(told["why"][0], r"\d")
            self.assertGreater(len(told["try"]), 1)
            for trial in told["try"]:
                for command in trial["command"].split("&&"):
                    self.run_wirelag(*shlex.split(command)[1:])
        # What each was written to teach.
        self.assertEqual(answers, "AABCBCCC")

    def test_another_machine_changes_the_answer_and_the_text(self):
        told = self.document("learn", "overlap", "--set", "mpi.rdma.eager_limit=1MiB",
                             "--set", "mpi.rdma.direct=yes")["lesson"]
        self.assertEqual(told["answer"], "A")
        self.assertNotIn("lies there", " ".join(told["why"]))
        for system, is_hidden in (("ib-edr", False), ("gige", True)):
            why = self.document("learn", "latency-overhead", "--on", system)["lesson"]["why"]
            self.assertEqual("slowest stage" in " ".join(why), is_hidden)
            self.assertIn("add 2 us of latency, and the slow driver 2 us of", why[0])
        self.assertNotEqual(self.document("learn", "pcie-offload", "--on", "gh200")["lesson"]
                            ["answer"], "C")

    def test_options_cannot_contradict_the_text(self):
        self.refused(["learn", "2", "--set", "fabric.link.latency=9us"], "--set replaces")
        self.refused(["learn", "congestion", "--on", "gige"], "--on replaces")
        self.write("a.cfg", f'bench = "bcast"; loggops = "L=1"; lesson = {{{QUIZ}}};')
        self.refused(["learn", "a.cfg", "--on", "gige"], "--on replaces")

    def test_bad_usage(self):
        self.refused(["learn", "overlpa"], 'did you mean "overlap"')
        self.refused(["learn", "9"], "no lesson 9", "from 1 to 8")
        self.refused(["learn", "networks"], "no lesson", "wirelag run")
        self.refused(["learn", "1", "--guess", "D", "-o", "out"], "from A to C")
        self.refused(["learn", "1", "--on", "gige,10gbe"], "one value")
        self.refused(["learn", "--guess", "A"], "one lesson")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_copy_is_a_lesson_and_a_scenario(self):
        self.run_wirelag("show", "lesson:overlap", "-o", "mine.cfg")
        self.assertEqual(self.row("check", "mine.cfg")["kind"], "lesson")
        self.assertEqual(self.rows("learn", "mine"), self.rows("run", "mine.cfg"))


class Own(Case):
    def lesson(self, more="", quiz=QUIZ, study=STUDY):
        return self.write("mine.cfg", f"{study}lesson = {{{quiz}{more}}};")

    def widgets(self, *arguments):
        self.run_wirelag("learn", *arguments, "-o", "out")
        page = (self.folder / "out/report.html").read_text()
        return [json.loads(html.unescape(data)) for data in re.findall('data-json="(.*?)"', page)]

    def test_formulas_keep_their_units(self):
        filled = {"{far - near}": "6 us", "{far / near}": "3", "{percent(near / far)}": "33.3%",
                  "{(far + near) / 2 - near * 2 + 1}": "1 us", "{case[most time_us]}": "far",
                  "{bytes[near, least time_us] / (near - 2)}": "1 GB/s", "{{near}": "{near}",
                  "{bandwidth_MBps[near, bytes=8000] * 2.56}": "2.048 GB/s",
                  "{near < far and far < 4}": "false", "{1 <= 1 and 2 >= 2}": "true",
                  "{2 <= 1}": "false", "{1 >= 2}": "false", "{1 < 1}": "false",
                  "{nodes[far, bytes=1000] - 202}": "-200", "{1 - 12346}": "-12,345",
                  "{near + 2500ns}": "5.5 us", "{far < 1ms}": "true", "{4kB / 2us}": "2 GB/s"}
        told = self.document("learn", self.lesson(f"why = {json.dumps([*filled])};"))["lesson"]
        self.assertEqual(told["why"], [*filled.values()])
        self.assertEqual((told["question"], told["answer"]), (["Near takes 3 us. And far?"], "B"))

    def test_the_manuals_example(self):
        manual = (ROOT / "docs/guides/lessons.md").read_text()
        example = self.write("mine.cfg", re.search(r"```cfg \S+\n(.*?)```", manual, re.S)[1])
        self.assertEqual([widget.get("widget") for widget in self.widgets(example)],
                         [None, "slider", "steps"])

    def test_the_rows_decide(self):
        why = 'why = { when = "far < 2 * near"; text = "close"; otherwise = "apart"; };'
        for overhead, answer, text in (("0us", "B", "apart"), ("10us", "A", "close")):
            told = self.document("learn", self.lesson(why), "--guess", "1", "--set",
                                 f"node.nic.send_overhead={overhead}")["lesson"]
            self.assertEqual((told["answer"], told["why"], told["guess"], told["correct"]),
                             (answer, [text], "A", answer == "A"))
        none = QUIZ.replace('"More.";', '"More."; when = "far < 0";')
        self.assertIn("none of the choices",
                      self.run_wirelag("learn", self.lesson(quiz=none)).stdout)

    def test_it_asks_on_a_terminal_before_it_tells(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)

        def read_until(words):
            text = ""
            while words not in text:
                self.assertTrue(select.select([ours], [], [], 60)[0], text)
                text += os.read(ours, 4096).decode()
            return text

        with subprocess.Popen([WIRELAG, "learn", self.lesson()], stdin=theirs, stdout=theirs,
                              cwd=self.folder) as process:
            self.addCleanup(os.close, theirs)
            try:
                asked = read_until("go on)? ")
                os.write(ours, b"z\n")
                read_until("go on)? ")
                os.write(ours, b" b\n")
                told = read_until("-o DIR")
                self.assertEqual(process.wait(60), 0)
            finally:
                process.kill()
        self.assertIn("B. More.", asked)
        self.assertNotIn("9 us", asked)
        self.assertIn("You guessed B, which is right", told)
        self.assertNotIn("And far?", told)

    def test_it_does_not_wait_for_a_pipe(self):
        with subprocess.Popen([WIRELAG, "learn", self.lesson()], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, cwd=self.folder, text=True) as process:
            self.assertEqual(process.wait(60), 0)
            self.assertIn("The answer is B: More.", process.stdout.read())

    def test_a_slider_and_a_journey_hold_the_runs(self):
        _, slider, journey = self.widgets(self.lesson(
            'slider = { label = "</script><script>"; }; journey = "far, bytes=8000";'))
        self.assertEqual([[bar["value"] for bar in stop["bars"]] for stop in slider["stops"]],
                         [[3, 9], [10, 16]])
        self.assertEqual(slider["label"], "</script><script>")
        stages = journey["runs"][0]["stages"]
        self.assertEqual({stage["name"]: stage["time_us"] for stage in stages},
                         {"link 1": 4, "link 2": 4, "transfer": 8})

    def test_rounds_are_the_textbooks(self):
        quiz = 'question = "?"; choices = ({ text = "a"; when = "0 < 1"; }, { text = "b"; });'
        for machine in ('on = "ib-hdr"', 'loggops = "L=2500"'):
            study = f'bench = "bcast"; {machine}; nodes = 8; sizes = 8; ' \
                    'algorithm = ["binomial", "linear"];'
            _, rounds = self.widgets(self.lesson('rounds = "bytes=8";', quiz, study))
            self.assertEqual([sorted(message[0] for message in run["messages"])
                              for run in rounds["runs"]], [[1, 2, 2, 3, 3, 3, 3], [*range(1, 8)]])

    def test_faults_name_their_line(self):
        for more, phrase, needs_runs in (
                ('why = "{nera}";', "not among the values", False),
                ('why = "{near +}";', "expected a number", False),
                ('why = "{near + 1kB}";', "different units", False),
                ('why = "{3m}";', "no time or size", False),
                ('why = "{log2(8)}";', "no function log2", False),
                ('why = "{near";', "has no }", False),
                ('why = "{%s1}";' % ("(" * 9999), "too deep", False),
                ('why = "{near + bytes[far]}";', "different units", False),
                ('why = { when = "near"; text = "x"; };', "no condition", False),
                ('why = { when = "1 < 2"; text = "x"; otherwise = "{y}"; };', "y is not", False),
                ('wyh = "x";', 'did you mean "why"', False),
                ('try = { text = "x"; };', "a text and a command", False),
                ('slider = { show = "tme_us"; };', "time_us", False),
                ('page_only = "x";', "no parts", False),
                ('why = "{time_us[far]}";', "leaves 2 rows", True),
                ('why = "{time_us[fra]}";', 'no row at "fra"', True),
                ('why = "{overlap[far, bytes=8000]}";', "has no overlap", True),
                ('why = "{case[most time_us] + 1}";', "needs a number", True),
                ('slider = { over = "nodes"; };', "do not differ in nodes", True),
                ('rounds = "nodes=3";', "no row", True)):
            with self.subTest(more[:50]):
                self.refused(["learn", self.lesson(more), "-o", "out"], "mine.cfg:11", phrase)
                self.run_wirelag("check", "mine.cfg", status=0 if needs_runs else 2)
        self.refused(["learn", self.lesson(quiz='question = "?";')], "2 to 9 choices")
        unasked = re.sub("question = .*", "question = [];", QUIZ)
        self.refused(["learn", self.lesson(quiz=unasked)], "needs a question")
        self.assertFalse((self.folder / "out").exists())
