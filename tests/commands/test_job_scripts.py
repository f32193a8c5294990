"""--env-file. Where a script is plain shell, bash says what its variables are."""

import os
import random
import subprocess

from support import WIRELAG, Case

RAILS = "UCX_MAX_RNDV_RAILS"


class JobScripts(Case):
    def read(self, text, *options, name="job.sh"):
        """The settings that come from the script, by key, and the warnings."""
        answer = self.document("show", "ib-hdr", "--env-file", self.write(name, text), *options)
        return ({each["key"]: each for each in answer["rows"][0]["settings"]
                 if each["origin"].startswith(name)}, "\n".join(answer["warnings"]))

    def rails(self, text, *options):
        return self.read(text, *options)[0].get("mpi.rdma.rails", {}).get("value")

    def test_it_sees_what_bash_would_give_the_program(self):
        self.write("bin/mpirun", f"#!/bin/sh\nprintenv {RAILS}; true\n")
        (self.folder / "bin/mpirun").chmod(0o755)
        for text in (
                "export V=3", "V=3", "V=3; export V", "export V; V=3", "export V=3\nV=4",
                "export V=3 # V=4", "# export V=4", "export A=1 V='3'", 'N=3\nexport V="${N}"$N',
                "export V=\\\n3", "export V=3\nunset V", "set -a\nV=3", "set -a; set +a; V=3",
                "V=3 \\", "export V=4; V=3 \\", "export V=4; env V=3 \\", "export V=4; env -u V \\",
                "declare -x V=3", "export V=${UNSET:-5}", "N=2; export V=${N:-5}",
                "export V=1; V+=2", "echo 'export V=3' >/dev/null", "echo V=3 >&2",
                "true && export V=3", 'E="A=1 V=6"; env $E \\', 'E=(A=1\n V=6); env "${E[@]}" \\',
                "cat >/dev/null <<'END'\nit's\nexport V=4\nEND\nexport V=3",
                "X=$(echo a; echo b) Y=$((1 << 2))\nexport V=3", "echo a#b >&2; export V=3",
                "export V=3\nmpirun first >/dev/null\nexport V=4"):
            with self.subTest(text):
                script = text.replace("V", RAILS) + f"\nmpirun -n 2 ./app\nunset {RAILS}\n"
                seen = subprocess.run(["bash", "-c", script], capture_output=True, text=True,
                                      env={"PATH": f"{self.folder}/bin:{os.defpath}"}, check=True)
                self.assertEqual(self.rails(script), seen.stdout.strip() or None)

    def test_a_value_that_is_not_followed_gets_a_warning(self):
        for text, phrase in (('srun bash -c "export V=3; ./app"', "job.sh:1: V is set in a way"),
                             (": ${V:=3}\nsrun app", "not followed"), ("#$ -v V=3", "not followed"),
                             ('[ -n "$DEBUG" ] && export V=3\nsrun app', "inside a branch")):
            self.assertIn(phrase.replace("V", RAILS), self.read(text.replace("V", RAILS))[1])
        self.assertNotIn("followed", self.read(f"# {RAILS}=3\necho {RAILS}=3\nls # {RAILS}=3")[1])

    def test_launchers_and_other_shells(self):
        for text in ("mpiexec --env=V=3 app",
                     "mpirun -np $N -x V=3 ./app", "$ /opt/bin/mpiexec.hydra -genv V 3 ./app",
                     "mpiexec -genv V=3 app", "mpiexec -env V 3 -n 4 app", "V=3", "setenv V 3",
                     "set V=3\r\nmpiexec app.exe", "srun --export=ALL,V=3 app",
                     "srun --export ALL,V=3 app", "#SBATCH --export=ALL,V=3\nsrun app",
                     "#PBS -v V=3\nmpirun app", "export V=4\nmpirun -x V=3 app\nsrun rm scratch",
                     "export V=3\nsrun --export=V app", "ibrun V=3 app", "-x V=3\n--mca a b",
                     "O='-x V=3'\ntime mpirun $O \\ \n app 2>&1 | tee log",
                     "mpiexec \u2013genv V 3 app", "srun hostname\nexport V=3\n./launch.py"):
            self.assertEqual(self.rails(text.replace("V", RAILS)), "3", text)
        self.assertIsNone(self.rails(f"export {RAILS}=3\nsrun --export=NONE app"))

    def test_open_mpis_parameters_keep_their_lines(self):
        for name, text in (
                ("job.sh", "b=^vader\nmpirun --mca pml ob1 \\\n -mca btl $b app"),
                ("mca-params.conf", "# ours\npml = ob1\nbtl = self, tcp # for now\n"),
                ("params", "\npml=ob1\nbtl=self,tcp\n")):
            settings, _ = self.read(text, name=name)
            self.assertEqual(settings["mpi.inside_node"]["origin"], f"{name}:3: OMPI_MCA_btl")
            self.assertEqual(settings["mpi.transport"]["value"], "tcp")

    def test_later_files_and_options_win(self):
        arguments = ["bench", "latency", "--on", "ib-hdr", "--sizes", 8, "--env-file",
                     self.write("a.sh", "export UCX_TLS=ud"), "--env-file"]
        for text, options, transport in (("export UCX_TLS=dc", [], "dc"),
                                         ("unset UCX_TLS", [], "rc"), ("", [], "ud"),
                                         ("", ["--env", "UCX_TLS=tcp"], "tcp"),
                                         ("", ["--env", "UCX_TLS=unset"], "rc")):
            self.assertEqual(self.row(*arguments, self.write("b.sh", text), *options)["transport"],
                             transport)

    def test_what_is_left_out_is_reported(self):
        for text, phrase in (
                ("export V=$RAILS", "does not give $RAILS"),
                ("export V=`nproc`", "does not give `nproc`"),
                ("for n in 1 2; do mpirun -x V=$n app; done", "does not give $n"),
                ("mpirun -np $N $FLAGS app", "$FLAGS cannot be expanded"),
                ("if true; then export V=3; fi", "not evaluated"),
                ("V=3\nmpirun app", "never exported"),
                ("export V = 3", "remove the blanks"),
                ("source site.sh", "site.sh is not read"),
                ("sbatch <<END\nexport V=3\nEND", "here-document"),
                ("mpirun -x V=3 a\nmpirun b", "those of line 2"),
                ("export I_MPI_ADJUST_BCAST=1:0-9;2", "quote the value"),
                ("srun --export=ALL,UCX_TLS=rc,sm app", "at the comma"),
                ("mpirun --tune ours app", "is not read"),
                ("echo hello", "gives no variable")):
            self.assertIn(phrase, self.read(text.replace("V", RAILS))[1])

    def test_a_value_that_comes_from_a_branch_is_reported(self):
        start = "if [ -n \"$1\" ]; then N=1; else N=3; fi\n"
        for text, is_guess in (("export V=$N", True), ("M=${N:-2}; export V=$M", True),
                               ('X="-x V=$N"; mpirun $X app', True), ("N+=; export V=$N", True),
                               ("N=3; export V=$N", False), ("mpirun -n $N -x V=3 app", False)):
            with self.subTest(text):
                values, warnings = self.read(start + text.replace("V", RAILS))
                self.assertEqual(values["mpi.rdma.rails"]["value"], "3")
                self.assertEqual("depends on a branch" in warnings, is_guess)

    def test_other_variables_share_one_remark(self):
        _, warnings = self.read(f"export PATH=$PATH:/x A=1 B=2 {RAILS}=1\nlocal=1\n"
                                "mpirun -np $N -x OMP_NUM_THREADS=4 app $INPUT")
        self.assertRegex(warnings, r"\Ajob.sh: 4 other variables[^\n]*\Z")

    def test_nothing_is_run(self):
        self.read("touch one\nexport UCX_TLS=$(touch two)\n`touch three`")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["job.sh"])

    def test_faults_name_their_line(self):
        for text, phrase in (('\nexport A="1\n\n', "job.sh:2: the quote"),
                             ("\n\nA=$(date", "job.sh:3: ("),
                             ("\nexport UCX_TLS=rcx", "job.sh:2: UCX_TLS"),
                             ("A=xx\n" + "A=$A$A\n" * 40, "too long")):
            self.refused(["show", "ib-hdr", "--env-file", self.write("job.sh", text)], phrase)
        self.refused(["show", "ib-hdr", "--env-file", "absent.sh"], "--env-file", "absent.sh")

    def test_any_text_is_read_or_refused(self):
        pieces = ("export ", "UCX_TLS", "=", "rc", " ", "\n", "$", "${", "}", "(", ")", "'", '"',
                  "\\", "#", ";", "<<", "`", "mpirun ", "--mca ", "-x ", "--export=", ",", "+=",
                  "setenv ", "set ", "for ", "-genv ", "#SBATCH --export=", "[@]", ":-")
        draw = random.Random(7)
        for _ in range(100):
            text = "".join(draw.choices(pieces, k=draw.randrange(1, 14)))
            self.write("job.sh", text)
            done = subprocess.run([WIRELAG, "show", "ib-hdr", "--env-file", "job.sh"],
                                  capture_output=True, text=True, cwd=self.folder, timeout=60)
            self.assertIn(done.returncode, (0, 2), text)
            self.assertNotIn("CRITICAL", done.stderr, text)
