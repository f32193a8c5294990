"""Records real MPI programs. The expected counts follow from the programs in tests/programs."""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import ROOT, WIRELAG, Case
from test_recording_format import CALL, COLLECTIVE, GET, NAME, POLLS, PUT, SEND, read_records

PROGRAMS = ROOT / "tests/programs"
BUILT = tempfile.TemporaryDirectory()
atexit.register(BUILT.cleanup)

# Shared memory and loopback only, with any number of ranks, as any user.
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_osc": "sm,pt2pt",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,posix,sysv",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
MACHINE = ("--on", "ib-edr", "--ppn", 1)


def build(compiler, source, *flags):
    program = Path(BUILT.name) / "".join((compiler, source, *flags))
    if not program.exists():
        subprocess.run([compiler, "-w", "-pthread", *flags, "-o", program, PROGRAMS / source],
                       check=True, cwd=BUILT.name)
    return program


class RecordingCase(Case):
    mpi = "openmpi"

    def program(self, name):
        return build(f"mpicc.{self.mpi}", f"{name}.c")

    def launcher(self, ranks):
        hosts = ["-hosts", "127.0.0.1", "-launcher", "fork"] if self.mpi == "mpich" else []
        return [f"mpirun.{self.mpi}", *hosts, "-n", ranks]

    def record(self, *command, status=0, **variables):
        return self.run_wirelag("record", "-o", "t.wlt", "--force", "--", *command, status=status,
                                env={**ENVIRONMENT, **variables})

    def record_program(self, ranks, name, *arguments, **options):
        return self.record(*self.launcher(ranks), self.program(name), *arguments, **options)

    def counts(self, *names):
        row = self.row("inspect", "t.wlt")
        return tuple(row[name] for name in names)

    def replay(self, *options):
        return self.row("replay", "t.wlt", *MACHINE, *options)

    def calls(self, rank):
        """Each function's name, with each record that says what a call of it did."""
        names, name = {}, None
        for kind, fields in read_records(self.folder / f"t.wlt/rank-{rank}.wlr"):
            if kind == NAME:
                names[fields[0]] = bytes(fields[1:]).decode()
            elif kind == CALL:
                name = names[fields[2]]
            yield name, kind, fields


