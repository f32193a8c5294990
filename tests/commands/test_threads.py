"""Threads change no result. `make sanitize-threads` runs these under ThreadSanitizer."""

import json

from support import ROOT, Case

LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"


class Threads(Case):
    def same_on_four_threads(self, *arguments):
        one, four = (self.run_wirelag(*arguments, "--json", "--jobs", jobs).stdout
                     for jobs in (1, 4))
        self.assertEqual(one, four)
        return json.loads(one)["rows"]

    def test_systems_are_built_and_rows_filled_side_by_side(self):
        rows = self.same_on_four_threads("bench", "allreduce", "--on", "gige,ib-hdr", "--nodes", 4,
                                         "--sizes", "8,64KiB",
                                         "--vary", "fabric.link.latency=10ns..1us:32")
        self.assertEqual(len(rows), 2 * 2 * 32)

    def test_runs_share_a_system_under_every_model_and_load(self):
        self.same_on_four_threads("bench", "alltoall", "--on", "roce-100,slingshot", "--nodes", 4,
                                  "--sizes", "8,16KiB", "--model", "loggp,flow,packet",
                                  "--load", "idle,cpu", "--iterations", 2)

    def test_runs_share_a_node_of_accelerators(self):
        self.same_on_four_threads("bench", "allreduce", "--on", "dgx-h100", "--ppn", "2,8",
                                  "--mpi", "nccl-2,openmpi-4.1", "--memory", "device",
                                  "--sizes", "8,1MiB", "--iterations", 1)

    def test_runs_share_a_recording(self):
        self.same_on_four_threads("replay", LAMMPS, "--on", "gige,ib-edr,ib-hdr,omni-path",
                                  "--window", "0%:5%")

    def test_runs_share_a_graph(self):
        steps = "".join(f"s{i}: send 80b to {{0}} tag 0\nr{i}: recv 80b from {{0}} tag 0\n"
                        + (f"s{i} requires r{i - 1}\n" if i else "") for i in range(200))
        trace = self.write("pair.goal", "num_ranks 2\n" + "".join(
            f"rank {rank} {{\n{steps.format(1 - rank)}}}\n" for rank in range(2)))
        self.same_on_four_threads("replay", trace, "--on", "gige,ib-edr,ib-hdr,omni-path")

    def test_a_run_that_two_parts_ask_for_is_in_both(self):
        scenario = self.write("twice.cfg", '''format = 1; bench = "latency"; on = "ideal-100g";
            parts = ( { name = "a"; sizes = "8,125000"; }, { name = "b"; sizes = "125000"; } );''')
        _, first, second = self.same_on_four_threads("run", scenario)
        # Two links of 500 ns, and 125,000 bytes at 12.5 GB/s.
        self.close(first["time_us"], 1 + 10)
        self.assertEqual(first["time_us"], second["time_us"])
