/* Opus's files for x86, which do not compile for any other target. */
#ifdef OPUS_X86_PRESUME_SSE4_1
#include "celt/x86/pitch_sse.c"
#include "celt/x86/vq_sse2.c"
#include "silk/x86/NSQ_sse4_1.c"
#include "silk/x86/VAD_sse4_1.c"
#include "silk/x86/VQ_WMat_EC_sse4_1.c"
#endif
#ifdef OPUS_X86_PRESUME_AVX2
#include "celt/x86/pitch_avx.c"
#include "silk/float/x86/inner_product_FLP_avx2.c"
#include "silk/x86/NSQ_del_dec_avx2.c"
#elif defined(OPUS_X86_PRESUME_SSE4_1)
#include "silk/x86/NSQ_del_dec_sse4_1.c"
#endif
