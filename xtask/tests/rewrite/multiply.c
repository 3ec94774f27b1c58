/* One call of each kind that a compiler makes to its 128-bit multiply. */

#define EXPORT(name) __attribute__((export_name(#name))) name

void EXPORT(whole)(unsigned __int128 *product, unsigned __int128 a, unsigned __int128 b) { *product = a * b; }

unsigned long long EXPORT(high_unsigned)(unsigned long long a, unsigned long long b) {
    return (unsigned __int128) a * b >> 64;
}

long long EXPORT(high_signed)(long long a, long long b) { return (__int128) a * b >> 64; }
