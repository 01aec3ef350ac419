#compdef tracewrap tcc-wrap
# Zsh completion. The words come from --help.

local -a offers
if [[ $service == tracewrap && $CURRENT == 2 ]]; then
    offers=(${(f)"$($words[1] --help | sed -n '/^Commands/,$ s/^  \([a-z]*\)  */\1:/p')"})
    _describe command offers
elif [[ $service == tracewrap && $PREFIX == -* ]]; then
    offers=(${(f)"$($words[1,2] --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*   */\2:/p')"})
    _describe option offers
elif [[ $service == tracewrap && $words[CURRENT-1] == --[a-z]* ]]; then
    offers=($($words[1,2] --help 2>/dev/null | sed -n "/^  $words[CURRENT-1] .*one of: /{s///; s/,\| or / /g; p}"))
    compadd -a offers || _files
elif [[ $service == tcc-wrap && $PREFIX == --* && $PREFIX != *=* ]]; then
    compadd -S '' -- $($words[1] --help | sed -n 's/^  \(--[a-z-]*=\?\).*/\1/p')
else
    _files
fi
