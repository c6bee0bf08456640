// The code that runs on the card. After a change, run ./regenerate.py.
//
// Every parameter takes 8 bytes, so that the host passes a plain array of words.
// The block sizes here are repeated in bracket.go, count.go and compute.go.

typedef unsigned long long word;

#define INFINITE __longlong_as_double(0x7ff0000000000000LL)
#define NOT_A_NUMBER __longlong_as_double(0x7ff8000000000000LL)

// The dense v-optimal recurrence. End e is at position e + 1, and start i ≤ e
// offers it cost[i] − (sum[e+1] − sum[i])²/(e + 1 − i).

const int DP_THREADS = 128;
const int SIDE = 8; // a thread weighs SIDE starts against SIDE ends at a time
const int TILE_ENDS = DP_THREADS * SIDE;
const int CHUNK = 512; // starts in a tile

struct __align__(16) Start {
    double cost, sum;
};

// Sets minima[chunk][e − from] to the least that a chunk of starts offers each
// end from `from` to `to`. A row has `stride` entries, a multiple of TILE_ENDS.
//
// A pair takes four FP64 operations. Its term is rounded twice (the reciprocal
// and one product) where the CPU's is rounded three times, so the same bound holds.
extern "C" __global__ void __launch_bounds__(DP_THREADS)
    dp_minima(double *__restrict__ minima, const double *__restrict__ cost, const double *__restrict__ sum,
              word from, word to, word stride) {
    __shared__ Start starts[CHUNK];
    // A spare column puts the rows that a warp reads in different banks.
    __shared__ double reciprocals[(TILE_ENDS + CHUNK) / SIDE][SIDE + 1];

    const int t = threadIdx.x, n = (int)to;
    const int end0 = (int)from + blockIdx.x * TILE_ENDS, start0 = blockIdx.y * CHUNK;
    if (start0 >= end0 + TILE_ENDS) return;

    for (int s = t; s < CHUNK; s += DP_THREADS) {
        const int i = start0 + s;
        starts[s].cost = i < n ? cost[i] : INFINITE;
        starts[s].sum = i < n ? sum[i] : 0;
    }
    // The tile's end j and start s use entry j − s + CHUNK − 1. A start that does
    // not precede the end offers NaN, which never wins.
    for (int k = t; k < TILE_ENDS + CHUNK; k += DP_THREADS) {
        const int length = end0 + 1 - start0 + k - (CHUNK - 1);
        reciprocals[k / SIDE][k % SIDE] = length > 0 ? 1.0 / length : NOT_A_NUMBER;
    }
    double ends[SIDE], least[SIDE];
#pragma unroll
    for (int j = 0; j < SIDE; j++) {
        const int e = end0 + t * SIDE + j;
        ends[j] = e < n ? sum[e + 1] : 0;
        least[j] = INFINITE;
    }
    __syncthreads();

#pragma unroll 1
    for (int group = 0; group < CHUNK / SIDE; group++) {
        double window[2 * SIDE - 1];
#pragma unroll
        for (int k = 0; k < 2 * SIDE - 1; k++) {
            window[k] = reciprocals[t - group + CHUNK / SIDE - 1 + k / SIDE][k % SIDE];
        }
#pragma unroll
        for (int s = 0; s < SIDE; s++) {
            const Start start = starts[group * SIDE + s];
#pragma unroll
            for (int j = 0; j < SIDE; j++) {
                const double d = ends[j] - start.sum;
                const double offer = fma(-d, d * window[j - s + SIDE - 1], start.cost);
                if (offer < least[j]) least[j] = offer;
            }
        }
    }
    double *row = minima + blockIdx.y * stride + blockIdx.x * TILE_ENDS;
#pragma unroll
    for (int j = 0; j < SIDE; j++) row[t * SIDE + j] = least[j];
}

