/* Times one process, from fork to exit, and holds it to its limits:
 *
 *     stopwatch FOLDER STDIN STDOUT STDERR TIME_MS MEMORY OUTPUT MOUNTS [COPY PLACE].. PROGRAM [ARGUMENT..]
 *
 * Each line of input is a turn: the nanoseconds of CPU time that the process may use, or 0 for no limit. The first
 * turn starts the process. A turn does not end while the process sleeps, so no pause can hide a sleep. The answer is
 *
 *     paused BEGAN_NS LENGTH_NS OWN_NS STDERR_BYTES
 *     ended BEGAN_NS LENGTH_NS OWN_NS WAIT_STATUS CPU_NS PEAK_BYTES DISK_READS
 *
 * or else `time`, `memory`, `output`, `mount WHY` or `error WHY`. OWN_NS is the turn's length less the time that the
 * process waited for a core. It is a program of its own because a child's peak memory starts at the size of the
 * process that forked it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "usage.h"

enum { FOLDER = 1, STDIN, STDOUT, STDERR, TIME_MS, MEMORY, OUTPUT, MOUNTS, FIRST_MOUNT };

/* The limits are checked this often. */
static const uint64_t LOOK_INTERVAL_NS = 25 * 1000 * 1000;
/* A turn that has less than this left is over. Waking up for it would cost more than it gives. */
static const uint64_t SHORTEST_REST_NS = 150 * 1000;

/* A stretch in which the process may run. */
struct turn {
    uint64_t began_ns;
    struct usage before;
    uint64_t blocked_before;
};

static int answers;
static const char *complaint = "error";

static int check(int result, const char *what)
{
    if (result < 0) {
        dprintf(answers, "%s %s: %s\n", complaint, what, strerror(errno));
        _exit(1);
    }
    return result;
}

static uint64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_usec * 1000;
}

static void map_to_itself(const char *map, unsigned id)
{
    check(dprintf(check(open(map, O_WRONLY | O_CLOEXEC), map), "%u %u 1", id, id), map);
}

/* Only this process and its child see each copy in the place of the user's folder. */
static void mount_copies(int count, char **pairs)
{
    unsigned user = geteuid(), group = getegid();
    int copies[count];

    complaint = "mount";
    if (unshare(CLONE_NEWNS) < 0) {
        check(unshare(CLONE_NEWUSER | CLONE_NEWNS), "unshare");
        check(dprintf(open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC), "deny"), "setgroups");
        map_to_itself("/proc/self/uid_map", user);
        map_to_itself("/proc/self/gid_map", group);
    }
    check(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "/");
    /* One mount can hide the copy that the next needs. */
    for (int index = 0; index < count; index++) {
        copies[index] = check(open(pairs[2 * index], O_PATH | O_CLOEXEC), pairs[2 * index]);
    }
    for (int index = 0; index < count; index++) {
        char copy[64];

        snprintf(copy, sizeof copy, "/proc/self/fd/%d", copies[index]);
        check(mount(copy, pairs[2 * index + 1], NULL, MS_BIND, NULL), pairs[2 * index + 1]);
    }
    complaint = "error";
}

static uint64_t resident_bytes(pid_t child)
{
    uint64_t size_and_resident[2] = { 0, 0 };

    read_two_numbers(child, child, "statm", size_and_resident);
    return size_and_resident[1] * (uint64_t) sysconf(_SC_PAGESIZE);
}

static uint64_t own_wait_ns(void)
{
    uint64_t run_and_wait[2] = { 0, 0 };

    read_two_numbers(getpid(), getpid(), "schedstat", run_and_wait);
    return run_and_wait[1];
}

/* When the news came that woke us. We may have had to wait for a core before we could read the clock. */
static uint64_t time_of_waking(uint64_t own_wait_before, uint64_t earliest_ns)
{
    uint64_t ns = now(), waited_ns = own_wait_ns() - own_wait_before;

    return ns - earliest_ns > waited_ns ? ns - waited_ns : earliest_ns;
}

/* How long the turn would have taken if no other program had wanted the cores. */
static uint64_t own_ns(pid_t child, const struct turn *turn, uint64_t length_ns)
{
    struct usage after = usage_of(child);
    double length = (double) length_ns, run = (double) (after.run_ns - turn->before.run_ns);
    double wait = (double) (after.wait_ns - turn->before.wait_ns);
    uint64_t ns = after.main_thread_run_ns - turn->before.main_thread_run_ns;
    cpu_set_t cores;

    /* Threads that wait for each other's cores are the program's own doing. */
    check(sched_getaffinity(0, sizeof cores, &cores), "sched_getaffinity");
    keep_larger(&ns, (uint64_t) (run / CPU_COUNT(&cores)));
    /* If it gave up the core only to stop or to end, its CPU time is exact, and free of the hypervisor's share too. */
    if (times_blocked(child) - turn->blocked_before > 1) {
        /* Threads that were ready at the same time waited side by side. */
        double side_by_side = run + wait > length ? (run + wait) / length : 1;

        keep_larger(&ns, (uint64_t) (length - wait / side_by_side));
    }
    return ns;
}

static uint64_t size_of(int file)
{
    struct stat facts;

    return fstat(file, &facts) == 0 ? (uint64_t) facts.st_size : 0;
}

