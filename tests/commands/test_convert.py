"""A converted trace means what the original does, to us and to SimGrid."""

import re
import shutil
import subprocess
import unittest

from support import ROOT, SHARED, STAR, Case, needs_shared, read_tsv, settings

LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"
ABSTRACT = ["--loggops", "L=2500,o=1500,g=1000,G=6"]
MIXED = ["compute 1500.5; irecv 2 7 99999; Ssend 1 0 70000; allreduce 5000 0; wait 2 0 7; "
         "gatherv 10 10 20 30 0; bcast 100 2; reducescatter 1 2 3 0; sleep 0.001; barrier",
         "recv 0 0 70000; allreduce 5000 0; gatherv 20 0 0 0 0; bcast 100 2; "
         "reducescatter 1 2 3 0; barrier",
         "allreduce 5000 0; isend 0 7 16; gatherv 30 0 0 0 0; bcast 100 2; reducescatter 1 2 3 0; "
         "waitall; barrier"]


class Convert(Case):
    def check(self, trace, goal_tolerance):
        """Both copies send the same bytes between the same ranks, and GOAL takes as long."""
        original = self.row("replay", trace, *ABSTRACT, "--pairs")
        for name in ("copy.goal", "copy.txt"):
            self.document("convert", trace, "-o", name)
            copy = self.row("replay", name, *ABSTRACT, "--pairs")
            self.assertEqual(copy["pairs"], original["pairs"], (trace, name))
            warnings = self.document("replay", name, "--on", "gige,ib-hdr")["warnings"]
            self.assertEqual([text for text in warnings
                              if "eager" not in text and "--model packet" not in text],
                             [], (trace, name))
            if name == "copy.goal":
                self.close(copy["time_us"], original["time_us"], goal_tolerance)

    def test_a_trace_of_many_kinds_of_call(self):
        trace = self.trace(*MIXED)
        self.check(trace, 1e-5)
        self.all_close(self.finishes("copy.txt", *STAR), self.finishes(trace, *STAR))
        self.assertIn("0 allreduce 5000 0 6\n",
                      (self.folder / "copy.txt_files/rank-0.txt").read_text())
        self.assertIn("recv 16b from 2 tag 7\n", (self.folder / "copy.goal").read_text())
        self.warned(["convert", trace, "-o", "copy.goal"], "become standard ones: 1")
        self.warned(["convert", trace, "-o", "copy.goal"], "without the time of reducing")

    def test_a_reduction_keeps_its_flops(self):
        trace = self.trace(*["allreduce 100000 50000.5 0; reduce 8 7 1; compute 9"] * 2)
        self.document("convert", trace, "-o", "copy.txt")
        self.assertEqual(self.finishes("copy.txt", "--on", "ib-hdr"),
                         self.finishes(trace, "--on", "ib-hdr"))

    def test_a_recording(self):
        self.check(LAMMPS, 1e-3)

    @needs_shared
    def test_every_published_trace(self):
        for folder in ("otf2", "goal", "simgrid-ti", "dumpi", "chakra"):
            for entry in read_tsv(SHARED / "corpus" / folder / "EXPECTED.tsv"):
                self.check(SHARED / "corpus" / folder / entry["file"], 0.01)

    @unittest.skipUnless(shutil.which("smpirun"), "SimGrid is not installed")
    def test_simgrid_replays_it_in_the_same_time(self):
        trace = self.trace(*(f"compute {rank + 1}e6; sendRecv 1e6 {(rank + 1) % 4} 1e6 "
                             f"{(rank - 1) % 4} 6 6; barrier; allgather 8 8; scatter 8 8 1; "
                             "alltoall 8 8; reduce 8 0 2; scan 8 0; allgatherv 8 8 8 8 8"
                             for rank in range(4)))
        self.document("convert", trace, "--to", "simgrid", "-o", "copy")
        self.write("hosts", "h0\nh1\nh2\nh3\n")
        self.write("star.xml", '<?xml version="1.0"?><!DOCTYPE platform SYSTEM '
                   '"https://simgrid.org/simgrid.dtd">'
                   '<platform version="4.1"><cluster id="c" prefix="h" suffix="" radical="0-3" '
                   'speed="1Gf" bw="1GBps" lat="1ns" sharing_policy="SPLITDUPLEX"/></platform>')
        done = subprocess.run(
            "smpirun -np 4 -no-privatize -platform star.xml -hostfile hosts -replay copy "
            "--cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
            "--cfg=network/TCP-gamma:0".split(),
            cwd=self.folder, capture_output=True, text=True, check=True, timeout=60)
        ours = self.row("replay", trace, "--on", "ideal-100g",
                        *settings(fabric__link__bandwidth="1GB/s", fabric__link__latency="1ns"))
        self.close(float(re.search(r"Simulation time (\S+)", done.stderr)[1]) * 1e6,
                   ours["time_us"], 0.001)

    def test_nothing_is_lost_or_half_written(self):
        trace = self.trace(*MIXED)
        self.refused(["convert", trace, "-o", trace], "would be lost")
        self.refused(["convert", trace, "-o", "copy.xyz"], "--to goal")
        self.refused(["convert", trace], "needs -o")
        self.refused(["convert", trace, "-o", "absent/copy.goal"], "cannot write", status=1)
        self.write("copy.txt_files/notes", "mine")
        self.refused(["convert", trace, "-o", "copy.txt"], "copy.txt_files exists")
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*")),
                         ["copy.txt_files", "notes", trace])