// Sets near[2e] and near[2e + 1] to the first and last start whose offer is
// within slack of the least. It weighs the starts again, from the first chunk that
// comes so near to the last, which is mostly the same one.
extern "C" __global__ void __launch_bounds__(DP_THREADS)
    dp_bracket(int *__restrict__ near, const double *__restrict__ minima, const double *__restrict__ cost,
               const double *__restrict__ sum, word from, word to, word stride, double slack) {
    const int column = blockIdx.x * DP_THREADS + threadIdx.x, e = (int)from + column;
    if (e >= (int)to) return;

    double limit = INFINITE;
    for (int chunk = 0; chunk <= e / CHUNK; chunk++) {
        const double least = minima[chunk * stride + column];
        if (least < limit) limit = least;
    }
    limit += slack;

    int low = e / CHUNK, high = 0;
    for (int chunk = 0; chunk <= e / CHUNK; chunk++) {
        if (minima[chunk * stride + column] <= limit) {
            if (chunk < low) low = chunk;
            high = chunk;
        }
    }
    const int stop = (high + 1) * CHUNK < e + 1 ? (high + 1) * CHUNK : e + 1;
    int first = stop, last = -1;
#pragma unroll 4
    for (int i = low * CHUNK; i < stop; i++) {
        const double d = sum[e + 1] - sum[i];
        if (fma(-d, d * (1.0 / (e + 1 - i)), cost[i]) <= limit) {
            if (i < first) first = i;
            last = i;
        }
    }
    near[2 * e] = first;
    near[2 * e + 1] = last;
}

// Counting marginal tables.

const int COUNT_THREADS = 256;
const unsigned SHARED_CELLS = 12288; // the 48 KiB that a block gets on every card

// A table's cells and digits end where the next table's begin.
struct Table {
    unsigned cell, digit;
};

// A digit of a cell's number is one axis: its column's first word, and its length.
struct Digit {
    unsigned column, base;
};

// A word holds the 16-bit bins of four rows. A cell's number fits 16 bits too, so
// one multiplication serves all four with no carry between them.
static __device__ __forceinline__ void count_rows(unsigned *cells, const Digit *first, const Digit *stop,
                                                  const word *bins, const unsigned *weights, unsigned rows) {
    for (unsigned w = threadIdx.x; 4 * w < rows; w += COUNT_THREADS) {
        word four = 0;
        for (const Digit *digit = first; digit < stop; digit++) four = four * digit->base + bins[digit->column + w];
#pragma unroll
        for (unsigned k = 0; k < 4; k++) {
            const unsigned row = 4 * w + k;
            if (row < rows) atomicAdd(&cells[(four >> 16 * k) & 0xffff], weights ? weights[row] : 1u);
        }
    }
}

// Each block adds all the rows to one table. `weights` may be null, for 1 each.
extern "C" __global__ void __launch_bounds__(COUNT_THREADS)
    count_tables(unsigned *__restrict__ counts, const Table *__restrict__ tables, const Digit *__restrict__ digits,
                 const word *__restrict__ bins, const unsigned *__restrict__ weights, word rows) {
    __shared__ unsigned local[SHARED_CELLS];

    const Table table = tables[blockIdx.x], next = tables[blockIdx.x + 1];
    const unsigned cells = next.cell - table.cell;
    if (cells > SHARED_CELLS) {
        count_rows(counts + table.cell, digits + table.digit, digits + next.digit, bins, weights, (unsigned)rows);
        return;
    }
    for (unsigned i = threadIdx.x; i < cells; i += COUNT_THREADS) local[i] = 0;
    __syncthreads();
    count_rows(local, digits + table.digit, digits + next.digit, bins, weights, (unsigned)rows);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < cells; i += COUNT_THREADS) counts[table.cell + i] += local[i];
}

// Matrix arithmetic in float32, as package internal/matrix records it. Each result takes the
// same operations in the same order as on the CPU, and so has the same bits. Nothing is fused
// but by fmaf, and no two threads of a launch write one element.

