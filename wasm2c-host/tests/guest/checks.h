/* A guest that checks the WASI under it. It prints each check that fails. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wasi/api.h>

/* The first granted folder. */
#define ROOT 3

#define EXPECT(found, expected) expect((long long) (found), (long long) (expected), #found, __FILE__, __LINE__)
#define CHECK(condition) EXPECT(!!(condition), 1)
#define FAILS(call, error) EXPECT((call) < 0 ? errno : 0, error)

void expect(long long found, long long expected, const char *text, const char *file, int line);

void check_escapes(const char *secret);
void check_files(void);
void check_pointers(void);
void check_rights(void);
void check_waiting(void);
