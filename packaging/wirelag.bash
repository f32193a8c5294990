# shellcheck shell=bash
# Completion for wirelag. The program lists the candidates, from the tables that it parses with.

_wirelag() {
    local line=${COMP_LINE:0:COMP_POINT} words
    read -ra words <<< "$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" help --complete "${words[@]:1}" 2> /dev/null)
    # Bash replaces only $2, which is what follows the word's last = or :.
    local word=${words[${#words[@]} - 1]}
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
    if [[ ${COMPREPLY[0]-} == *[=:] ]]; then
        compopt -o nospace 2> /dev/null
    fi
}

complete -o default -F _wirelag wirelag