#ifdef __CUDACC__
typedef float *Floats; // the tests' mock has a class for this, which checks each access
#endif

const int MATRIX_THREADS = 128;
const int NONE = -0x7fffffff - 1;

struct Operand {
    int at, row_stride, column_stride;
};

struct Product {
    Operand dst, addend, a, b;
    int rows, columns, depth;
};

const int TILE_ROWS = 32, TILE_COLUMNS = 64, TILE_DEPTH = 32;
const int QUAD = 4; // a thread makes QUAD rows and columns of a tile

struct __align__(16) Quad {
    float at[QUAD];
};

// A Panel is TILE_DEPTH steps of a factor along the depth, with WIDTH elements in each.
// It goes through registers, so that the next is on its way while the last is multiplied.
template <int WIDTH> struct Panel {
    // A spare quad spreads the steps over the banks.
    typedef Quad Shared[TILE_DEPTH][WIDTH / QUAD + 1];
    static const int EACH = WIDTH * TILE_DEPTH / MATRIX_THREADS;

    float held[EACH];
    int at, stride, depth_stride, width;
    // The thread's n-th element is i + n·di of step k + n·dk.
    int i, k, di, dk;

    // Neighbouring threads take elements that are neighbours in memory.
    __device__ __forceinline__ Panel(int at, int stride, int depth_stride, int width)
        : at(at), stride(stride), depth_stride(depth_stride), width(width) {
        const int t = threadIdx.x;
        const bool along_depth = depth_stride == 1;
        i = along_depth ? t / TILE_DEPTH : t % WIDTH;
        k = along_depth ? t % TILE_DEPTH : t / WIDTH;
        di = along_depth ? MATRIX_THREADS / TILE_DEPTH : 0;
        dk = along_depth ? 0 : MATRIX_THREADS / WIDTH;
    }

    // What lies beyond the factor is 0, which changes no sum.
    __device__ __forceinline__ void fetch(Floats memory, int first, int depth) {
#pragma unroll
        for (int n = 0; n < EACH; n++) {
            const int element = i + n * di, step = first + k + n * dk;
            held[n] = 0;
            if (element < width && step < depth) held[n] = memory[at + element * stride + step * depth_stride];
        }
    }

    __device__ __forceinline__ void share(Shared &panel) const {
#pragma unroll
        for (int n = 0; n < EACH; n++) {
            const unsigned element = i + n * di;
            panel[k + n * dk][element / QUAD].at[element % QUAD] = held[n];
        }
    }
};

