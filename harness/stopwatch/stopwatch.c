/* Times one process, from fork to exit, and holds it to its limits:
 *
 *     stopwatch FOLDER STDIN STDOUT STDERR TIME_MS MEMORY OUTPUT MOUNTS [COPY PLACE].. PROGRAM [ARGUMENT..]
 *
 * It starts on a line of input, and answers `ended WAIT_STATUS NS CPU_NS QUEUED_NS PEAK_BYTES DISK_READS`,
 * `time`, `memory`, `output`, `mount WHY` or `error WHY`. It is a program of its own because a child's peak
 * memory starts at the size of the process that forked it. */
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

enum { FOLDER = 1, STDIN, STDOUT, STDERR, TIME_MS, MEMORY, OUTPUT, MOUNTS, FIRST_MOUNT };

static const struct timespec LOOK_INTERVAL = { .tv_nsec = 25 * 1000 * 1000 };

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
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec;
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

/* The second number in one of the child's files under /proc, or 0. */
static uint64_t second_number(pid_t child, const char *name)
{
    char path[64];
    uint64_t number = 0;

    snprintf(path, sizeof path, "/proc/%d/%s", child, name);
    FILE *file = fopen(path, "r");
    if (file != NULL) {
        number = fscanf(file, "%*u %" SCNu64, &number) == 1 ? number : 0;
        fclose(file);
    }
    return number;
}

static uint64_t resident_bytes(pid_t child)
{
    return second_number(child, "statm") * (uint64_t) sysconf(_SC_PAGESIZE);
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
    getchar();

    uint64_t started = now();
    pid_t child = check(fork(), "fork");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        for (int stream = 0; stream < 3; stream++) {
            check(dup2(streams[stream], stream), "dup2");
        }
        check(program >= 0 ? fexecve(program, command, environ) : execvp(command[0], command), command[0]);
    }
    for (;;) {
        struct rusage usage;
        siginfo_t ending = { 0 };
        uint64_t queued_ns = 0;
        int status;

        sigtimedwait(&ended, NULL, &LOOK_INTERVAL);
        /* The child's files under /proc last only until it is reaped. */
        check(waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT), "waitid");
        uint64_t ns = now() - started;
        int has_ended = ending.si_pid != 0;
        if (has_ended) {
            queued_ns = second_number(child, "schedstat");
            check(wait4(child, &status, 0, &usage), "wait4");
        }
        uint64_t memory = has_ended ? (uint64_t) usage.ru_maxrss * 1024 : resident_bytes(child);
        const char *limit = broken_limit(argv, ns, memory, streams);
        if (limit != NULL) {
            if (!has_ended) {
                kill(child, SIGKILL);
                waitpid(child, NULL, 0);
            }
            return dprintf(answers, "%s\n", limit) < 0;
        }
        if (has_ended) {
            long disk_reads = usage.ru_majflt + usage.ru_inblock;
            uint64_t cpu_ns = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);

            return dprintf(answers, "ended %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %ld\n", status, ns,
                           cpu_ns, queued_ns, memory, disk_reads) < 0;
        }
    }
}
