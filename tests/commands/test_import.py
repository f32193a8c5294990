"""`import` builds nodes from the descriptions of one invented machine (machines.py)."""

import os
import random

import machines
from machines import HDR, ibstat
from support import Case

NODE_FILES = {"v1.xml": machines.hwloc(1), "v2.xml": machines.hwloc(2), "v3.xml": machines.hwloc(3),
              "nccl.xml": machines.nccl(), "smi.txt": machines.NVIDIA_SMI,
              "lspci.txt": machines.lspci()}


class Importing(Case):
    def imported(self, *texts, options=()):
        """The row, with the warnings as one text. The file is out.cfg."""
        names = [self.write(f"in{number}", text) for number, text in enumerate(texts)]
        document = self.document("import", *names, *options, "-o", "out.cfg")
        return {**document["rows"][0], "said": "\n".join(document["warnings"])}

    def value(self, key):
        values = self.row("show", "out.cfg")["settings"]
        return next(each["value"] for each in values if each["key"] == key)

    def path(self, start, end):
        (only,) = self.row("show", "out.cfg", "--from", start, "--to", end)["paths"]
        return only


class Nodes(Importing):
    def test_every_tool_gives_the_same_node(self):
        for name, text in NODE_FILES.items():
            with self.subTest(name):
                row = self.imported(text)
                self.assertEqual([row[key] for key in ("sockets", "nics", "accelerators")],
                                 [2, 2, 4])
                self.assertEqual((row["accelerator"], row["link_MBps"]), ("a100", 25000))
                self.assertEqual(self.path("accelerator3", "nic1")["through"], "switch1")
                self.assertEqual(self.path("accelerator0", "nic1")["through"],
                                 "switch0 socket0 socket1 switch1")
                if name != "lspci.txt":
                    self.assertEqual(row["cores"], 8)
                if name not in ("v1.xml", "lspci.txt"):
                    linked = self.path("accelerator2", "accelerator3")
                    self.close(linked["bandwidth_MBps"], 12 * 25e3)

    def test_a_narrow_slot_is_pointed_out_and_modelled(self):
        for name in ("v2.xml", "lspci.txt"):
            said = self.imported(NODE_FILES[name])["said"]
            self.assertRegex(said, "below capability: .*(pcie4-x8|pcie3-x16), could be pcie4-x16")
            self.assertIn("cannot feed 200 Gbit/s", said)
            self.assertLess(self.path("accelerator3", "nic1")["bandwidth_MBps"], 15754)
            self.assertGreater(self.path("accelerator0", "nic0")["bandwidth_MBps"], 25000)

    def test_an_idle_gpu_is_not_taken_for_a_slow_one(self):
        head, tail = machines.lspci().split("3D controller", 1)
        idle = tail.replace("Speed 16GT/s (ok)", "Speed 2.5GT/s (downgraded)", 1)
        self.assertIn("were idle", self.imported(f"{head}3D controller{idle}")["said"])
        self.assertGreater(self.path("socket0", "accelerator0")["bandwidth_MBps"], 25000)

    def test_a_switched_board_shares_its_links(self):
        rows = ["GPU%d " % i + " ".join("X" if i == j else "NV18" for j in range(8))
                for i in range(8)]
        self.assertEqual(self.imported("\n".join(rows))["accelerator"], "h100")
        self.assertEqual(self.value("node.accelerator.peers.topology"), "switch")

    def test_only_active_ports_of_the_main_network_count(self):
        row = self.imported(ibstat(HDR, ("Down", 40, "InfiniBand"), ("Active", 100, "Ethernet"),
                                   HDR))
        self.assertEqual((row["nics"], row["nic"], row["link_MBps"]), (2, "connectx-6", 25000))
        self.assertRegex(row["said"], "down .*mlx5_1")
        self.assertRegex(row["said"], "left out: .*mlx5_2")

    def test_rates_lose_their_line_coding(self):
        for rate, layer, gigabits in ((10, "InfiniBand", 8), (40, "InfiniBand", 32),
                                      ("40 (FDR10)", "InfiniBand", 40), (40, "Ethernet", 40),
                                      (56, "InfiniBand", 4 * 14.0625 * 64 / 66),
                                      (400, "Ethernet", 400)):
            self.close(self.imported(ibstat(("Active", rate, layer)))["link_MBps"],
                       gigabits * 125, 1e-4)
        row = self.imported(machines.ibv_devinfo("4X (2)", "10.0 Gbps (4)"))
        self.assertEqual((row["nic"], row["ports"], row["link_MBps"]), ("connectx-3", 1, 4000))
        self.assertEqual(self.value("fabric.link.mtu"), "2048")
        self.assertIn("can reach 54.545 Gbit/s", row["said"])

    def test_a_stand_in_does_not_hold_a_fast_port_back(self):
        self.imported(ibstat(("Active", 400, "Ethernet"), product=9999))
        self.assertGreater(self.path("socket0", "node1.socket0")["bandwidth_MBps"], 45000)

    def test_files_add_up_in_any_order(self):
        texts = [machines.hwloc(1), machines.NVIDIA_SMI,
                 ibstat(*[("Active", 100, "InfiniBand")] * 2)]
        for order in (texts, texts[::-1], [texts[0], texts[1] + texts[2]]):
            row = self.imported(*order)
            self.assertEqual((row["nics"], row["link_MBps"]), (2, 12500))
            self.assertNotIn("conflict", row["said"])
            self.assertEqual(self.value("node.accelerator.peers.pairs"), "0-1 x12, 2-3 x12")

    def test_conflicts_are_reported(self):
        slower = ibstat(("Active", 100, "InfiniBand"))
        self.assertRegex(self.imported(machines.nccl(), slower)["said"],
                         "conflict: in1 has ports at 100 Gbit/s, and in0 at 200")
        self.assertIn("different products",
                      self.imported(machines.hwloc(2), ibstat(HDR, HDR, product=4129))["said"])
        self.assertIn("conflict: in0 has 4 accelerators, and in1 has 1",
                      self.imported(machines.nccl(), "GPU0 X 0-3 0\n")["said"])

    def test_the_base_keeps_what_no_file_says(self):
        self.write("site/ours.cfg", 'base = "dgx-h100"; mpi = "mpich-4";')
        row = self.imported(machines.hwloc(2), options=["--on", "site/ours.cfg"])
        self.assertEqual((row["accelerators"], row["link_MBps"]), (4, 50000))
        self.assertEqual(self.value("mpi"), "mpich-4")
        self.assertEqual(self.path("accelerator3", "nic1")["through"], "switch1")
        row = self.imported(ibstat(HDR), options=["--on", "site/ours.cfg"])
        self.assertEqual((row["accelerators"], row["nics"], row["link_MBps"]), (8, 1, 25000))

    def test_the_number_of_adapters_can_still_be_swept(self):
        self.imported(machines.NVIDIA_SMI)
        rows = self.rows("bench", "bandwidth", "--on", "out.cfg", "--sizes", "4MiB",
                         "--vary", "node.nic.count=1,4")
        self.assertGreater(rows[1]["bandwidth_MBps"], rows[0]["bandwidth_MBps"])

    def test_a_table_of_ones_own_comes_first(self):
        self.write("known.cfg", 'kind = "devices";\n'
                                'accelerators = ( { match = "10de:20b?"; part = "h100"; } );')
        self.assertEqual(self.imported(machines.hwloc(2))["accelerator"], "h100")
        self.write("known.cfg", 'kind = "devices";\naccelerators = ( { part = "h1000"; } );')
        self.refused(["import", "in0"], "known.cfg:2", "h100")

    def test_a_description_is_a_system_everywhere(self):
        self.write("a/node.xml", machines.hwloc(3))
        self.write("a/study.cfg", 'bench = "latency"; on = "node.xml"; sizes = "8";')
        self.write("out.cfg", self.run_wirelag("import", "a/node.xml").stdout)
        times = [self.row("bench", "latency", "--sizes", 8, "--on", name)["time_us"]
                 for name in ("out.cfg", "a/node.xml")]
        self.assertEqual(times, [self.row("run", "a/study.cfg")["time_us"]] * 2)
        self.assertEqual(self.row("show", "a/node.xml")["accelerators"], 4)
        self.assertIn("hwloc", self.row("check", "a/node.xml")["kind"])

    def test_a_system_that_is_calibrated_from_a_description_can_be_used(self):
        self.write("times.csv", "benchmark,nodes,ppn,bytes,time_us\n"
                                "latency,2,1,8,1.5\nlatency,2,1,1048576,60\n")
        self.run_wirelag("calibrate", "times.csv", "--on", self.write("ports", ibstat(HDR, HDR)),
                         "-o", "fit/ours.cfg")
        self.assertEqual(self.row("show", "fit/ours.cfg")["nics"], 2)

    def test_this_machine(self):
        synthetic = {**os.environ, "HWLOC_SYNTHETIC": "package:4 core:3 pu:2"}
        (row,) = self.document("import", "--this-machine", "-o", "out.cfg", env=synthetic)["rows"]
        self.assertEqual((row["sockets"], row["cores"]), (4, 12))
        self.run_wirelag("import", "--this-machine", "-o", "out.cfg")
        self.run_wirelag("check", "out.cfg")