// Each block makes one product of at most a tile's rows and columns.
extern "C" __global__ void __launch_bounds__(MATRIX_THREADS, 4)
    matrix_products(Floats memory, const Product *__restrict__ tiles) {
    __shared__ Panel<TILE_ROWS>::Shared left;
    __shared__ Panel<TILE_COLUMNS>::Shared right;

    const Product p = tiles[blockIdx.x];
    const int down = threadIdx.x / (TILE_COLUMNS / QUAD), across = threadIdx.x % (TILE_COLUMNS / QUAD);
    Panel<TILE_ROWS> a(p.a.at, p.a.row_stride, p.a.column_stride, p.rows);
    Panel<TILE_COLUMNS> b(p.b.at, p.b.column_stride, p.b.row_stride, p.columns);
    float sums[QUAD][QUAD] = {};
    a.fetch(memory, 0, p.depth);
    b.fetch(memory, 0, p.depth);
    for (int first = 0; first < p.depth; first += TILE_DEPTH) {
        a.share(left);
        b.share(right);
        __syncthreads();
        a.fetch(memory, first + TILE_DEPTH, p.depth);
        b.fetch(memory, first + TILE_DEPTH, p.depth);
        const int steps = p.depth - first < TILE_DEPTH ? p.depth - first : TILE_DEPTH;
        if (down * QUAD < p.rows && across * QUAD < p.columns) {
#pragma unroll 8
            for (int k = 0; k < steps; k++) {
                const Quad x = left[k][down], y = right[k][across];
#pragma unroll
                for (int n = 0; n < QUAD * QUAD; n++) {
                    sums[n / QUAD][n % QUAD] = fmaf(x.at[n / QUAD], y.at[n % QUAD], sums[n / QUAD][n % QUAD]);
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int n = 0; n < QUAD * QUAD; n++) {
        const int i = down * QUAD + n / QUAD, j = across * QUAD + n % QUAD;
        if (i < p.rows && j < p.columns && p.addend.at != NONE) {
            sums[n / QUAD][n % QUAD] += memory[p.addend.at + i * p.addend.row_stride + j];
        }
    }
#pragma unroll
    for (int n = 0; n < QUAD * QUAD; n++) {
        const int i = down * QUAD + n / QUAD, j = across * QUAD + n % QUAD;
        if (i < p.rows && j < p.columns) memory[p.dst.at + i * p.dst.row_stride + j] = sums[n / QUAD][n % QUAD];
    }
}

enum Function { IDENTITY, EXP, RECIPROCAL };

struct Sum {
    int dst, width, first, stop;
    Function function;
};

struct Term {
    int a, b;
    float factor;
};

// The twin of generic.Exp32.
static __device__ __forceinline__ float exp32(float x) {
    x = fminf(fmaxf(x, -30.f), 30.f);
    const float power = rintf(x * 1.44269504088896340736f), rest = fmaf(-power, 0.693147180559945309417f, x);
    const float series[] = {1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1, 1};
    float y = 1.f / 720;
#pragma unroll
    for (int n = 0; n < 6; n++) y = fmaf(y, rest, series[n]);
    return __int_as_float(__float_as_int(y) + (int)power * (1 << 23));
}

// Each block makes one row. A thread takes QUAD columns and QUAD terms at a time, so that many loads are under way.
extern "C" __global__ void __launch_bounds__(MATRIX_THREADS)
    matrix_sums(Floats memory, const Sum *__restrict__ rows, const Term *__restrict__ terms) {
    const Sum row = rows[blockIdx.x];
    for (int first = threadIdx.x; first < row.width; first += QUAD * MATRIX_THREADS) {
        float sums[QUAD] = {};
#pragma unroll 4
        for (int t = row.first; t < row.stop; t++) {
            const Term term = terms[t];
#pragma unroll
            for (int n = 0; n < QUAD; n++) {
                const int j = first + n * MATRIX_THREADS;
                float a = 0, b = 1;
                if (j < row.width) a = memory[term.a + j];
                if (j < row.width && term.b != NONE) b = memory[term.b + j];
                sums[n] = fmaf(term.factor * a, b, sums[n]);
            }
        }
#pragma unroll
        for (int n = 0; n < QUAD; n++) {
            const int j = first + n * MATRIX_THREADS;
            if (j < row.width) {
                memory[row.dst + j] = row.function == EXP ? exp32(sums[n]) : row.function == RECIPROCAL ? 1 / sums[n] : sums[n];
            }
        }
    }
}

struct Update {
    int x, mean, square, gradient, step, width;
    float mean_rate, square_rate;
};

// The twin of generic.Adam. Each block takes one row.
extern "C" __global__ void __launch_bounds__(MATRIX_THREADS)
    matrix_updates(Floats memory, const Update *__restrict__ rows) {
    const Update u = rows[blockIdx.x];
    for (int j = threadIdx.x; j < u.width; j += MATRIX_THREADS) {
        const float g = memory[u.gradient + j], step = memory[u.step], x = memory[u.x + j];
        float mean = memory[u.mean + j], square = memory[u.square + j];
        mean = fmaf(u.mean_rate, g - mean, mean);
        square = fmaf(u.square_rate, fmaf(g, g, -square), square);
        memory[u.mean + j] = mean;
        memory[u.square + j] = square;
        memory[u.x + j] = fmaf(-step, mean / sqrtf(square + 1e-12f), x);
    }
}
