#!/usr/bin/env bash
# Measures Slurm (Debian's packages) on this machine and prints one JSON line.
#
#   submit_*   jobs/s acknowledged, through slurmrestd, sbatch and libslurm. The partition
#              is down, so nothing is scheduled meanwhile. Slurm acknowledges before it
#              saves its job table, so these are not durable writes.
#   allocate   a backlog of allocation-only jobs (no process is launched), timed from
#              "partition up" until the last one holds resources.
#   latency_*  submit to allocated on an idle cluster, one job at a time, for
#              allocation-only requests (as salloc sends) and for batch jobs (as sbatch does).
#   squeue     listing a queue of QUEUE_JOBS.
#   srun       "srun true" inside an allocation.
#
# Every job asks for 1 CPU and 1 GiB; every node has 32 CPUs and 128 GiB. Daemons listen
# on 127.0.0.1 or on Unix sockets only, and all state is in one temporary directory.
# Takes about five minutes on two cores. Run as root. It names any Debian package that is missing.
#
# Debian 12's slurm-wlm-emulator does not start (its shared library lacks front-end support),
# so this uses the ordinary controller. All nodes are declared idle at one slurmd's address;
# only n1 really runs anything, and heartbeats are off, which flatters Slurm slightly.
# At NODES=10000 that slurmd missed some start-up calls, and the script stops rather than guess.
#
# The variables below can be set in the environment.
set -euo pipefail
export LC_ALL=C

NODES=${NODES:-1000}
JOBS=${JOBS:-10000} # size of the backlog
QUEUE_JOBS=${QUEUE_JOBS:-100000}
CLIENTS=${CLIENTS:-32}
REST_JOBS=${REST_JOBS:-2000}
SBATCH_JOBS=${SBATCH_JOBS:-1000}
BATCH_SAMPLES=${BATCH_SAMPLES:-25}
ALLOC_SAMPLES=${ALLOC_SAMPLES:-500}
STEP_LIMIT=${STEP_LIMIT:-150} # seconds allowed to any one measurement

# The high-throughput guide's advice, minus its example's throttles (sched_max_job_start=200,
# sched_min_interval=2s), which would measure the throttle. "defer" favours submission rate
# and costs latency, so each is measured under the setting that suits it.
UNTHROTTLED=default_queue_depth=1000000,max_sched_time=30,batch_sched_delay=0
THROUGHPUT=defer,$UNTHROTTLED
LATENCY=$UNTHROTTLED

dir='' munged='' ctld='' slurmd='' restd=''

log() { echo "slurm-baseline: $*" >&2; }
die() { log "$*"; exit 1; }

# Runs a command as the unprivileged submitting user (slurmrestd refuses root).
AS_USER=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# await SECONDS COMMAND...: retries until the command succeeds.
await() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || die "timed out waiting for: $*"
		sleep 0.1
	done
}

# stop PID...: ends children of this script, politely for 5 s and then not.
stop() {
	local pid _
	for pid; do
		[[ $pid ]] || continue
		kill "$pid" 2>/dev/null || true
		for _ in {1..50}; do
			kill -0 "$pid" 2>/dev/null || break
			sleep 0.1
		done
		kill -9 "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
}

stop_cluster() {
	stop "$restd" "$slurmd" "$ctld"
	restd='' slurmd='' ctld=''
}

