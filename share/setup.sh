# Source this from bash or zsh to use the tracewrap that it came with:   . PREFIX/share/tracewrap/setup.sh
# It changes PATH, MANPATH and PKG_CONFIG_PATH, and in an interactive shell turns on completion.
# shellcheck shell=bash

# zsh names a sourced file in $0. Other shells do not say.
tracewrap_prefix=${BASH_SOURCE:-$0}
case $tracewrap_prefix in
*setup.sh) tracewrap_prefix=$(realpath "$(dirname "$(realpath "$tracewrap_prefix")")/../..") ;;
*) tracewrap_prefix= ;;
esac

if [ -x "$tracewrap_prefix/bin/tcc-wrap" ] && [ -n "$tracewrap_prefix" ]; then
    case $PATH: in "$tracewrap_prefix/bin:"*) ;; *)
        export PATH="$tracewrap_prefix/bin:$PATH"
        export MANPATH="$tracewrap_prefix/share/man:${MANPATH-}" # an empty item stands for the system's
        export PKG_CONFIG_PATH="$tracewrap_prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
        ;;
    esac
    case $-/${BASH_VERSION:+bash}${ZSH_VERSION:+zsh} in
    *i*/bash)
        # shellcheck source=share/completion.bash
        . "$tracewrap_prefix/share/bash-completion/completions/tracewrap"
        ;;
    *i*/zsh)
        if command -v compdef >/dev/null; then
            autoload -Uz "$tracewrap_prefix/share/zsh/site-functions/_tracewrap"
            compdef _tracewrap tracewrap tcc-wrap
        fi
        ;;
    esac
    unset tracewrap_prefix
else
    unset tracewrap_prefix
    echo "tracewrap: setup.sh needs bash or zsh, and its place in an installation. Otherwise add PREFIX/bin to PATH." >&2
    false
fi
