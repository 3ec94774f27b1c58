/* Encodes a picture as lossy and as lossless WebP, and decodes both. */
#include "driver.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 1024, HEIGHT = 768, STRIDE = 3 * WIDTH, DISCS = 300, CROP = 320, DECODINGS = 4 };

/* Shaded discs on a gradient, with grain: it has the edges, smooth areas and noise of a photograph. */
static uint8_t *paint(void)
{
    uint8_t *pixels = allocate(STRIDE * HEIGHT);

    for (int at = 0; at < STRIDE * HEIGHT; at++) {
        pixels[at] = (uint8_t) (40 + at / STRIDE / 6 + at % 3 * 20);
    }
    for (int disc = 0; disc < DISCS; disc++) {
        int radius = 5 + (int) random_skewed(200);
        int left = (int) random_below(WIDTH - 2 * radius);
        int top = (int) random_below(HEIGHT - 2 * radius);
        uint32_t colour = random_below(1 << 24);
        uint32_t grain = 1 + random_skewed(60);

        for (int y = 0; y < 2 * radius; y++) {
            for (int x = 0; x < 2 * radius; x++) {
                if ((x - radius) * (x - radius) + (y - radius) * (y - radius) < radius * radius) {
                    uint32_t light = (uint32_t) ((x + y) * 16 / radius) + random_below(grain);

                    for (int channel = 0; channel < 3; channel++) {
                        pixels[(top + y) * STRIDE + 3 * (left + x) + channel] = (colour >> 8 * channel & 127) + light;
                    }
                }
            }
        }
    }
    return pixels;
}

static uint8_t *decode(const char *kind, const uint8_t *file, size_t length)
{
    uint8_t *pixels = NULL;
    int width, height;

    for (int time = 0; time < DECODINGS; time++) {
        WebPFree(pixels);
        pixels = WebPDecodeRGB(file, length, &width, &height);
        CHECK(pixels != NULL);
    }
    printf("%s: %zu bytes, hash %016" PRIx64 "\n", kind, length, hash_of(0, pixels, 3 * (size_t) (width * height)));
    return pixels;
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    uint8_t *pixels = paint(), *file;
    size_t length = WebPEncodeRGB(pixels, WIDTH, HEIGHT, STRIDE, 80, &file);

    decode("lossy", file, length);
    const uint8_t *middle = pixels + (HEIGHT - CROP) / 2 * STRIDE + 3 * ((WIDTH - CROP) / 2);
    length = WebPEncodeLosslessRGB(middle, CROP, CROP, STRIDE, &file);
    const uint8_t *exact = decode("lossless", file, length);

    for (int y = 0; y < CROP; y++) {
        CHECK(memcmp(exact + 3 * CROP * y, middle + STRIDE * y, 3 * CROP) == 0);
    }
    return 0;
}