cleanup() {
	local status=$?
	((status == 0)) || tail -n 8 "$dir"/*.log >&2 || true
	stop_cluster
	stop "$munged"
	rm -rf "$dir"
}

require_packages() {
	local package missing=()
	for package in slurmctld slurmd slurmrestd slurm-client libslurm-dev munge gcc libc6-dev jq iproute2; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]} == 0)) || die "first run: apt-get install --no-install-recommends ${missing[*]}"
}

# The load generator is C so that the client takes little CPU from Slurm.
build_load() {
	gcc -O2 -Wall -pthread -o "$dir/load" -x c - -lslurm <<'C'
#define _GNU_SOURCE
#include <pthread.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static const char *kind; /* rest, batch or alloc */
static int total;
static atomic_int next;
static double *took;

static void die(const char *what, const char *why) { fprintf(stderr, "load: %s: %s\n", what, why); _exit(1); }
static void check(int rc, const char *what) { if (rc) die(what, slurm_strerror(slurm_get_errno())); }
static int by_value(const void *a, const void *b) { double x = *(double *)a, y = *(double *)b; return (x > y) - (x < y); }

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static void print_percentiles(void) {
	qsort(took, total, sizeof *took, by_value);
	printf("\"n\":%d,\"p50_ms\":%.2f,\"p99_ms\":%.2f}\n", total, took[total / 2] * 1e3, took[total * 99 / 100] * 1e3);
}

/* One POST per connection. */
static void submit_rest(void) {
	static const char body[] = "{\"script\":\"#!/bin/sh\\nexit 0\\n\",\"job\":{\"name\":\"j\",\"tasks\":1,"
		"\"memory_per_node\":1024,\"current_working_directory\":\"/\",\"standard_output\":\"/dev/null\","
		"\"environment\":{\"PATH\":\"/bin\"}}}";
	struct sockaddr_un addr = {.sun_family = AF_UNIX};
	char buf[8192];
	size_t got = 0;
	ssize_t n;
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	snprintf(addr.sun_path, sizeof addr.sun_path, "%s", getenv("REST_SOCKET"));
	if (connect(fd, (struct sockaddr *)&addr, sizeof addr)) die("connect", addr.sun_path);
	n = sprintf(buf, "POST /slurm/v0.0.38/job/submit HTTP/1.1\r\nHost: localhost\r\nConnection: Close\r\n"
		"Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s", strlen(body), body);
	if (write(fd, buf, n) != n) die("write", "short");
	do {
		n = read(fd, buf + got, sizeof buf - 1 - got);
		if (n > 0) got += n;
		buf[got] = 0;
	} while (n > 0 && !strstr(buf, "\"job_id\""));
	close(fd);
	if (strncmp(buf, "HTTP/1.1 200", 12) || !strstr(buf, "\"job_id\"")) die("slurmrestd", buf);
}

/* Submits through libslurm; *granted says whether the reply already held an allocation. */
static uint32_t submit_rpc(int *granted) {
	static char *env[] = {"PATH=/bin", NULL};
	job_desc_msg_t job;
	uint32_t id;
	slurm_init_job_desc_msg(&job);
	job.name = "j", job.work_dir = "/", job.user_id = getuid(), job.group_id = getgid();
	job.num_tasks = job.min_cpus = job.min_nodes = 1, job.pn_min_memory = 1024;
	if (!strcmp(kind, "batch")) {
		submit_response_msg_t *reply;
		job.script = "#!/bin/sh\nexit 0\n", job.std_out = "/dev/null", job.environment = env, job.env_size = 1;
		check(slurm_submit_batch_job(&job, &reply), "submit");
		id = reply->job_id, *granted = 0;
		slurm_free_submit_response_response_msg(reply);
	} else {
		resource_allocation_response_msg_t *reply;
		check(slurm_allocate_resources(&job, &reply), "allocate");
		id = reply->job_id, *granted = reply->node_cnt > 0;
		slurm_free_resource_allocation_response_msg(reply);
	}
	return id;
}

static void *submitter(void *unused) {
	for (int i, granted; (i = next++) < total;) {
		double start = now();
		if (!strcmp(kind, "rest")) submit_rest(); else submit_rpc(&granted);
		took[i] = now() - start;
	}
	return unused;
}

static void submit(int clients) {
	pthread_t threads[clients];
	double start = now();
	for (int i = 0; i < clients; i++) pthread_create(&threads[i], NULL, submitter, NULL);
	for (int i = 0; i < clients; i++) pthread_join(threads[i], NULL);
	double wall = now() - start;
	printf("{\"per_s\":%.0f,\"wall_s\":%.2f,", total / wall, wall);
	print_percentiles();
}

static void latency(void) {
	int batch = !strcmp(kind, "batch");
	for (int i = 0, granted; i < total; i++) {
		usleep(batch ? 100000 + random() % 1000000 : 5000); /* arrive at any phase of the 1 s tick */
		double start = now();
		uint32_t id = submit_rpc(&granted);
		while (!granted) {
			job_info_msg_t *info;
			check(slurm_load_job(&info, id, SHOW_ALL), "load job");
			granted = (info->job_array[0].job_state & JOB_STATE_BASE) != JOB_PENDING;
			slurm_free_job_info_msg(info);
			if (!granted) usleep(2000);
		}
		took[i] = now() - start;
	}
	printf("{");
	print_percentiles();
}

/* Opens the partition and waits until the controller's statistics (sdiag's) show all started. */
static void release(void) {
	stats_info_request_msg_t get = {.command_id = STAT_COMMAND_GET}, reset = {.command_id = STAT_COMMAND_RESET};
	stats_info_response_msg_t *stats;
	update_part_msg_t part;
	check(slurm_reset_statistics(&reset), "reset statistics");
	slurm_init_part_desc_msg(&part);
	part.name = "pool", part.state_up = PARTITION_UP;
	double start = now();
	check(slurm_update_partition(&part), "partition up");
	do {
		usleep(50000);
		check(slurm_get_statistics(&stats, &get), "statistics");
	} while (stats->jobs_started < total || !stats->schedule_cycle_counter);
	double wall = now() - start;
	usleep(200000); /* let the pass record its own duration */
	check(slurm_get_statistics(&stats, &get), "statistics");
	printf("{\"n\":%d,\"per_s\":%.0f,\"wall_s\":%.2f,\"main_cycle_max_ms\":%.0f,\"in_cycle_per_s\":%.0f}\n",
		total, total / wall, wall, stats->schedule_cycle_max / 1e3, total / (stats->schedule_cycle_sum / 1e6));
}

int main(int argc, char **argv) {
	if (argc < 4) die("usage", "load submit|latency|release rest|batch|alloc COUNT [CLIENTS]");
	kind = argv[2], total = atoi(argv[3]), took = calloc(total, sizeof *took);
	slurm_init(NULL);
	if (!strcmp(argv[1], "submit")) submit(argc > 4 ? atoi(argv[4]) : 1);
	else if (!strcmp(argv[1], "latency")) latency();
	else release();
	return 0;
}
C
}