static const char *broken_limit(char **argv, uint64_t ns, uint64_t memory, const int *streams)
{
    if (ns / 1000000 >= strtoull(argv[TIME_MS], NULL, 10)) {
        return "time";
    }
    if (memory > strtoull(argv[MEMORY], NULL, 10)) {
        return "memory";
    }
    return size_of(streams[1]) + size_of(streams[2]) > strtoull(argv[OUTPUT], NULL, 10) ? "output" : NULL;
}

static pid_t start(char **command, int program, const int *streams, const sigset_t *signals)
{
    pid_t child = check(fork(), "fork");

    if (child == 0) {
        sigprocmask(SIG_SETMASK, signals, NULL);
        for (int stream = 0; stream < 3; stream++) {
            check(dup2(streams[stream], stream), "dup2");
        }
        check(program >= 0 ? fexecve(program, command, environ) : execvp(command[0], command), command[0]);
    }
    return child;
}

static _Noreturn void give_up(pid_t child, const char *limit)
{
    signal_family(SIGKILL);
    waitpid(child, NULL, 0);
    exit(dprintf(answers, "%s\n", limit) < 0);
}

/* Lets the child run until it has had `quota_ns` of CPU time or has ended, and gives the moment at which it did. The
 * child is left unreaped, since its files under /proc last only that long. */
static uint64_t run_turn(pid_t child, const struct turn *turn, uint64_t quota_ns, uint64_t earlier_ns, char **argv,
                         const int *streams, siginfo_t *news)
{
    sigset_t ended;
    uint64_t used_ns = 0;

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    while (used_ns + SHORTEST_REST_NS < quota_ns) {
        uint64_t rest_ns = quota_ns - used_ns, own_wait = own_wait_ns();
        struct timespec rest = { .tv_nsec = (long) (rest_ns < LOOK_INTERVAL_NS ? rest_ns : LOOK_INTERVAL_NS) };

        sigtimedwait(&ended, NULL, &rest);
        uint64_t woken_ns = time_of_waking(own_wait, turn->began_ns);
        news->si_pid = 0;
        check(waitid(P_PID, child, news, WEXITED | WNOHANG | WNOWAIT), "waitid");
        if (news->si_pid != 0) {
            return woken_ns;
        }
        used_ns = usage_of(child).run_ns - turn->before.run_ns;
        const char *limit = broken_limit(argv, earlier_ns + woken_ns - turn->began_ns, resident_bytes(child), streams);
        if (limit != NULL) {
            give_up(child, limit);
        }
    }
    uint64_t own_wait = own_wait_ns();
    signal_family(SIGSTOP);
    check(waitid(P_PID, child, news, WSTOPPED | WEXITED | WNOWAIT), "waitid");
    return time_of_waking(own_wait, turn->began_ns);
}

int main(int argc, char **argv)
{
    answers = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    int mounts = argc > FIRST_MOUNT ? atoi(argv[MOUNTS]) : 0;
    errno = EINVAL;
    check(argc > FIRST_MOUNT + 2 * mounts ? 0 : -1, "the arguments");
    char **command = argv + FIRST_MOUNT + 2 * mounts;
    int output = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    int streams[] = { check(open(argv[STDIN], O_RDONLY | O_CLOEXEC), argv[STDIN]),
                      check(open(argv[STDOUT], output, 0600), argv[STDOUT]),
                      check(open(argv[STDERR], output, 0600), argv[STDERR]) };
    /* A mount can hide the program too. */
    int program = mounts > 0 ? check(open(command[0], O_PATH), command[0]) : -1;
    check(chdir(argv[FOLDER]), argv[FOLDER]);
    if (mounts > 0) {
        mount_copies(mounts, argv + FIRST_MOUNT);
    }

    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &before);
    sigaction(SIGCHLD, &(struct sigaction) { .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP }, NULL);

    pid_t child = 0;
    uint64_t earlier_ns = 0;
    for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
        uint64_t quota_ns = strtoull(line, NULL, 10);
        struct turn turn = { 0 };
        siginfo_t news;

        if (child == 0) {
            turn.began_ns = now();
            child = start(command, program, streams, &before);
        } else {
            turn.before = usage_of(child);
            turn.blocked_before = times_blocked(child);
            turn.began_ns = now();
            signal_family(SIGCONT);
        }
        uint64_t ended_ns = run_turn(child, &turn, quota_ns ? quota_ns : UINT64_MAX, earlier_ns, argv, streams, &news);
        uint64_t length_ns = ended_ns - turn.began_ns, ns = own_ns(child, &turn, length_ns);
        earlier_ns += length_ns;
        if (news.si_code == CLD_STOPPED) {
            dprintf(answers, "paused %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", turn.began_ns, length_ns, ns,
                    size_of(streams[2]));
            continue;
        }

        struct rusage usage;
        int status;
        check(wait4(child, &status, 0, &usage), "wait4");
        uint64_t peak_bytes = (uint64_t) usage.ru_maxrss * 1024;
        const char *limit = broken_limit(argv, earlier_ns, peak_bytes, streams);
        if (limit != NULL) {
            return dprintf(answers, "%s\n", limit) < 0;
        }
        return dprintf(answers, "ended %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %" PRIu64 " %" PRIu64 " %ld\n", turn.began_ns,
                       length_ns, ns, status, nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime), peak_bytes,
                       usage.ru_majflt + usage.ru_inblock) < 0;
    }
    signal_family(SIGKILL);
}
