/* What the kernel's scheduler knows of a process and its descendants, from Linux's /proc. */
#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_TASKS = 4096 };

/* Each figure counts from the start of the process. */
struct usage {
    /* On a core, over all threads. */
    uint64_t run_ns;
    /* Ready to run while something else had the core, over all threads. */
    uint64_t wait_ns;
    uint64_t main_thread_run_ns;
};

/* The kernel forgets a thread's figures when it ends, so the latest that were seen of each are kept here. */
static struct task {
    pid_t id;
    uint64_t run_ns, wait_ns;
} tasks[MOST_TASKS];
static size_t task_count;

/* The processes that the last look found, the first one first. */
static pid_t family[MOST_TASKS];
static size_t family_size;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;

    return clock_gettime(clock, &time) == 0 ? (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec : 0;
}

static FILE *open_fact(pid_t process, pid_t thread, const char *name)
{
    char path[96];

    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process, thread, name);
    return fopen(path, "re");
}

/* Leaves both as they are if the thread has gone. */
static void read_two_numbers(pid_t process, pid_t thread, const char *name, uint64_t numbers[2])
{
    FILE *file = open_fact(process, thread, name);

    if (file != NULL) {
        (void) !fscanf(file, "%" SCNu64 " %" SCNu64, &numbers[0], &numbers[1]);
        fclose(file);
    }
}

/* How often the main thread has given up the core: to sleep, to wait for something, to stop or to end. */
static uint64_t times_blocked(pid_t process)
{
    FILE *file = open_fact(process, process, "status");
    uint64_t count = 0;
    char line[256];

    if (file != NULL) {
        while (fgets(line, sizeof line, file) != NULL && sscanf(line, "voluntary_ctxt_switches: %" SCNu64, &count) != 1) {
        }
        fclose(file);
    }
    return count;
}

/* Once the table is full, its last entry serves every further thread, whose waits are then partly left in. */
static struct task *task_of(pid_t id)
{
    for (size_t index = 0; index < task_count; index++) {
        if (tasks[index].id == id) {
            return &tasks[index];
        }
    }
    task_count += task_count < MOST_TASKS;
    tasks[task_count - 1].id = id;
    return &tasks[task_count - 1];
}

static void keep_larger(uint64_t *kept, uint64_t seen)
{
    *kept = seen > *kept ? seen : *kept;
}

/* Notes the process's figures, and adds its children to the family. */
static void look_at(pid_t process)
{
    char path[64];
    clockid_t clock;

    /* This clock also covers the threads that have ended. */
    if (clock_getcpuclockid(process, &clock) == 0) {
        keep_larger(&task_of(process)->run_ns, read_clock(clock));
    }
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *threads = opendir(path);
    for (struct dirent *entry; threads != NULL && (entry = readdir(threads)) != NULL;) {
        pid_t thread = atoi(entry->d_name);
        uint64_t run_and_wait[2] = { 0, 0 };

        if (thread > 0) {
            read_two_numbers(process, thread, "schedstat", run_and_wait);
            keep_larger(&task_of(thread)->wait_ns, run_and_wait[1]);
            FILE *children = open_fact(process, thread, "children");
            while (children != NULL && family_size < MOST_TASKS && fscanf(children, "%d", &family[family_size]) == 1) {
                family_size++;
            }
            if (children != NULL) {
                fclose(children);
            }
        }
    }
    if (threads != NULL) {
        closedir(threads);
    }
}

static struct usage usage_of(pid_t process)
{
    uint64_t run_and_wait[2] = { 0, 0 };

    family[0] = process;
    family_size = 1;
    for (size_t index = 0; index < family_size; index++) {
        look_at(family[index]);
    }
    read_two_numbers(process, process, "schedstat", run_and_wait);
    struct usage usage = { .main_thread_run_ns = run_and_wait[0] };
    for (size_t index = 0; index < task_count; index++) {
        usage.run_ns += tasks[index].run_ns;
        usage.wait_ns += tasks[index].wait_ns;
    }
    return usage;
}

/* Reaches the processes that the last `usage_of` found. */
static void signal_family(int signal)
{
    for (size_t index = 0; index < family_size; index++) {
        kill(family[index], signal);
    }
}