class OtherLayouts(Importing):
    PEER_ACCESS = " \tGPU0\tGPU1\n GPU0\tX\tOK\n GPU1\tOK\tX\n"

    def test_the_matrix_of_peer_access_is_no_topology(self):
        self.assertEqual(self.imported(self.PEER_ACCESS + machines.NVIDIA_SMI)["accelerators"], 4)

    def test_lspci_s_buses_and_ids_in_capitals(self):
        self.assertEqual(self.imported(machines.lspci().upper())["node"],
                         self.imported(machines.lspci())["node"])

    def test_ibstat_of_one_port(self):
        row = self.imported("CA: 'mlx5_0'\nPort 1:\nState: Active\nRate: 100\n")
        self.assertEqual(row["link_MBps"], 12500)

    def test_scontrol_s_blocks_beside_another_tool_s_output(self):
        row = self.imported(ibstat(HDR) + "$ scontrol show topology\n" + "".join(
            f"BlockName=b{i} BlockIndex={i} Nodes=n{i}[1-4] BlockSize=4\n" for i in range(2)))
        self.assertEqual((row["nodes"], row["switches"], row["link_MBps"]), (8, 3, 25000))
        row = self.imported("BlockName=a Nodes=n[1-4]\nBlockName=b Nodes=n[5-8]\n"
                            "AggregatedBlock=a,b BlockIndex=2 Nodes=n[1-8] BlockSize=8\n")
        self.assertEqual((row["nodes"], row["switches"]), (8, 3))


