/* Compresses a server's log at three common levels, and decompresses it again. */
#include "driver.h"
#include "zstd.h"

enum { BYTES = 4 << 20, DECOMPRESSIONS = 5 };

static const int LEVELS[] = { 1, 3, 9 };

static char *write_log(void)
{
    static const char *const STATUSES[] = { " 200 GET /", " 200 POST /", " 304 GET /", " 404 GET /", " 500 PUT /" };
    char *log = allocate(BYTES + 1000), *end = log;

    for (uint32_t time = 1000000; end < log + BYTES; time += random_skewed(200)) {
        for (uint32_t digits = time; digits > 0; digits /= 10) {
            *end++ = (char) ('0' + digits % 10);
        }
        end = stpcpy(end, STATUSES[random_skewed(COUNT(STATUSES))]);
        for (uint32_t words = 2 + random_below(10); words > 0; words--) {
            end = write_word(end, random_skewed(random_below(8) == 0 ? 50000 : 600));
            *end++ = words == 1 ? '\n' : "/ "[words < 6];
        }
    }
    return log;
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    size_t room = ZSTD_compressBound(BYTES);
    char *log = write_log(), *packed = allocate(room), *unpacked = allocate(BYTES);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();

    for (size_t level = 0; level < COUNT(LEVELS); level++) {
        size_t length = ZSTD_compressCCtx(compressor, packed, room, log, BYTES, LEVELS[level]);

        CHECK(!ZSTD_isError(length));
        for (int time = 0; time < DECOMPRESSIONS; time++) {
            CHECK(ZSTD_decompressDCtx(decompressor, unpacked, BYTES, packed, length) == BYTES);
        }
        CHECK(memcmp(log, unpacked, BYTES) == 0);
        printf("level %d: %zu bytes, hash %016" PRIx64 "\n", LEVELS[level], length, hash_of(0, packed, length));
    }
    return 0;
}
