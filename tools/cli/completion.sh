# shellcheck shell=bash
# Bash completion for convnet's commands. Each works out its own candidates, so they are never stale.

_convnet_complete() {
  local answer=() manner=()
  # After < or >, or if the command cannot be asked, any file will do.
  if [[ $3 != *[\<\>] ]]; then
    mapfile -d '' answer < <("${1/#\~\//"$HOME"/}" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  fi
  IFS=' ' read -ra manner <<<"${answer[0]--o default}"
  ((${#manner[@]} == 0)) || compopt "${manner[@]}"
  COMPREPLY=("${answer[@]:1}")
}

complete -F _convnet_complete @command_names@
