# shellcheck shell=bash disable=SC2016,SC2064,SC2154
# Runs "$@" by `docker exec`, and passes this process's signals on to it, as docker does not.
# It takes _docker and _options, which are arrays, and _container. It is bash 3.2, as on macOS.
_signals='HUP INT QUIT TERM USR1 USR2'
_mark=slurmlab-$$-$RANDOM$RANDOM
# The command's parent bears the mark. It leads a session, and has nothing to say itself.
_parent="trap : $_signals;"' exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit'
# Reads names of signals. The command may still be starting, or be over already. Two signals that
# came at once would count as one. A SIGKILL spares the child by which srun cancels its job.
_deliver='
for _ in $(seq 600); do
  parent=$(pgrep --oldest --full "^sh -c .* $0 ") && pgrep --parent "$parent" && break
  sleep 0.05
done
[ -n "$parent" ] || exit
while read -r name; do pkill --signal "$name" --session "$parent"; sleep 0.05; done
pkill --signal KILL --parent "$parent"'

# The end of its input means that this process has died, whatever killed it.
_guard() {
  read -r _first
  [ "$_first" != over ] || return
  { [ -z "$_first" ] || echo "$_first"; command -p cat; } |
    "${_docker[@]}" exec --interactive "$_container" sh -c "$_deliver" "$_mark"
}
# A caller may have closed its standard input.
{ exec 8<&0; } 2>/dev/null || exec </dev/null 8<&0
# The guard is an orphan in a group of its own, so killing this process's group or tree spares it.
exec 9> >(exec >/dev/null 2>&1 8<&-; set -m; _guard <&0 &)

for _signal in $_signals; do
  trap "_relayed=$_signal _interrupted=yes; echo $_signal >&9" "$_signal"
done

# In this process's group, docker would die of a Ctrl-C, and the command's last words with it.
# From another group it can't read a terminal. Under --tty, a Ctrl-C is mere input.
if [[ " ${_options[*]} " == *' --interactive '* && " ${_options[*]} " != *' --tty '* && -t 0 ]]; then
  # shellcheck disable=SC2086
  exec 8< <(trap '' $_signals; exec /bin/cat <&8 9>&- 2>/dev/null)
  trap "kill -KILL $! 2>/dev/null" EXIT
fi
[[ " ${_options[*]} " == *' --tty '* ]] || set -m
"${_docker[@]}" exec "${_options[@]}" "$_container" sh -c "$_parent" "$_mark" "$@" <&8 8<&- 9>&- &
set +m
_client=$! _interrupted=yes
exec 2>/dev/null
while [ -n "$_interrupted" ]; do
  _interrupted=
  wait "$_client"
  _status=$?
done

# After a SIGPIPE, docker itself has died, and the guard must end the command.
[ -n "$_relayed" ] || [ "$_status" = 141 ] || echo over >&9
if [ -n "$_relayed" ] && [ "$_status" -gt 128 ] && [ "$(kill -l "$_status")" = "$_relayed" ]; then
  trap - "$_relayed"
  kill -s "$_relayed" $$
fi
exit "$_status"
