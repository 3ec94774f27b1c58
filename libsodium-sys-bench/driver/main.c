/* The worker: reads requests from standard input and runs cases. docs/method.md has the protocol. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"
#include "sodium.h"
#include "suite.h"

struct driver_work driver_work;
int driver_is_capturing;
uint64_t driver_untimed_ns;

static char output[1 << 20];
static size_t output_length;

/* Some engines make a pipe non-blocking. */
static bool should_retry(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static void send(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(fd, bytes, length);
        if (written > 0) {
            bytes += written;
            length -= (size_t) written;
        } else if (!should_retry(written)) {
            exit(1);
        }
    }
}

static void send_text(int fd, const char *text)
{
    send(fd, text, strlen(text));
}

/* One byte at a time, so that no later request is swallowed. */
static bool receive_line(char *line, size_t capacity)
{
    for (size_t length = 0; length < capacity;) {
        ssize_t count = read(STDIN_FILENO, line + length, 1);
        if (count == 1 && line[length++] == '\n') {
            line[length - 1] = '\0';
            return true;
        }
        if (count != 1 && !should_retry(count)) {
            return false;
        }
    }
    driver_die("the request is too long");
}

void driver_die(const char *message)
{
    send_text(STDERR_FILENO, message);
    send_text(STDERR_FILENO, "\n");
    exit(2);
}

void driver_wrong(const char *format, ...)
{
    char reason[400];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    send_text(STDOUT_FILENO, "wrong ");
    send_text(STDOUT_FILENO, reason);
    send_text(STDOUT_FILENO, "\n");
    exit(1);
}

int driver_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(output + output_length, sizeof output - output_length, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t) length >= sizeof output - output_length) {
        driver_die("the case flooded its output with more than 1 MiB");
    }
    output_length += (size_t) length;
    return 0;
}

uint64_t driver_now(void)
{
    struct timespec now;

    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) {
        driver_die("there is no monotonic clock");
    }
    return (uint64_t) now.tv_sec * 1000000000 + (uint64_t) now.tv_nsec;
}

static bool is_same_work(const struct driver_work *a, const struct driver_work *b)
{
    return a->asserts == b->asserts && a->prints == b->prints && a->random_bytes == b->random_bytes &&
           a->allocated_bytes == b->allocated_bytes;
}

static uint64_t time_iterations(const struct suite_case *test, unsigned iterations)
{
    struct driver_work first = { 0 };

    driver_untimed_ns = 0;
    uint64_t started = driver_now();
    for (unsigned iteration = 0; iteration < iterations; iteration++) {
        driver_work = (struct driver_work) { 0 };
        driver_random_reseed();
        driver_arena_reset();
        int status = test->run();
        if (status != 0) {
            driver_wrong("the case returned %d", status);
        }
        if (iteration == 0) {
            first = driver_work;
        } else if (!is_same_work(&first, &driver_work)) {
            driver_wrong("one iteration did other work than the first");
        }
    }
    return driver_now() - started - driver_untimed_ns;
}

static const struct suite_case *find_case(const char *name)
{
    const struct suite_case *test = suite_cases();

    while (test->name != NULL && strcmp(test->name, name) != 0) {
        test++;
    }
    if (test->name == NULL) {
        driver_die("there is no such case");
    }
    return test;
}

static unsigned next_number(unsigned otherwise)
{
    const char *word = strtok(NULL, " ");

    return word == NULL ? otherwise : (unsigned) strtoul(word, NULL, 10);
}

static void answer(char *request)
{
    const char *verb = strtok(request, " ");
    const char *name = strtok(NULL, " ");
    char line[160];

    if (name == NULL || (strcmp(verb, "check") != 0 && strcmp(verb, "time") != 0)) {
        driver_die("a request is `check CASE` or `time CASE ITERATIONS [LEAD_IN]`");
    }
    const struct suite_case *test = find_case(name);
    unsigned iterations = next_number(1);
    unsigned lead_in = next_number(0);

    driver_is_capturing = strcmp(verb, "check") == 0;
    output_length = 0;
    time_iterations(test, lead_in);
    uint64_t ns = time_iterations(test, iterations);
    snprintf(line, sizeof line, "ok %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %zu\n", ns,
             driver_work.asserts, driver_work.prints, driver_work.random_bytes, driver_work.allocated_bytes,
             output_length);
    send_text(STDOUT_FILENO, line);
    send(STDOUT_FILENO, output, output_length);
}

int main(void)
{
    char request[256];

    driver_random_install();
    if (sodium_init() < 0) {
        driver_die("sodium_init() failed");
    }
    send_text(STDOUT_FILENO, "ready\n");
    while (receive_line(request, sizeof request)) {
        answer(request);
    }
    return 0;
}
