#!/bin/sh
# Packs the source as the named NAME.tar.gz, under a folder NAME. One tree gives the same bytes.
set -eu

tarball="$1"
name="$(basename "$tarball" .tar.gz)"
mkdir -p "$(dirname "$tarball")"
trap 'rm -f "$tarball.files" "$tarball.part"' EXIT

if [ -e .git ]; then
    git ls-files -z > "$tarball.files"
    date="$(git log -1 --format=%ct)"
else
    find . \( -path ./out -o -samefile "$(dirname "$tarball")" -o -name __pycache__ \) -prune -o \
        ! -type d -printf '%P\0' | LC_ALL=C sort -z > "$tarball.files"
    date="$(stat -c %Y Makefile)"
fi
tar --create --null --files-from "$tarball.files" --transform "s|^|$name/|S" --owner 0 --group 0 \
    --numeric-owner --mode u+w,go=rX --mtime "@${SOURCE_DATE_EPOCH:-$date}" \
    --use-compress-program 'gzip -9n' --file "$tarball.part"
mv "$tarball.part" "$tarball"
echo "Wrote $tarball"