class BadInput(Importing):
    def test_faults_name_their_place_and_leave_no_file(self):
        laughs = ('<!DOCTYPE topology [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]>\n'
                  '<topology><object type="&b;"/></topology>')
        for text, *phrases in (
                ("", "is not a machine description"),
                ("<html></html>", "bad:1", "describes no machine"),
                (machines.hwloc(2)[:900], "cannot read this XML"),
                (machines.hwloc(2).replace('"2.0"', '"4.0"'), "bad:3", "version 4.0"),
                (machines.hwloc(2).replace("1000000 300000 ", ""), "matrix has"),
                (laughs, "bad:2", "entities are not expanded"),
                ("<topology>" + "<object>" * 100000, "the limit is 200"),
                (machines.NVIDIA_SMI.replace("NV12", "NVX", 1), "bad:2", "cells"),
                (OtherLayouts.PEER_ACCESS, "nvidia-smi topo -m"),
                ("GPU0 X C2C\nGPU1 C2C X\n", "bad:1", "cells"),
                ("00:01.0 PCI bridge: A\n00:01.0/01:00.0 Bridge: B\n", "bad:2", "without -P"),
                ("CA 'mlx5_0'\n", "no port"),
                ("SwitchName=s Nodes=n[1-99999999999]", "bad:1", "mistyped"),
                ("SwitchName=s Nodes=n" + "[0-9]" * 15, "mistyped"),
                ("\nSwitchName=s Nodes=n[9-1]", "bad:2", "upwards"),
                ("SwitchName=s Nodse=n1", '"Nodes"'),
                ("SwitchName=s Switches=t", "no hosts"),
                (machines.platform(machines.cluster(999999999)), "bad:5", "mistyped"),
                (machines.platform(machines.cluster(4).replace("MBps", "MB")), "125MBps"),
                (machines.platform(machines.cluster(4, 'topology="TORUS" topo_parameters="3,3"')),
                 "room for 9"),
                (machines.platform('<route src="a" dst="b"/>'), 'no host or router "a"')):
            self.refused(["import", self.write("bad", text), "-o", "out.cfg"], "bad", *phrases)
            self.assertFalse((self.folder / "out.cfg").exists())

    def test_an_input_is_never_overwritten(self):
        name = self.write("node.xml", machines.hwloc(2))
        self.refused(["import", name, "-o", "./node.xml"], "would be lost")
        self.refused(["import", name, "--on", self.write("b.cfg", 'base = "gige";'), "-o", "b.cfg"],
                     "would be lost")
        self.refused(["import", "-o", "b.cfg"], "--this-machine")

    def test_names_stay_text(self):
        name = 'a\\"; }; @include &quot;x&quot; /* #&#10;mpi = 1;\\'.replace('"', "&quot;")
        text = machines.platform(f'<host id="{name}" speed="1f"/><host id="b" speed="1f"/>'
                                 f'<link id="{name}" bandwidth="1GBps" latency="7us"/>'
                                 f'<route src="{name}" dst="b"><link_ctn id="{name}"/></route>')
        self.run_wirelag("import", self.write('x"\n@include "y', text), "-o", "out.cfg")
        self.close(self.row("bench", "latency", "--on", "out.cfg", "--sizes", 0)["time_us"], 7)

    def test_damaged_files_are_read_or_refused(self):
        chance = random.Random(8)
        fabric = machines.cables(3)
        for text in (*NODE_FILES.values(), ibstat(HDR, HDR), machines.SLURM,
                     machines.ibnetdiscover(fabric), machines.ibnetdiscover_ports(fabric),
                     machines.platform(machines.cluster(4, 'bb_bw="1GBps"'))):
            for _ in range(4):
                lines = text.splitlines()
                at = chance.randrange(len(lines))
                lines[at] = chance.choice(["", lines[at][:len(lines[at]) // 2],
                                           chance.choice(lines),
                                           lines[at].replace("1", "4294967297")])
                self.survives(["import", self.write("hurt", "\n".join(lines))], b"hurt")
