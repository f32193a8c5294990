"""report.html and its plots, in the files and in a browser."""

import base64
import html
import json
import re
import shlex
import xml.etree.ElementTree as ElementTree

from browser import Browser, needs_chromium
from support import ROOT, STAR, Case

PHONE = 360


def answer_of(folder):
    page = (folder / "report.html").read_text()
    return html.unescape(" ".join(re.findall(r'<p class="answer">(.*?)</p>', page)))


class Pages(Case):
    def test_the_answer_names_the_fastest_and_the_slowest(self):
        self.run_wirelag("bench", "latency", *STAR[:-2], "--sizes", "1000,8000", "--vary",
                         "fabric.link.latency=4us,1us", "-o", "out")
        self.assertEqual(answer_of(self.folder / "out").split(". ")[:2], [
            "At 1000 B, one operation is fastest with fabric.link.latency = 1us (3 us)",
            "It takes 3 times as long with fabric.link.latency = 4us (9 us)"])
        self.assertIn("(10 us). It takes 1.6 times", answer_of(self.folder / "out"))

    def test_near_times_are_too_close_to_call(self):
        trace = self.trace("compute 1e6; send 1 0 8", "recv 0 0 8")
        self.run_wirelag("replay", trace, *STAR[:-2], "--vary", "fabric.link.latency=1us,2us",
                         "-o", "out")
        self.assertIn("takes 1.002 ms to 1.004 ms in the 2 cases, which are too close to call",
                      answer_of(self.folder / "out"))

    def test_explain_and_inspect_open_with_an_answer(self):
        self.run_wirelag("explain", "latency", *STAR, "--sizes", "8000", "-o", "out")
        self.assertIn("longest stage is transfer: 8 us, or 80%", answer_of(self.folder / "out"))
        self.run_wirelag("inspect", self.trace("send 1 0 8; send 1 0 8", "recv 0 0 8; recv 0 0 8"),
                         "-o", "out")
        self.assertIn("2 ranks send 2 messages", answer_of(self.folder / "out"))

    def test_a_system_is_shown_on_a_page_or_in_a_pdf(self):
        self.run_wirelag("show", "gige", "--nodes", "12", "-o", "out")
        self.assertIn("gige has 12 nodes", answer_of(self.folder / "out"))
        self.run_wirelag("show", "gige", "-o", "node.pdf")
        self.assertTrue((self.folder / "node.pdf").read_bytes().startswith(b"%PDF"))

    def test_the_command_reproduces_every_file(self):
        name = self.write("it's $HOME.cfg", 'base = "gige";')
        self.run_wirelag("bench", "latency", "--on", name, "--sizes", "8,1 KiB", "--jobs", "2",
                         "--json", "-o", "first")
        page = (self.folder / "first/report.html").read_text()
        words = shlex.split(html.unescape(re.search(r'id="command"><pre>(.*?)<', page)[1]))
        self.assertEqual(words, ["wirelag", "bench", "latency", "--on", name, "--sizes", "8,1 KiB"])
        self.run_wirelag(*words[1:], "-o", "second")
        files = sorted(self.folder.glob("first/[a-z]*"))
        self.assertLessEqual({"latency.svg", "latency.png", "latency.pdf"},
                             {file.name for file in files})
        for file in files:
            self.assertTrue(file.read_bytes() == (self.folder / "second" / file.name).read_bytes(),
                            file.name)
        self.assertTrue((self.folder / "first/latency.pdf").read_bytes().startswith(b"%PDF"))

    def test_each_figure_is_listed_with_its_basis(self):
        self.write("mine.cfg", 'base = "gige";\nfabric = { link = {\n'
                   'latency = "7 us";  # source: our cable plan\n'
                   'bandwidth = "3 Gbit/s";  # estimate: hearsay\nmtu = 1400; }; };')
        self.run_wirelag("bench", "barrier", "--on", "mine.cfg", "--vary",
                         "fabric.link.framing=0,38", "-o", "out")
        text = re.sub("<[^>]*>", "|", (self.folder / "out/report.html").read_text())
        for cells in (("fabric.link.latency", "7 us", "source", "our cable plan"),
                      ("fabric.link.bandwidth", "3 Gbit/s", "estimate", "hearsay"),
                      ("fabric.link.mtu", "1400", "given", "mine.cfg:5")):
            self.assertTrue("||".join(cells) in text, cells)
        self.assertFalse("fabric.link.framing||0||given" in text)

    def test_a_decision_says_what_each_offer_stands_for(self):
        self.write("quotes.cfg", 'bench = "barrier"; budget = "1M"; offers = (\n'
                   '{ label = "A"; on = "gige"; nodes = [2, 3]; set = "node.cpu.speed=1.5"; },\n'
                   '{ label = "B"; on = "10gbe"; nodes = 2; } );')
        self.run_wirelag("run", "quotes.cfg", "-o", "out")
        text = re.sub("(<[^>]*>)+", "|", (self.folder / "out/report.html").read_text())
        self.assertTrue("|gige|openmpi-4.1|1|node.cpu.speed=1.5|" in text)
        self.assertTrue("|B|10gbe|openmpi-4.1|1|-|" in text)
        self.assertFalse("|fabric.nodes|" in text, "the offer of gige has two sizes")

    def test_a_sweep_gets_its_own_plots(self):
        self.run_wirelag("bench", "barrier", *STAR[:-2], "--nodes", "2,4,8", "--per-rank",
                         "--vary", "fabric.link.latency=1us,2us,4us", "-o", "out")
        self.assertLessEqual({"sweep", "sweep_2", "grid", "ranks"},
                             {file.stem for file in self.folder.glob("out/*.pdf")})
        self.run_wirelag("bench", "barrier", *STAR, "-o", "out")
        self.assertEqual(list(self.folder.glob("out/sweep*")), [])

    def test_the_legend_lies_above_the_data_and_shows_its_dashes(self):
        self.run_wirelag("bench", "latency", *STAR, "--sizes", "8,1000", "--load", "idle,noise",
                         "--iterations", "10", "-o", "out")
        lines = []
        for path in ElementTree.parse(self.folder / "out/latency.svg").iter():
            style = " ".join([*(f"{key}:{value}" for key, value in path.attrib.items())])
            if "stroke-width:1.8" in style:
                numbers = [float(number) for number in re.findall(r"[\d.]+", path.get("d"))]
                lines.append((numbers[0::2], numbers[1::2], "dasharray" in style))
        keys, data = lines[:2], lines[2:]
        self.assertEqual([dashed for _, _, dashed in lines], [False, True, False, True])
        self.assertLess(max(max(y) for _, y, _ in keys), min(min(y) for _, y, _ in data))
        self.assertGreater(min(x[1] - x[0] for x, _, _ in keys), 40, "four dashes")

    def test_the_readme_shows_what_the_demo_makes(self):
        makefile = (ROOT / "Makefile").read_text().replace("\\\n", "")
        words = re.search(r"^demo:.*\n\t\$\(WIRELAG\) (.*) -o ", makefile, re.M)[1].split()
        self.run_wirelag(*words, "-o", self.folder / "out", cwd=ROOT)
        self.assertIn("(docs/demo.svg)", (ROOT / "README.md").read_text())
        drawn, shown = (bar_shares(path) for path in (self.folder / "out/cpu.svg",
                                                      ROOT / "docs/demo.svg"))
        self.assertGreater(len(drawn), 20)
        self.assertTrue(len(drawn) == len(shown) and
                        all(abs(new - old) < 0.01 for new, old in zip(drawn, shown)),
                        "docs/demo.svg is out of date; run `make picture`")