class EachLibrary:
    def test_every_kind_of_message_is_recorded_once(self):
        self.assertEqual(self.record_program(3, "messages").stdout, "all received\n")
        self.assertEqual(self.counts("ranks", "messages", "bytes_sent", "collectives", "skipped"),
                         (3, 3 * 20, 3 * (2**20 - 1), 3 * 2, 0))
        moved = {(a, b): size for a, b, _, size in self.replay("--pairs")["pairs"] if size}
        self.assertEqual(moved, {(r, (r + 1) % 3): 2**20 - 1 for r in range(3)})

    def test_collectives_keep_each_peers_size(self):
        self.record_program(4, "collectives")
        self.assertEqual(self.counts("collectives", "messages", "skipped"), (4 * 17 * 2, 0, 0))
        rising = [4, 8, 12, 16]
        for rank, own in enumerate(rising):
            expected = {
                "barrier": [0, 0], "bcast": [1, 40], "reduce": [1, 40], "gather": [1, 40],
                "scatter": [1, 40], "gatherv": [1, own],
                "scatterv": [1, own, *(rising if rank == 1 else [])],
                **dict.fromkeys(["allreduce", "scan", "exscan", "allgather", "alltoall",
                                 "reduce_scatter_block"], [0, 40]),
                **dict.fromkeys(["allgatherv", "alltoallv", "alltoallw", "reduce_scatter"],
                                [0, own, *rising]),
            }
            expected |= {"i" + name: sizes for name, sizes in expected.items()}
            found = {name[4:].lower(): fields[4:] for name, kind, fields in self.calls(rank)
                     if kind == COLLECTIVE}
            self.assertEqual(found, expected)
        self.assertGreater(self.replay()["time_us"], 0)

    def test_ranks_agree_on_communicators(self):
        self.record_program(4, "communicators")
        moved = {(a, b): size // 1000 for a, b, _, size in self.replay("--pairs")["pairs"]
                 if size >= 1000}
        self.assertEqual(moved, {
            (0, 3): 1 + 4 + 32, (2, 0): 2, (3, 1): 2, (1, 2): 8 + 16 + 256 + 1024,
            (0, 1): 64 + 256 + 512, (2, 3): 64 + 256 + 512, (1, 0): 128, (2, 1): 128, (3, 2): 128})
        self.assertEqual(self.counts("skipped"), (4,))
        self.warned(["inspect", "t.wlt"], "MPI_Barrier (4)")

    def test_one_sided_calls_replay(self):
        self.record_program(3, "one_sided")
        self.assertEqual(self.counts("collectives", "skipped"), (3, 0))
        accesses = [(name, kind, fields[3] - 1, fields[5]) for name, kind, fields in self.calls(2)
                    if kind in (PUT, GET)]
        self.assertEqual(accesses, [
            ("MPI_Put", PUT, 0, 4), ("MPI_Get", GET, 0, 8), *[("MPI_Accumulate", PUT, 0, 16)] * 2,
            ("MPI_Get_accumulate", PUT, 0, 32), ("MPI_Get_accumulate", GET, 0, 32),
            ("MPI_Fetch_and_op", GET, 0, 4), ("MPI_Rget", GET, 0, 64), ("MPI_Rput", PUT, 0, 128)])
        self.assertGreater(self.replay()["time_us"], 0)

    def test_fortran_is_recorded_through_each_binding(self):
        for binding in (77, 90, 2008):
            with self.subTest(binding):
                program = build(f"mpifort.{self.mpi}", "ring.F90", f"-DBINDING={binding}")
                self.assertEqual(self.record(*self.launcher(3), program).stdout, "total 3\n")
                self.assertEqual(self.counts("messages", "bytes_sent", "collectives", "skipped"),
                                 (6, 6 * 800, 3, 0))
                self.assertGreater(self.replay()["time_us"], 0)

    def test_a_program_without_a_launcher_keeps_its_exit_status(self):
        self.record(self.program("habits"), "fail", status=7)
        self.assertEqual(self.counts("ranks"), (1,))

    def test_an_mpi_that_is_loaded_late_and_privately_is_found(self):
        module = build(f"mpicc.{self.mpi}", "habits.c", "-shared", "-fPIC")
        script = ("import ctypes, sys; words = (ctypes.c_char_p * 3)(b'', b'exchange', None); "
                  "ctypes.CDLL(sys.argv[1]).main(2, words)")
        self.record(*self.launcher(2), sys.executable, "-c", script, module)
        self.assertEqual(self.counts("ranks", "messages"), (2, 2))

    def test_thousands_of_open_requests_are_told_apart(self):
        self.record_program(2, "habits", "many-requests")
        self.assertEqual(self.replay("--pairs")["pairs"], [[0, 1, 5000, 5000], [1, 0, 5000, 5000]])
        self.assertEqual(self.counts("skipped"), (0,))

    def test_file_io_is_compute(self):
        self.record_program(2, "habits", "file")
        self.assertEqual((self.folder / "data").stat().st_size, 8)
        self.assertEqual(self.counts("messages", "collectives", "skipped"), (0, 0, 0))

    def test_a_failed_call_is_reported(self):
        self.assertEqual(self.record_program(1, "habits", "bad-call").stdout, "1\n")
        self.warned(["inspect", "t.wlt"], "MPI_Send (1)")


class OpenMpi(EachLibrary, RecordingCase):
    def test_calls_from_two_threads_are_all_kept(self):
        self.record_program(2, "habits", "threads")
        self.assertEqual(self.counts("messages", "skipped"), (2 * 2 * 100, 0))

    def test_a_list_of_variables_to_forward_is_extended(self):
        self.record_program(2, "habits", "exchange", OMPI_MCA_mca_base_env_list="HOME")
        self.assertEqual(self.counts("ranks", "messages"), (2, 2))

    def test_each_program_of_a_job_is_recorded(self):
        program = self.program("habits")
        self.record("mpiexec.openmpi", "-n", 1, program, "exchange", ":", "-n", 1, program,
                    "exchange")
        self.assertEqual(self.counts("ranks", "messages"), (2, 2))


