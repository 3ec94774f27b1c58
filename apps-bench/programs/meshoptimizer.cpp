// Prepares a terrain for a GPU: welds, reorders, simplifies, clusters and compresses it.
//
// Simplifying and clustering round differently where a CPU fuses multiplies and adds, so they are held to bounds.
#include "driver.h"
#include "meshoptimizer.h"

// meshoptimizer needs nothing else of the C++ library, which takes minutes to build.
void *operator new(size_t bytes) { return allocate(bytes); }
void operator delete(void *block) noexcept { free(block); }

struct Vertex {
    float position[3];
    uint16_t texture[2];
};

enum { SIDE = 300, CORNERS = 6 * (SIDE - 1) * (SIDE - 1), HILLS = 60, DECODINGS = 20 };
enum { MESHLET_VERTICES = 64, MESHLET_TRIANGLES = 96 };

template <typename T> static T *array(size_t count) { return static_cast<T *>(allocate(count * sizeof(T))); }

// Each triangle has its own three vertices, as in a file from a scanner.
static Vertex *survey()
{
    static int heights[SIDE][SIDE];
    static const int SQUARE[6][2] = { { 0, 0 }, { 1, 0 }, { 0, 1 }, { 0, 1 }, { 1, 0 }, { 1, 1 } };
    Vertex *corners = array<Vertex>(CORNERS), *next = corners;

    for (int hill = 0; hill < HILLS; hill++) {
        int radius = 4 + int(random_skewed(SIDE / 2 - 4));
        int left = int(random_below(SIDE - 2 * radius));
        int top = int(random_below(SIDE - 2 * radius));

        for (int y = -radius; y < radius; y++) {
            for (int x = -radius; x < radius; x++) {
                int rise = radius * radius - x * x - y * y;

                heights[top + radius + y][left + radius + x] += rise > 0 ? rise * 32 / radius + int(random_below(4)) : 0;
            }
        }
    }
    for (int square = 0; square < CORNERS / 6; square++) {
        for (const int *corner : SQUARE) {
            int x = square % (SIDE - 1) + corner[0], y = square / (SIDE - 1) + corner[1];

            *next++ = { { float(x), float(y), float(heights[y][x]) / 64 }, { uint16_t(x * 256), uint16_t(y * 256) } };
        }
    }
    return corners;
}

static void compress(const Vertex *vertices, size_t count, const unsigned *indices)
{
    size_t vertex_room = meshopt_encodeVertexBufferBound(count, sizeof(Vertex));
    size_t index_room = meshopt_encodeIndexBufferBound(CORNERS, count);
    unsigned char *vertex_file = array<unsigned char>(vertex_room), *index_file = array<unsigned char>(index_room);
    size_t vertex_bytes = meshopt_encodeVertexBuffer(vertex_file, vertex_room, vertices, count, sizeof(Vertex));
    size_t index_bytes = meshopt_encodeIndexBuffer(index_file, index_room, indices, CORNERS);
    Vertex *decoded = array<Vertex>(count);
    unsigned *triangles = array<unsigned>(CORNERS);

    for (int time = 0; time < DECODINGS; time++) {
        CHECK(meshopt_decodeVertexBuffer(decoded, count, sizeof(Vertex), vertex_file, vertex_bytes) == 0);
        CHECK(meshopt_decodeIndexBuffer(triangles, CORNERS, sizeof(unsigned), index_file, index_bytes) == 0);
    }
    CHECK(memcmp(decoded, vertices, count * sizeof(Vertex)) == 0);
    printf("%zu vertices in %zu bytes, triangles in %zu, hash %016" PRIx64 "\n", count, vertex_bytes, index_bytes,
           hash_of(0, triangles, CORNERS * sizeof(unsigned)));
}

static void cluster(const Vertex *vertices, size_t count, const unsigned *indices)
{
    size_t most = meshopt_buildMeshletsBound(CORNERS, MESHLET_VERTICES, MESHLET_TRIANGLES), triangles = 0;
    meshopt_Meshlet *meshlets = array<meshopt_Meshlet>(most);
    size_t made = meshopt_buildMeshlets(meshlets, array<unsigned>(CORNERS), array<unsigned char>(CORNERS), indices,
                                        CORNERS, vertices->position, count, sizeof(Vertex), MESHLET_VERTICES,
                                        MESHLET_TRIANGLES, 0.25f);

    for (size_t meshlet = 0; meshlet < made; meshlet++) {
        triangles += meshlets[meshlet].triangle_count;
    }
    CHECK(triangles == CORNERS / 3 && triangles / made > MESHLET_TRIANGLES * 3 / 4);
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    Vertex *corners = survey();
    unsigned *indices = array<unsigned>(CORNERS), *fewer = array<unsigned>(CORNERS);
    size_t count = meshopt_generateVertexRemap(indices, nullptr, CORNERS, corners, CORNERS, sizeof(Vertex));
    Vertex *vertices = array<Vertex>(count);

    meshopt_remapVertexBuffer(vertices, corners, CORNERS, sizeof(Vertex), indices);
    meshopt_optimizeVertexCache(indices, indices, CORNERS, count);
    meshopt_optimizeVertexFetch(vertices, indices, CORNERS, vertices, count, sizeof(Vertex));
    compress(vertices, count, indices);
    cluster(vertices, count, indices);
    for (size_t target : (size_t[]) { CORNERS / 12 * 3, CORNERS / 48 * 3 }) {
        float error;
        size_t left = meshopt_simplify(fewer, indices, CORNERS, vertices->position, count, sizeof(Vertex), target, 1, 0,
                                       &error);

        CHECK(left <= target && left > target * 9 / 10 && error < 0.002f);
    }
    return 0;
}
