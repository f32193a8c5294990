"""--fabric, on traffic whose every byte can be placed by hand."""

import json

from support import STAR, Case, settings

MODELS = ["--model", "flow,packet"]


class FabricReport(Case):
    def fan_in(self):
        """Ranks 1 and 2 send 300 and 100 kB to rank 0 at once, which takes 400 us and the delay."""
        return self.trace("irecv 1 0 300000 2; irecv 2 0 100000 2; waitall", "send 0 0 300000 2",
                          "send 0 0 100000 2", name="fan.txt")

    def test_the_hottest_link_and_whose_bytes_are_on_it(self):
        for row in self.rows("replay", self.fan_in(), *STAR, *MODELS, "--fabric"):
            fabric = row["fabric"]
            hottest, second, third = fabric["hottest"]
            self.assertRegex(hottest["name"], "to node 0$")
            self.assertEqual([link["bytes"] for link in fabric["hottest"]],
                             [400000, 300000, 100000])
            self.close(hottest["utilisation"], 400 / row["time_us"])
            self.assertEqual(hottest["senders"],
                             [{"node": 1, "share": 0.75}, {"node": 2, "share": 0.25}])
            self.assertEqual((hottest["sending_nodes"], hottest["receiving_nodes"]), (2, 1))
            self.assertRegex(hottest["jobs"][0]["name"], "fan.txt$")
            up, down = fabric["tiers"]
            self.assertEqual([(tier["bytes"], tier["links_used"]) for tier in (up, down)],
                             [(400000, 2), (400000, 1)])
            self.close(up["utilisation"], 400 / row["time_us"] / 2)
            self.assertEqual(len(fabric["links"]), up["links"] + down["links"])
            self.assertEqual(hottest["wait_us"] is None, row["model"] == "flow")
            self.close(fabric["latencies"][-1]["time_us"], row["time_us"])

    def test_a_links_wait_is_the_queueing_of_its_packets(self):
        row = self.row("bench", "incast", *STAR, "--model", "packet", "--nodes", 65, "--fabric",
                       "--sizes", 1000, "--iterations", 2000, *settings(bench__offered_load=0.5))
        self.close(row["fabric"]["hottest"][0]["wait_us"], 0.5, 0.05)
        self.close(row["fabric"]["hottest"][0]["utilisation"], 0.5, 0.02)
        self.close(row["packet_hops"], 2 * row["messages"], 0.01)

    def test_other_jobs_and_loads_are_named(self):
        ring = self.trace("send 1 0 4000000 2", "recv 0 0 4000000 2", name="other.txt")
        row = self.rows("replay", self.fan_in(), ring, *STAR, "--fabric")[0]
        self.assertEqual({link["jobs"][0]["name"].split("/")[-1]
                          for link in row["fabric"]["hottest"]}, {"fan.txt", "other.txt"})
        row = self.row("replay", self.fan_in(), "--on", "ib-edr", "--load", "network", "--fabric")
        self.assertIn("load", {link["jobs"][0]["name"] for link in row["fabric"]["hottest"]})
        self.assertGreaterEqual(row["fabric"]["span_us"], row["time_us"])

    def test_counts_are_fields_and_add_up_over_the_links(self):
        flow, packet = self.rows("bench", "incast", "--on", "gige", "--nodes", 33, *MODELS,
                                 "--sizes", "60KiB", "--iterations", 1, "--fabric")
        self.assertIsNone(flow["drops"])
        self.assertGreater(packet["drops"], 0)
        self.assertGreaterEqual(packet["retransmissions"], 1)
        self.assertEqual(sum(link["drops"] for link in packet["fabric"]["links"]), packet["drops"])

    def test_watching_changes_no_result(self):
        for command in (["bench", "alltoall", "--nodes", 6, "--sizes", "8,64KiB", *MODELS],
                        ["bench", "allreduce", "--nodes", 4, "--sizes", 8, "--load", "noise"],
                        ["replay", self.fan_in(), "--load", "network"]):
            command += ["--on", "ib-edr"]
            watched = self.rows(*command, "--fabric")
            for row in watched:
                del row["fabric"]
            self.assertEqual(watched, self.rows(*command))

    def test_a_page_has_it_unasked_and_the_data_does_not(self):
        command = ["replay", self.fan_in(), *STAR, *MODELS]
        self.assertNotIn("hottest links", self.run_wirelag(*command, "-o", "out").stdout)
        self.assertTrue("hottest links" in (self.folder / "out/report.html").read_text())
        self.assertEqual({path.stem for path in (self.folder / "out").glob("fabric*.png")},
                         {"fabric-use-1", "fabric-use-2", "fabric-wait-2"})
        self.assertEqual(json.loads((self.folder / "out/results.json").read_text())["rows"],
                         self.rows(*command))

    def test_a_saved_report_is_read_back_whole(self):
        command = ["replay", self.fan_in(), *STAR, *MODELS, "--fabric", "-o", "out"]
        first = self.run_wirelag(*command).stdout
        self.assertRegex(first, r"to node 0 .* 1 \(75%\), 2 \(25%\) +0\n")
        self.assertEqual(self.run_wirelag(*command).stdout, first)

    def test_the_abstract_machine_has_no_fabric(self):
        self.refused(["bench", "latency", "--loggops", "L=100", "--fabric"], "--fabric")
