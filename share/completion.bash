# Bash completion for tracewrap and tcc-wrap. The words come from their --help.
# Where it offers nothing, bash completes file names.

_tracewrap() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} pattern
    local help=("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help)
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=("${COMP_WORDS[0]}" --help)
        pattern='/^Commands/,$ s/^  \([a-z]*\) .*/\1/p'
    elif [[ $before == -- ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return
    elif [[ $word == -* ]]; then
        pattern='s/^  \(-., \)\?\(--[a-z-]*\).*/\2/p'
    elif [[ $before =~ ^--[a-z-]+$ ]]; then
        pattern="/^  $before .*one of: /{s///; s/,\| or / /g; p}"
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$("${help[@]}" 2>/dev/null | sed -n "$pattern")" -- "$word")
}

_tcc_wrap() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} pattern
    COMPREPLY=()
    if [[ $word == = || $before == = ]]; then
        [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
        [[ $before =~ ^--trace-[a-z]+$ ]] || return 0
        pattern="/^  $before=\([a-z]\)/{s//\1/; s/[|,]/ /g; p}" word=${word#=}
    elif [[ $word == --* ]]; then
        pattern='s/^  \(--[a-z-]*=\?\).*/\1/p'
    else
        ((COMP_CWORD > 1)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$("${COMP_WORDS[0]}" --help | sed -n "$pattern")" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _tracewrap tracewrap
complete -o default -F _tcc_wrap tcc-wrap