class Mpich(EachLibrary, RecordingCase):
    mpi = "mpich"

    def test_calls_that_the_format_lacks_are_reported(self):
        self.record_program(2, "habits", "persistent-collective")
        self.warned(["replay", "t.wlt", *MACHINE],
                    "MPI_Barrier_init (2), MPI_Start (2), MPI_Wait (2)")


class Time(RecordingCase):
    def test_waiting_for_a_core_is_not_compute(self):
        core = min(os.sched_getaffinity(0))
        self.record("taskset", "-c", core, *self.launcher(4), self.program("habits"), "work")
        row = self.replay()
        self.assertGreater(row["recorded_time_us"], 4 * 100e3)
        self.close(row["compute_us"], 100e3, 0.25)
        self.warned(["inspect", "t.wlt"], "shared cores")

    def test_sleep_is_compute(self):
        self.record_program(1, "habits", "sleep")
        self.assertGreater(self.replay()["compute_us"], 99e3)

    def test_a_spin_folds_and_only_work_is_compute(self):
        for habit, work_us in (("spin", 0), ("work-and-poll", 50e3)):
            with self.subTest(habit):
                self.record_program(2, "habits", habit, OMPI_MCA_mpi_yield_when_idle="0")
                (run,) = [fields for _, kind, fields in self.calls(1) if kind == POLLS]
                self.assertGreater(run[7], 1000)
                self.assertAlmostEqual(2 * self.replay()["compute_us"], 200e3 + work_us, delta=20e3)

    def test_device_buffers_are_marked(self):
        driver = build("cc", "cuda_stand_in.c", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1")
        preload = shutil.copy(driver, self.folder / "libcuda.so.1")
        script = f'LD_PRELOAD="$LD_PRELOAD:{preload}" "$0" exchange'
        self.record(*self.launcher(2), "sh", "-c", script, self.program("habits"))
        self.warned(["inspect", "t.wlt"], "4 transfers used a GPU's memory")


class Killed(RecordingCase):
    def test_sigkill_leaves_what_came_before(self):
        self.record_program(2, "habits", "die", status=128 + signal.SIGKILL)
        self.assertEqual(self.counts("messages"), (200,))
        self.warned(["replay", "t.wlt", *MACHINE], "cut short")

    def test_abort_keeps_the_last_call(self):
        self.record_program(1, "habits", "abort", status=9)
        self.assertEqual(self.counts("collectives"), (1,))
        self.warned(["inspect", "t.wlt"], "cut short")

    def test_a_signal_reaches_the_command(self):
        script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen([WIRELAG, "record", "-o", "t.wlt", "--", "sh", "-c", script],
                              cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(30), 5)


class Command(RecordingCase):
    def test_a_trace_is_replaced_only_when_asked(self):
        self.record_program(2, "habits", "exchange")
        self.refused(["record", "-o", "t.wlt", "--", "echo", "ran"], "--force")
        self.refused(["record", "-o", "t.wlt", "--force", "--", "no-such-program"], "no such")
        self.assertEqual(self.counts("ranks"), (2,))
        self.record_program(1, "habits", "nothing")
        self.assertEqual(self.counts("ranks"), (1,))

    def test_a_job_that_fails_leaves_the_old_recording(self):
        self.record_program(1, "habits", "nothing")
        old = (self.folder / "t.wlt/rank-0.wlr").read_bytes()
        job = [*self.launcher(2), self.program("habits"), "exchange"]
        done = self.record("sh", "-c", '"$@"; exit 7', "sh", *job, status=7)
        self.assertIn("old recording is kept", done.stderr)
        self.assertEqual((self.folder / "t.wlt/rank-0.wlr").read_bytes(), old)
        self.assertEqual(self.row("inspect", "t.wlt/.new")["ranks"], 2)
        self.record(*job)
        self.assertEqual(sorted(os.listdir(self.folder / "t.wlt")), ["rank-0.wlr", "rank-1.wlr"])

    def test_force_removes_nothing_else(self):
        for path in ("a/notes.txt", "b/rank-0.wlr", "c"):
            self.write(path, "keep this")
            self.refused(["record", "-o", path[0], "--force", "--", "true"], "choose another -o")
            self.assertEqual((self.folder / path).read_text(), "keep this")

    def test_a_program_without_mpi_runs_and_the_reason_is_given(self):
        done = self.record("sh", "-c", 'echo "$0"', "--help", status=1)
        self.assertEqual(done.stdout, "--help\n")
        self.assertIn("nothing was recorded", done.stderr)
        self.assertFalse((self.folder / "t.wlt").exists())
        self.record("sh", "-c", "exit 42", status=42)

    def test_a_second_job_leaves_the_first_ones_trace(self):
        done = self.record("sh", "-c", '"$0" sleep; "$0" nothing', self.program("habits"))
        self.assertIn("a trace holds one MPI job", done.stderr)
        self.assertGreater(self.counts("recorded_time_us")[0], 100e3)

    def test_a_missing_recorder_is_explained(self):
        self.assertIn("record.mk", self.record("true", status=1, WIRELAG_RECORDER="none").stderr)
        shutil.copy(WIRELAG.parents[1] / "lib/wirelag/libwirelag-record.so", self.folder)
        done = self.record(self.program("habits"), "nothing", status=1, WIRELAG_RECORDER=".")
        self.assertIn("recorder-openmpi.so", done.stderr)

    def test_the_variables_work_without_the_command(self):
        library = WIRELAG.parents[1] / "lib/wirelag/libwirelag-record.so"
        subprocess.run([*map(str, self.launcher(2)), "env", f"LD_PRELOAD={library}",
                        "WIRELAG_RECORD=t.wlt", self.program("habits"), "exchange"],
                       cwd=self.folder, env=ENVIRONMENT, check=True, timeout=120)
        self.assertEqual(self.counts("ranks", "messages"), (2, 2))

    def test_usage(self):
        self.refused(["record", "--", "true"], "needs -o TRACE")
        self.refused(["record", "-o", "t.wlt"], "and a command")
        self.refused(["record", "--on", "gige"], "no option --on")
        self.assertIn("--force", self.run_wirelag("help", "record").stdout)


class Applications(RecordingCase):
    def record_lammps(self):
        """Returns what Open MPI's monitoring counts: source, destination, messages and bytes."""
        self.record(*self.launcher(8), "lmp", "-in", "/usr/share/lammps/examples/melt/in.melt",
                    "-log", "none", OMPI_MCA_pml="ob1,monitoring",
                    OMPI_MCA_pml_monitoring_enable="2", OMPI_MCA_pml_monitoring_enable_output="3",
                    OMPI_MCA_pml_monitoring_filename="monitor")
        lines = [line.split() for path in self.folder.glob("monitor.*.prof")
                 for line in path.read_text().splitlines() if line.startswith("E\t")]
        self.assertEqual(len(lines), 8 * 3)  # each corner of a 2 x 2 x 2 grid has 3 neighbours
        return sorted([int(words[i]) for i in (1, 2, 5, 3)] for words in lines)

    def test_lammps_sends_what_open_mpi_counts(self):
        counted = self.record_lammps()
        messages, sizes = Counter(), Counter()
        for rank in range(8):
            for _, kind, fields in self.calls(rank):
                if kind == SEND:
                    messages[rank, fields[3] - 1] += 1
                    sizes[rank, fields[3] - 1] += fields[5]
        self.assertEqual(sorted([*pair, messages[pair], sizes[pair]] for pair in messages), counted)
        row = self.replay()
        self.assertEqual((row["ranks"], row["skipped"], row["messages"], row["bytes_sent"]),
                         (8, 0, messages.total(), sizes.total()))

    def test_inspect_gives_the_pairs_that_open_mpi_counts(self):
        counted = self.record_lammps()
        self.assertEqual(sorted(self.row("inspect", "t.wlt", "--pairs")["pairs"]), counted)

    def test_hpcc_replays_with_no_call_skipped(self):
        # A 256 x 256 matrix in blocks of 32, on a 2 x 2 grid.
        lines = ("- - HPL.out 8 1 256 1 32 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - "
                 "0 256 0 32").split()
        self.write("hpccinf.txt", "".join(f"{line}  -\n" for line in lines))
        self.record(*self.launcher(4), "hpcc")
        self.assertIn("Success=1", (self.folder / "hpccoutf.txt").read_text())
        row = self.replay()
        self.assertEqual((row["ranks"], row["skipped"]), (4, 0))
        self.assertGreater(self.row("replay", "t.wlt", "--on", "gige", "--ppn", 1)["time_us"],
                           row["time_us"])