def bar_shares(path):
    """Each bar's width over the widest's, which no font or version of cairo changes."""
    widths = []
    for element in ElementTree.parse(path).iter():
        box = re.match(r"M ([\d.]+) ([\d.]+) L ([\d.]+) \2 L \3 ([\d.]+) ", element.get("d", ""))
        if box and abs(float(box[4]) - float(box[2]) - 16) < 0.01:
            widths.append(float(box[3]) - float(box[1]))
    return [width / max(widths) for width in widths if width > 0.02 * max(widths)]


@needs_chromium
class InABrowser(Case):
    """One test for each kind of page, as a browser is slow to start."""

    def setUp(self):
        super().setUp()
        self.browser = Browser()
        self.addCleanup(self.browser.close)

    def open(self, *arguments):
        self.run_wirelag(*arguments, "-o", "out")
        self.browser.open(self.folder / "out/report.html", PHONE)

    def check_page(self):
        browser = self.browser
        browser.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        self.assertEqual(browser.overflow(), 0)
        self.assertTrue(browser.evaluate("[...document.images].every((one) => one.naturalWidth)"))
        self.assertEqual(browser.faults(), [])

    def sorted_by(self, heading):
        column = self.browser.texts(".table:first-of-type th").index(heading) + 1
        self.browser.click(f".table:first-of-type th:nth-child({column}) button")
        return self.browser.texts(f"body > .table:first-of-type td:nth-child({column})")

    def test_a_report(self):
        names = ["<script>", "=1+1", "<img src=x onerror=alert(1)>" + "w" * 60]
        for name in names:
            self.write(f"{name}.cfg", 'base = "ideal-100g";')
        self.open("bench", "latency", "--on", ",".join(names), *STAR[2:-2], "--sizes", "100,2MiB",
                  "--vary", "fabric.link.latency=20us,400ns")
        times = ["900 ns", "40.1 us", "2.098 ms", "2.137 ms"]
        self.assertEqual(self.sorted_by("time")[::3], times)
        self.assertEqual(self.sorted_by("time")[::3], times[::-1])
        self.assertEqual(self.sorted_by("fabric.link.latency")[::6], ["400ns", "20us"])
        self.assertEqual(set(self.sorted_by("system")), set(names))
        self.assertEqual(len(self.browser.texts("script")), 1)
        self.check_page()
        for plot in self.folder.glob("out/*.svg"):
            self.assertNotIn("script", {part.tag.split("}")[1]
                                        for part in ElementTree.parse(plot).iter()})
        self.assertIn("\n'=1+1,", (self.folder / "out/results.csv").read_text())
        printed = base64.b64decode(self.browser.call("Page.printToPDF")["data"])
        self.assertTrue(printed.startswith(b"%PDF"))
        self.assertGreater(len(re.findall(rb"/Type /Page\b", printed)), 1)

        # The checks above can fail.
        self.browser.evaluate("new Image().src = 'absent.png'; document.body.style.width = '99em'")
        self.assertGreater(self.browser.overflow(), 0)
        self.assertNotEqual(self.browser.faults(), [])

    def test_the_lessons(self):
        browser = self.browser
        self.open("learn", "latency-bandwidth")
        results = json.loads((self.folder / "out/results.json").read_text())
        browser.click(".choice")
        self.assertEqual(browser.texts(".choice.right")[0][0], results["lesson"]["answer"])
        browser.choose(".slider input", "value", 7)
        self.assertEqual(browser.texts(".slider b"), ["1 KiB"])
        self.all_close([float(text.split()[0]) for text in browser.texts(".slider .value")[:2]],
                       [row["time_us"] for row in results["rows"] if row["bytes"] == 1024], 1e-3)
        stages = self.row("explain", "latency", "--on", "ib-edr", "--set",
                          "fabric.link.latency=25ns", "--set",
                          "fabric.link.bandwidth=10Gbit/s")["stages"]
        for stage in stages:
            self.assertIn(f" of {len(stages)}: {stage['name']},", browser.texts(".caption")[0])
            browser.click(".next")
        self.assertEqual(len(browser.texts(".next:disabled")), 1)
        self.check_page()

        self.open("learn", "collective-algorithms", "--guess", "A")
        self.assertEqual(browser.texts(".choice.chosen, .choice.right"), [])
        self.assertNotIn("You guessed A", (self.folder / "out/report.html").read_text())
        shown = ("[...document.querySelectorAll('table, svg, img')]"
                 ".some(one => getComputedStyle(one).visibility == 'visible')")
        self.assertFalse(browser.evaluate(shown))
        browser.click(".choice")
        self.assertTrue(browser.evaluate(shown))
        self.assertEqual(browser.texts(".choice.chosen")[0][0], "A")
        browser.click(".next")
        self.assertIn("Round 2 of 3: 8 messages of 64 B", browser.texts(".caption")[0])
        browser.choose(".steps select", "selectedIndex", 3)
        self.assertIn("Round 1 of 14: 8 messages of 512 KiB", browser.texts(".caption")[0])
        self.assertEqual(len(browser.texts(".steps g.now")), 8)
        self.check_page()
