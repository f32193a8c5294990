#!/bin/sh
# Installs the Debian packages that the named groups lack: build, test, lint, bench,
# instructions, coverage, fuzz, slurm, validate or deb.
# It uses apt as root or through sudo; where it can do neither, it prints the command. It leaves apt
# alone where the libraries come from elsewhere, as in a conda environment, and with APT=no.
set -eu

unset PREFIX # conda's pkg-config would look for the libraries there
missing=""
wanted="" # the build goes on without these

need_command() {
    command -v "$1" > /dev/null || missing="$missing $2"
}

need_library() {
    pkg-config --cflags "$1" > /dev/null 2>&1 || missing="$missing $2"
}

is_left_out() {
    case " ${WITHOUT:-} " in *" $1 "*) ;; *) false ;; esac
}

want_library() {
    is_left_out "${1%% *}" || pkg-config --cflags "$1" > /dev/null 2>&1 || wanted="$wanted $2"
}

need_build_tools() {
    compiler="${CC:-cc}"
    need_command "${compiler%% *}" "gcc libc6-dev"
    need_command pkg-config pkg-config
    need_command glib-compile-resources libglib2.0-dev-bin
    need_library "gio-unix-2.0 >= 2.74" libglib2.0-dev
    need_library libconfig libconfig-dev
    need_library cairo-svg libcairo2-dev
    need_library pangocairo libpango1.0-dev
    need_library jansson libjansson-dev
    need_library libzstd libzstd-dev
    need_library cminpack libcminpack-dev
    need_library libxxhash libxxhash-dev
    want_library "otf2 >= 3.0" libopen-trace-format2-dev
    want_library "hwloc >= 2.1" libhwloc-dev
    [ -n "$(fc-list 2> /dev/null | head -n 1)" ] || wanted="$wanted fontconfig fonts-dejavu-core"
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
        need_library otf2 libopen-trace-format2-dev
        need_library hwloc libhwloc-dev
        need_command localedef libc-bin
        [ -d /usr/share/i18n/locales ] || missing="$missing locales"
        need_command groff groff-base
        need_command man man-db
        need_command parallel parallel
        need_command g++ g++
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
    instructions)
        need_command python3 python3
        need_command valgrind valgrind
        ;;
    fuzz)
        need_command python3 python3
        need_command zstd zstd
        need_command clang clang
        need_command llvm-symbolizer llvm
        find "$(clang -print-resource-dir 2> /dev/null)" -name 'libclang_rt.fuzzer*' 2> /dev/null |
            grep -q . || missing="$missing libclang-rt-dev"
        ;;
    coverage)
        need_command gcovr gcovr
        ;;
    bench)
        need_command g++ g++
        need_command gnuplot gnuplot-nox
        need_command valgrind valgrind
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
    deb)
        need_command dpkg-shlibdeps dpkg-dev
        is_left_out mpi || need_mpi
        ;;
    *)
        echo "setup.sh: unknown group $group; its first lines name the groups" >&2
        exit 2
        ;;
    esac
done
[ -n "$missing$wanted" ] || exit 0

# Ends the script with that advice, and fails if the build cannot go on.
give_up() {
    [ -n "$missing" ] || exit 0
    echo "$1" >&2
    exit 1
}

can_use_apt() {
    [ "${APT:-}" != no ] && [ -z "${PKG_CONFIG_LIBDIR:-}" ] && command -v apt-get > /dev/null &&
        case "$(command -v pkg-config)" in "" | /bin/* | /usr/bin/*) ;; *) false ;; esac
}

install="apt-get install -y --no-install-recommends$missing$wanted"
if ! can_use_apt; then
    give_up "Install the equivalents of these Debian packages (see docs/installing.md):$missing"
elif [ "$(id -u)" = 0 ]; then
    as_root=""
elif command -v sudo > /dev/null &&
    { sudo -n true 2> /dev/null || { [ -n "$missing" ] && [ -t 0 ] && sudo -v; }; }; then
    as_root="sudo"
else
    give_up "Some packages are missing. Without root, see docs/installing.md. As root, run:
    apt-get update && $install"
fi
echo "Installing:$missing$wanted"
# shellcheck disable=SC2086  # $install is a command and its arguments.
{ $as_root apt-get update -qq && $as_root env DEBIAN_FRONTEND=noninteractive $install; } ||
    give_up "apt could not install them; see docs/installing.md"