# A port below the ephemeral range on which nothing listens.
free_port() {
	local port _
	for _ in {1..100}; do
		port=$((20000 + RANDOM % 10000))
		[[ $(ss -Htan "sport = :$port") ]] || { echo "$port"; return; }
	done
	die "no free port"
}

setup() {
	((EUID == 0)) || die "run as root"
	require_packages
	dir=$(mktemp -d)
	trap cleanup EXIT
	trap 'exit 130' INT TERM
	chmod 755 "$dir"
	cd "$dir"
	install -d -o nobody rest
	export SLURM_CONF=$dir/slurm.conf REST_SOCKET=$dir/rest/socket
	build_load
	mungekey --create --keyfile="$dir/munge.key"
	munged --foreground --num-threads=10 --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
		--pid-file="$dir/munged.pid" --seed-file="$dir/munge.seed" >munged.log 2>&1 &
	munged=$!
	await 10 munge --no-input --socket="$dir/munge.socket"
}

node_lines() {
	echo "NodeName=n[1-$NODES] NodeHostName=localhost NodeAddr=127.0.0.1 Sockets=1 CoresPerSocket=32 ThreadsPerCore=1 RealMemory=131072 State=IDLE"
}

all_idle() { [[ $(timeout 5 sinfo -h -o %T) == idle ]]; }

# True once the controller's one start-up call to every node is over.
quiet() {
	local before
	before=$(cpu_ticks "$ctld" "$slurmd")
	sleep 2
	(($(cpu_ticks "$ctld" "$slurmd") - before <= 2))
}

# start_cluster SCHEDULER_PARAMETERS PARTITION_STATE: replaces the cluster with an empty one.
start_cluster() {
	stop_cluster
	local state
	state=$(mktemp -d -p "$dir")
	chmod 755 "$state"
	mkdir "$state/ctld" "$state/spool"
	cat >"$SLURM_CONF" <<CONF
ClusterName=baseline
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$dir/munge.socket
SlurmUser=root
StateSaveLocation=$state/ctld
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
SlurmctldDebug=error
SlurmdDebug=error
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
AccountingStorageType=accounting_storage/none
JobAcctGatherType=jobacct_gather/none
JobCompType=jobcomp/none
PriorityType=priority/basic
SchedulerType=sched/builtin
SchedulerParameters=$1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
MaxJobCount=500000
MinJobAge=10
MessageTimeout=60
ReturnToService=2
SlurmdTimeout=0
TreeWidth=65533
$(node_lines)
PartitionName=pool Nodes=ALL Default=YES MaxTime=INFINITE State=$2
CONF
	slurmctld-wlm -D -c >>daemons.log 2>&1 &
	ctld=$!
	slurmd-wlm -D -c -N n1 >>daemons.log 2>&1 &
	slurmd=$!
	await 30 all_idle
	sleep 4 # the call begins about 3 s after start
	await 120 quiet
	all_idle || die "nodes did not stay idle"
}

start_restd() {
	rm -f "$REST_SOCKET"
	"${AS_USER[@]}" slurmrestd -a rest_auth/local -s openapi/v0.0.38 -t "$CLIENTS" "unix:$REST_SOCKET" >>slurmrestd.log 2>&1 &
	restd=$!
	await 10 test -S "$REST_SOCKET"
}

