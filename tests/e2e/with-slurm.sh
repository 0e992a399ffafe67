#!/usr/bin/env bash
# Runs a command beside a private one-machine Slurm, which lives in namespaces of its own and so
# can reach no network and outlive nothing. Needs root, and Debian's slurm-wlm, munge and iproute2.
#   tests/e2e/with-slurm.sh build/tests/bin/e2e_test --gtest_filter='RealSlurm.*'
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [[ ${1:-} != --inside ]]; then
  (($# > 0)) || { echo "usage: $0 COMMAND..." >&2; exit 2; }
  state=$(mktemp -d /tmp/uelu-slurm-XXXXXX)
  trap 'rm -rf "$state"' EXIT
  unshare --net --uts --pid --mount-proc --kill-child bash "$0" --inside "$state" "$@"
  exit
fi
state=$2
shift 2

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Name look-ups fail while 127.0.0.1 is the only address.
hostname localhost

chmod 755 "$state"
mkdir "$state/ctld" "$state/spool"
(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
# Without the short cred_expire, a requeued job is held for two minutes. The small MaxArraySize
# makes a small study split.
cat >"$state/slurm.conf" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$state/munge.sock,cred_expire=5
StateSaveLocation=$state/ctld
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=3
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=test Nodes=localhost Default=YES
END
export SLURM_CONF=$state/slurm.conf

munged --key-file="$state/munge.key" --socket="$state/munge.sock" --pid-file="$state/munged.pid" \
  --log-file="$state/munged.log" --seed-file="$state/munged.seed"
slurmctld
slurmd
for _ in {1..300}; do
  [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]] && break
  sleep 0.1
done

status=0
UELU_TEST_SLURM=1 "$@" || status=$?
((status == 0)) || tail -n 30 "$state"/slurm*.log >&2
exit "$status"
