#!/bin/sh
# Makes a Debian package of what `make deb` has installed in OUT/deb/debian/wirelag.
# Usage: deb.sh OUT VERSION
set -eu
umask 022

source="$PWD"
version="$2"
maintainer="${DEB_MAINTAINER:-The wirelag authors <maintainers@wirelag.invalid>}"
architecture="$(dpkg-architecture -qDEB_HOST_ARCH)"
package="wirelag_${version}_$architecture.deb"
cd "$1/deb"
trap 'rm -rf debian' EXIT
root=debian/wirelag
private="$root/usr/lib/wirelag"
documents="$root/usr/share/doc/wirelag"
library="$(find "$root/usr/lib" -name 'libwirelag.so.*')"

# The packages that those programs and libraries load.
packages_for() {
    dpkg-shlibdeps -O --warnings=0 "$@" | sed 's/^shlibs:Depends=//'
}

follow_debian_policy() {
    rm "$private/installed"
    rmdir --ignore-fail-on-non-empty "$private"
    find "$root/usr/bin" "$root/usr/lib" -type f ! -name '*.pc' \
        -exec strip --strip-unneeded --remove-section=.comment {} +
    gzip -9n "$root/usr/share/man/man1/wirelag.1"
    mv "$documents/LICENSE" "$documents/copyright"
    printf 'wirelag (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
        "$version" "$version" "$maintainer" \
        "$(date -Ru -d "@${SOURCE_DATE_EPOCH:-$(stat -c %Y "$source/sim/base/version.h")}")" |
        gzip -9n > "$documents/changelog.gz"
    mkdir -p "$root/usr/share/lintian/overrides"
    cat > "$root/usr/share/lintian/overrides/wirelag" << END
# The program, the library and its header are one package, to be installed from one file.
wirelag: package-name-doesnt-match-sonames
wirelag: link-to-shared-library-in-wrong-package
END
}

# Pango and cairo are loaded on demand, where dpkg-shlibdeps does not see them. The measuring
# programs are left out of it: each needs only the MPI of the launcher that starts it.
describe() {
    printf 'Source: wirelag\n\nPackage: wirelag\nArchitecture: any\n' > debian/control
    # shellcheck disable=SC2046  # these paths have no spaces
    linked="$(packages_for "$root/usr/bin/wirelag" $(find "$root/usr/lib" -type f -name '*.so*'))"
    [ -n "$linked" ]
    cat << END
Package: wirelag
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: $linked, libpangocairo-1.0-0 (>= 1.44), libcairo2 (>= 1.16)
Recommends: fonts-dejavu-core
Suggests: openmpi-bin | mpich
Section: science
Priority: optional
Description: predicts what a cluster's network does to an MPI program
 wirelag replays a recorded program, or a benchmark, on models of a cluster's
 cores, buses, adapters, switches and MPI library. It gives the run time, the
 latency and bandwidth, and the CPU time that messages cost, on an idle machine
 and on a loaded one.
 .
 This package has the program, its recorder, and the C library with its header.
END
}

follow_debian_policy
mkdir -p "$root/DEBIAN"
describe > "$root/DEBIAN/control"
echo "libwirelag ${library##*.} wirelag (>= $version)" > "$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" > "$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum > DEBIAN/md5sums)
chmod -R go=rX,g-s "$root"
dpkg-deb --root-owner-group --build "$root" "../$package" > /dev/null
echo "Wrote $1/$package"
