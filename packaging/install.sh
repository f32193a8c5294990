#!/bin/sh
# Does the work of `make install` and `make uninstall`, under $DESTDIR$PREFIX.
#
#     install.sh add PROGRAM MAN_PAGE LIBRARY [MPI_FILE...]
#     install.sh remove
#
# Adding keeps a list of the files and folders that it made, so removing needs no build and leaves
# whatever was there before.
set -eu
umask 022

# Some shells leave the ~ in PREFIX=~/.local as it is.
absolute() {
    case "$1" in
    /* | "") printf %s "${1%/}" ;;
    \~ | \~/*) printf %s "$HOME${1#?}" ;;
    *) printf %s "$PWD/$1" ;;
    esac
}

stage="$(absolute "$DESTDIR")"
prefix="$(absolute "${PREFIX?}")"
# The program finds this folder from its own place, so it does not follow LIBDIR.
private="$prefix/lib/wirelag"
list="$stage$private/installed"

make_folder() {
    [ ! -d "$stage$1/" ] || return 0
    make_folder "${1%/*}"
    mkdir "$stage$1"
    printf '%s/\n' "$1" >> "$made"
}

begin_file() {
    make_folder "${1%/*}"
    printf '%s\n' "$1" >> "$made"
}

copy() {
    begin_file "$3"
    install -m "$1" "$2" "$stage$3"
}

# Quoted for pkg-config, and then for the right side of a sed command.
pc_path() {
    printf %s "$1" | sed 's/[\\ "'\''#]/\\&/g; s/[\\&|]/\\&/g'
}

add_library() {
    libdir="$(absolute "${LIBDIR?}")"
    includedir="$(absolute "${INCLUDEDIR?}")"
    copy 644 "$1" "$libdir/${1##*/}"
    begin_file "$libdir/libwirelag.so"
    ln -sf "${1##*/}" "$stage$libdir/libwirelag.so"
    copy 644 sim/api/wirelag.h "$includedir/wirelag.h"
    begin_file "$libdir/pkgconfig/wirelag.pc"
    sed -e "s|@PREFIX@|$(pc_path "$prefix")|; s|@LIBDIR@|$(pc_path "$libdir")|" \
        -e "s|@INCLUDEDIR@|$(pc_path "$includedir")|; s|@VERSION@|$VERSION|" \
        sim/api/wirelag.pc.in > "$stage$libdir/pkgconfig/wirelag.pc"
}

add() {
    copy 755 "$1" "$prefix/bin/wirelag"
    copy 644 "$2" "$prefix/share/man/man1/wirelag.1"
    copy 644 packaging/wirelag.bash "$prefix/share/bash-completion/completions/wirelag"
    add_library "$3"
    shift 3
    for file in "$@"; do
        case "$file" in
        *.so) copy 644 "$file" "$private/${file##*/}" ;;
        *) copy 755 "$file" "$private/${file##*/}" ;;
        esac
    done
    find README.md LICENSE docs examples -type f ! -name '*.pyc' | sort | while read -r file; do
        copy 644 "$file" "$prefix/share/doc/wirelag/$file"
    done
}

# Last made, first removed. A folder stays if someone else has put something in it.
remove() {
    paths="$(tac "$list")"
    rm "$list"
    printf '%s\n' "$paths" | while IFS= read -r path; do
        case "$path" in
        /*/) rmdir "$stage$path" 2> /dev/null || true ;;
        /*) rm -f "$stage$path" ;;
        esac
    done
}

update_loader() {
    case "$stage:$prefix/" in
    :/usr/*) [ "$(id -u)" != 0 ] || ldconfig 2> /dev/null || true ;;
    esac
}

if [ "$1" = add ]; then
    shift
    [ ! -f "$list" ] || remove
    [ -z "$stage" ] || mkdir -p "$stage"
    made="$(mktemp)"
    trap 'rm -f "$made"' EXIT
    make_folder "$private"
    # From here on, even an install that fails can be undone.
    trap 'cat "$made" > "$list"; rm -f "$made"' EXIT
    add "$@"
    update_loader
    echo "Installed $stage$prefix/bin/wirelag"
elif [ -f "$list" ]; then
    remove
    update_loader
    echo "Removed wirelag from $stage$prefix"
else
    echo "wirelag is not installed in $stage$prefix; give the PREFIX and DESTDIR of make install"
fi
