#!/bin/sh
# check-slurm.sh YANG: runs the manual's Slurm recipe on a one-node cluster, and holds the merged run
# against an unbroken one. The cluster lives in namespaces of its own, with only loopback; that needs root.
set -eu
if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
PATH=$(dirname "$(realpath "$1")"):$PATH
recipe=$(realpath "$(dirname "$0")/../docs/recipes/slurm.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

hostname localhost
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mkdir state spool
export SLURM_CONF="$work/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
END
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &

yang init --example valid-decimal --dir spec >/dev/null
timeout 300 sh "$recipe" "$work/spec" 3 "$work/runs" >merged.txt || [ $? = 1 ]
yang run spec >unbroken.txt || [ $? = 1 ]
findings() { sed '/^What was compared/,$d' "$1"; }
findings unbroken.txt | tee expected.txt
findings merged.txt | diff expected.txt -
echo "Three shards under Slurm gave the findings of an unbroken run."
