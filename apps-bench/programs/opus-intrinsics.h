/* What Opus's own build defines for a CPU that is known to have these instructions. */
#ifdef __SSE4_1__
#define OPUS_X86_MAY_HAVE_SSE
#define OPUS_X86_MAY_HAVE_SSE2
#define OPUS_X86_MAY_HAVE_SSE4_1
#define OPUS_X86_PRESUME_SSE
#define OPUS_X86_PRESUME_SSE2
#define OPUS_X86_PRESUME_SSE4_1
#endif
#if defined(__AVX2__) && defined(__FMA__)
#define OPUS_X86_MAY_HAVE_AVX2
#define OPUS_X86_PRESUME_AVX2
#endif