load() { timeout "$STEP_LIMIT" "${AS_USER[@]}" "$dir/load" "$@"; }
release() { timeout "$STEP_LIMIT" "$dir/load" release alloc "$1"; }

parallel_sbatch() {
	local start=$EPOCHREALTIME
	seq "$1" | timeout "$STEP_LIMIT" "${AS_USER[@]}" env -i PATH=/usr/bin SLURM_CONF="$SLURM_CONF" \
		xargs -P "$CLIENTS" -I{} sbatch -Q -J j -n 1 --mem=1024 -D / -o /dev/null --wrap 'exit 0' >/dev/null || return
	jq -nc "($EPOCHREALTIME - $start) as \$s | {n: $1, per_s: ($1 / \$s | round), wall_s: (\$s * 100 | round / 100)}"
}

# median COUNT COMMAND...: times a command so often.
median() {
	local start _
	for _ in $(seq "$1"); do
		start=$EPOCHREALTIME
		"${@:2}" >/dev/null || return
		echo "[$start, $EPOCHREALTIME]"
	done | jq -sc --argjson n "$1" 'map((.[1] - .[0]) * 1e5 | round / 100) | sort | if length == $n then {n: $n, p50_ms: .[$n / 2 | floor]} else error("a run failed") end'
}

srun_inside() { timeout "$STEP_LIMIT" salloc -Q -w n1 --mem=1024 bash -c "$(declare -f median); median 51 srun true"; }

# cpu_ticks PID...: user plus system time of those processes.
cpu_ticks() {
	local pid stat sum=0
	for pid; do
		read -ra stat <"/proc/$pid/stat"
		sum=$((sum + stat[13] + stat[14]))
	done
	echo "$sum"
}

# measure NAME COMMAND...: records the command's JSON with the daemons' CPU time beside it.
measure() {
	local name=$1 daemons="$ctld $munged $restd" hz ctld_before all_before figures
	shift
	hz=$(getconf CLK_TCK)
	# shellcheck disable=SC2086 # a list of pids
	ctld_before=$(cpu_ticks "$ctld") all_before=$(cpu_ticks $daemons)
	figures=$("$@") || die "$name failed or ran past ${STEP_LIMIT}s"
	# shellcheck disable=SC2086
	jq -c "{$name: (. + {
		slurmctld_cpu_s: ($(($(cpu_ticks "$ctld") - ctld_before)) / $hz),
		daemons_cpu_s: ($(($(cpu_ticks $daemons) - all_before)) / $hz),
		slurmctld_rss_mb: $(awk '/^VmRSS/ {print int($2 / 1024)}' "/proc/$ctld/status")})}" <<<"$figures" |
		tee -a figures.json >&2
}

# expect STATE COUNT: checks the figures against what squeue lists.
expect() {
	local seen
	seen=$(squeue -h -t "$1" -o %i | wc -l)
	((seen == $2)) || die "expected $2 $1 jobs, squeue lists $seen"
}

main() {
	((JOBS <= NODES * 32)) || die "JOBS must fit: at most 32 per node"
	local loadavg
	read -r loadavg _ </proc/loadavg
	setup

	start_cluster "$THROUGHPUT" DOWN
	start_restd
	measure submit_rest load submit rest "$REST_JOBS" "$CLIENTS"
	expect PENDING "$REST_JOBS"

	start_cluster "$THROUGHPUT" DOWN
	measure submit_sbatch parallel_sbatch "$SBATCH_JOBS"
	expect PENDING "$SBATCH_JOBS"

	start_cluster "$THROUGHPUT" DOWN
	measure submit_rpc load submit alloc "$JOBS" "$CLIENTS"
	expect PENDING "$JOBS"
	measure allocate release "$JOBS"
	expect RUNNING "$JOBS"

	start_cluster "$THROUGHPUT" DOWN
	STEP_LIMIT=900 load submit alloc "$QUEUE_JOBS" "$CLIENTS" >/dev/null
	expect PENDING "$QUEUE_JOBS"
	measure squeue median 5 squeue

	start_cluster "$LATENCY" UP
	measure latency_batch load latency batch "$BATCH_SAMPLES"
	await 20 all_idle
	measure srun srun_inside
	await 20 all_idle
	measure latency_alloc load latency alloc "$ALLOC_SAMPLES"
	expect RUNNING "$ALLOC_SAMPLES"

	jq -sc --arg version "$(sinfo --version)" \
		"{peer: \$version, nodes: $NODES, clients: $CLIENTS, cores: $(nproc), loadavg_before: $loadavg} + add" figures.json
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then main; fi
