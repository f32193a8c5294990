#!/bin/sh
# Installs the Debian packages that the named groups lack: build, test, lint, bench, slurm or
# validate.
# It uses apt as root or through sudo; where it can do neither, it prints the command.
set -eu

missing=""

need_command() {
    command -v "$1" > /dev/null || missing="$missing $2"
}

need_library() {
    pkg-config --exists "$1" 2> /dev/null || missing="$missing $2"
}

need_build_tools() {
    need_command "${CC:-cc}" "gcc libc6-dev"
    need_command pkg-config pkg-config
    need_command glib-compile-resources libglib2.0-dev-bin
    need_library gio-unix-2.0 libglib2.0-dev
    need_library libconfig libconfig-dev
    need_library cairo-svg libcairo2-dev
    need_library pangocairo libpango1.0-dev
    need_library jansson libjansson-dev
    need_library libzstd libzstd-dev
    need_library otf2 libopen-trace-format2-dev
    need_library hwloc libhwloc-dev
    need_library cminpack libcminpack-dev
    need_library libxxhash libxxhash-dev
    [ -n "$(fc-list 2> /dev/null | head -n 1)" ] || missing="$missing fontconfig fonts-dejavu-core"
}

need_mpi() {
    need_command mpirun.openmpi openmpi-bin
    need_library ompi-c libopenmpi-dev
    need_command mpirun.mpich mpich
    need_library mpich libmpich-dev
}

need_lammps() {
    need_command lmp lammps
    [ -f /usr/share/lammps/examples/melt/in.melt ] || missing="$missing lammps-examples"
}

for group in "$@"; do
    case "$group" in
    build)
        need_build_tools
        ;;
    test)
        need_command python3 python3
        need_command /usr/bin/time time
        need_command zstd zstd
        need_command gfortran gfortran
        need_command hpcc hpcc
        need_command chromium chromium
        need_command smpirun libsimgrid-dev
        need_mpi
        need_lammps
        ;;
    lint)
        for tool in python3 clang-format clang-tidy cppcheck shellcheck flake8 mypy eslint; do
            need_command "$tool" "$tool"
        done
        need_mpi
        ;;
    bench)
        need_command g++ g++
        [ -d /usr/include/ns3 ] || missing="$missing libns3-dev"
        need_command python3 python3
        need_command /usr/bin/time time
        need_command smpirun libsimgrid-dev
        need_mpi
        need_lammps
        ;;
    slurm)
        need_command python3 python3
        need_command sbatch slurm-client
        need_command /usr/sbin/slurmctld slurmctld
        need_command /usr/sbin/slurmd slurmd
        need_command /usr/sbin/munged munge
        need_library nss_wrapper libnss-wrapper
        ;;
    validate)
        need_command python3 python3
        need_command mpirun.openmpi openmpi-bin
        need_library ompi-c libopenmpi-dev
        ;;
    *)
        echo "setup.sh: unknown group $group; choose from build, test, lint, bench, slurm and validate" >&2
        exit 2
        ;;
    esac
done
[ -n "$missing" ] || exit 0

install="apt-get install -y --no-install-recommends$missing"
if ! command -v apt-get > /dev/null; then
    echo "Install your system's equivalents of these Debian packages:$missing" >&2
    exit 1
elif [ "$(id -u)" = 0 ]; then
    as_root=""
elif command -v sudo > /dev/null && { sudo -n true 2> /dev/null || { [ -t 0 ] && sudo -v; }; }; then
    as_root="sudo"
else
    echo "Some packages are missing. As root, run:" >&2
    echo "    apt-get update && $install" >&2
    exit 1
fi
echo "Installing:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086  # $install is a command and its arguments.
$as_root env DEBIAN_FRONTEND=noninteractive $install
