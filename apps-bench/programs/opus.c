/* Encodes and decodes a tune, as a call would carry speech and as a stream would carry music.
 *
 * Opus rounds differently with each CPU's instructions, so no hash can be expected. Instead the decoder must end each
 * packet in the encoder's state, which is Opus's own test of conformance, and the sound must be close to the original. */
#include "driver.h"
#include "opus.h"

enum { RATE = 48000, FRAME = 960, FRAMES = 500, SAMPLES = FRAME * FRAMES, VOICES = 3, NOTE = RATE / 5 };

/* Each voice plays fading notes, in a wave that is made of parabolas and has a few overtones. */
static int16_t *compose(int channels)
{
    int16_t *sound = allocate(sizeof *sound * SAMPLES * channels);
    uint32_t phases[VOICES] = { 0 }, steps[VOICES];

    for (int at = 0; at < SAMPLES; at++) {
        int sums[2] = { (int) random_below(60) - 30, 0 };

        for (int voice = 0; voice < VOICES; voice++) {
            if (at % NOTE == 0) {
                steps[voice] = (100 + random_below(200 << voice)) * (UINT32_MAX / RATE);
            }
            int ramp = (int32_t) (phases[voice] += steps[voice]) >> 17;
            int level = ramp * (16384 - abs(ramp)) / 16384 * (NOTE - at % NOTE) / NOTE;

            sums[0] += level;
            sums[1] += level * voice / 2;
        }
        for (int channel = 0; channel < channels; channel++) {
            sound[at * channels + channel] = (int16_t) sums[channel];
        }
    }
    return sound;
}

static void transmit(const char *name, int signal, int channels, int bitrate, int64_t least_signal_to_noise)
{
    int16_t *sound = compose(channels), *heard = allocate(sizeof *heard * SAMPLES * channels);
    OpusEncoder *encoder = opus_encoder_create(RATE, channels, OPUS_APPLICATION_AUDIO, NULL);
    OpusDecoder *decoder = opus_decoder_create(RATE, channels, NULL);
    opus_int32 delay, bytes = 0;
    int64_t power = 0, noise = 0;

    CHECK(encoder != NULL && decoder != NULL);
    CHECK(opus_encoder_ctl(encoder, OPUS_SET_SIGNAL(signal)) == OPUS_OK);
    CHECK(opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate)) == OPUS_OK);
    CHECK(opus_encoder_ctl(encoder, OPUS_SET_VBR(0)) == OPUS_OK);
    CHECK(opus_encoder_ctl(encoder, OPUS_GET_LOOKAHEAD(&delay)) == OPUS_OK);
    for (int at = 0; at < SAMPLES * channels; at += FRAME * channels) {
        unsigned char packet[1500];
        opus_uint32 sent, received;
        opus_int32 length = opus_encode(encoder, sound + at, FRAME, packet, sizeof packet);

        CHECK(length > 0 && opus_decode(decoder, packet, length, heard + at, FRAME, 0) == FRAME);
        opus_encoder_ctl(encoder, OPUS_GET_FINAL_RANGE(&sent));
        opus_decoder_ctl(decoder, OPUS_GET_FINAL_RANGE(&received));
        CHECK(sent == received);
        bytes += length;
    }
    for (int at = 0; at < (SAMPLES - delay) * channels; at++) {
        int64_t error = heard[at + delay * channels] - sound[at];

        power += sound[at] * sound[at];
        noise += error * error;
    }
    CHECK(power > least_signal_to_noise * noise);
    printf("%s: %d bytes\n", name, (int) bytes);
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    transmit("speech", OPUS_SIGNAL_VOICE, 1, 24000, 20);
    transmit("music", OPUS_SIGNAL_MUSIC, 2, 128000, 250);
    return 0;
}
