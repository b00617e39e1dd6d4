# The test's container. Up to the stage torch it needs nothing but a shell.
# Arguments: the directory of the devices, the driver's and the number of cards; then the text of check.py and its own, if any.
devices=$1 driver=$2 given=$3
shift 3

begin() {
	stage=$1
	echo "npu-test: stage $stage"
}
fail() {
	printf 'npu-test: failed at %s: %.600s\n' "$stage" "$*"
	exit 1
}
check_access() {
	[ -r "$1" ] && [ -w "$1" ] || fail "this user may not open $1; install the driver with --install-for-all, or run the test as its owner"
}

begin devices
manager=$devices/davinci_manager
[ -e "$manager" ] || fail "the container has no $manager, so the Ascend runtime gave it no cards"
check_access "$manager"
found=0
for card in "$devices"/davinci[0-9]*; do
	[ -e "$card" ] || continue
	check_access "$card"
	found=$((found + 1))
done
[ "$found" -eq "$given" ] || fail "the container has $found cards, and was given $given"

begin npu-smi
set -f # An answer is folded into one line below, and must not be taken for a pattern.
export PATH="$PATH:/usr/local/bin:/usr/local/sbin"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$driver/lib64:$driver/lib64/common:$driver/lib64/driver"
command -v npu-smi >/dev/null || fail "the container has no npu-smi; it must be on the host, and in the runtime's base.list"
answer=$(npu-smi info 2>&1)
code=$?
case $code:$answer in
0:*initialize*" failed"* | [1-9]*) fail "npu-smi info ended with code $code:" $answer ;;
esac
[ $# -gt 0 ] || exit 0

begin torch
for tool in bash python3; do
	command -v $tool >/dev/null || fail "the image has no $tool"
done
# A process for each card is started, and has to find the program in a file.
printf '%s' "$1" >"$HOME/check.py" || fail "this user may not write to $HOME"
shift
# The pod's command has replaced the image's entry point, which would have set CANN's variables.
exec bash -c '
set_up_cann() { . /usr/local/Ascend/ascend-toolkit/set_env.sh; }
set_up_cann 2>/dev/null
exec python3 "$@"' bash "$HOME/check.py" "$given" "$@"
