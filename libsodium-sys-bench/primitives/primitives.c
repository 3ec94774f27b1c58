/* Single primitives, as cases for the driver. Each prints its result, which must match native's. */

#define MOST_BYTES 65536
#define MOST_TAG_BYTES 64

/* Far below the interactive setting, so that a run is short, but beyond the caches of one core. */
#define ARGON2_MEMORY (16 << 20)
#define ARGON2_PASSES 2

static _Alignas(64) unsigned char message[MOST_BYTES];
static _Alignas(64) unsigned char result[MOST_BYTES + MOST_TAG_BYTES];
static unsigned char key[64], nonce[16];
static unsigned char exchange_public[crypto_scalarmult_BYTES];
static unsigned char sign_public[crypto_sign_PUBLICKEYBYTES], sign_secret[crypto_sign_SECRETKEYBYTES];
#ifdef crypto_kem_mlkem768_SEEDBYTES
static unsigned char kem_public[crypto_kem_mlkem768_PUBLICKEYBYTES], kem_secret[crypto_kem_mlkem768_SECRETKEYBYTES];
static unsigned char kem_ciphertext[crypto_kem_mlkem768_CIPHERTEXTBYTES];
#endif

/* Each function does one operation on `size` bytes of the message, and returns the length of its result. */

static size_t chacha20poly1305(size_t size)
{
    assert(crypto_aead_chacha20poly1305_ietf_encrypt(result, NULL, message, size, NULL, 0, NULL, nonce, key) == 0);
    return size + crypto_aead_chacha20poly1305_ietf_ABYTES;
}

#ifdef crypto_aead_aegis128l_ABYTES
static size_t aegis128l(size_t size)
{
    assert(crypto_aead_aegis128l_encrypt(result, NULL, message, size, NULL, 0, NULL, nonce, key) == 0);
    return size + crypto_aead_aegis128l_ABYTES;
}
#endif

static size_t blake2b(size_t size)
{
    assert(crypto_generichash_blake2b(result, 32, message, size, NULL, 0) == 0);
    return 32;
}

static size_t sha256(size_t size)
{
    assert(crypto_hash_sha256(result, message, size) == 0);
    return crypto_hash_sha256_BYTES;
}

static size_t sha512(size_t size)
{
    assert(crypto_hash_sha512(result, message, size) == 0);
    return crypto_hash_sha512_BYTES;
}

static size_t x25519(size_t size)
{
    assert(crypto_scalarmult(result, key, exchange_public) == 0);
    return crypto_scalarmult_BYTES;
}

static size_t ed25519_sign(size_t size)
{
    assert(crypto_sign_detached(result, NULL, message, size, sign_secret) == 0);
    return crypto_sign_BYTES;
}

/* It checks the signature that `prepare` left in the result. */
static size_t ed25519_verify(size_t size)
{
    assert(crypto_sign_verify_detached(result, message, size, sign_public) == 0);
    return crypto_sign_BYTES;
}

static size_t argon2id(size_t size)
{
    assert(crypto_pwhash(result, 32, (const char *) message, 16, nonce, ARGON2_PASSES, ARGON2_MEMORY,
                         crypto_pwhash_ALG_ARGON2ID13) == 0);
    return 32;
}

#ifdef crypto_kem_mlkem768_SEEDBYTES
static size_t mlkem768_keypair(size_t size)
{
    assert(crypto_kem_mlkem768_seed_keypair(result, result + sizeof kem_public, key) == 0);
    return sizeof kem_public + sizeof kem_secret;
}

static size_t mlkem768_encapsulate(size_t size)
{
    assert(crypto_kem_mlkem768_enc_deterministic(result, result + sizeof kem_ciphertext, kem_public, key) == 0);
    return sizeof kem_ciphertext + crypto_kem_mlkem768_SHAREDSECRETBYTES;
}

static size_t mlkem768_decapsulate(size_t size)
{
    assert(crypto_kem_mlkem768_dec(result, kem_ciphertext, kem_secret) == 0);
    return crypto_kem_mlkem768_SHAREDSECRETBYTES;
}
#endif

typedef size_t primitive(size_t size);

static void prepare(primitive *operation, size_t size)
{
    static const unsigned char seed[randombytes_SEEDBYTES];

    randombytes_buf_deterministic(message, sizeof message, seed);
    memcpy(key, message + 100, sizeof key);
    memcpy(nonce, message + 200, sizeof nonce);
    crypto_scalarmult_base(exchange_public, message);
    crypto_sign_seed_keypair(sign_public, sign_secret, key);
#ifdef crypto_kem_mlkem768_SEEDBYTES
    assert(crypto_kem_mlkem768_seed_keypair(kem_public, kem_secret, key) == 0);
    assert(crypto_kem_mlkem768_enc_deterministic(kem_ciphertext, result, kem_public, message) == 0);
#endif
    if (operation == ed25519_verify) {
        ed25519_sign(size);
    }
}

static int run(primitive *operation, size_t size, unsigned operations)
{
    static primitive *prepared_operation;
    static size_t prepared_size;
    size_t length = 0;

    /* Only a case's first iteration gets here. What it does must not count as the case's own. */
    if (operation != prepared_operation || size != prepared_size) {
        struct driver_work before = driver_work;
        uint64_t started = driver_now();

        prepare(operation, size);
        prepared_operation = operation;
        prepared_size = size;
        driver_work = before;
        driver_untimed_ns += driver_now() - started;
    }
    while (operations-- > 0) {
        length = operation(size);
    }
    if (driver_is_capturing) {
        uint64_t started = driver_now();

        for (size_t index = 0; index < length; index++) {
            driver_printf("%02x", result[index]);
        }
        driver_untimed_ns += driver_now() - started;
    }
    return 0;
}

/* primitives.inc is generated: one line for each case. */
#define PRIMITIVE(index, operation, size, operations) \
    int suite_case_##index(void)                      \
    {                                                 \
        return run(operation, size, operations);      \
    }
#include "primitives.inc"
