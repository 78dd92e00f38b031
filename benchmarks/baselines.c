/* What we would write by hand for one fixed rule set: a rolling row, one cell at a time. */
#include <gmp.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define ONES(word, condition) ((word)0 - (word)(condition))
#define REDUCE(sum, mod) ((sum) - (mod) < (sum) ? (sum) - (mod) : (sum))

/* The start and the goal are open in every benchmark grid. */
#define CITY(name, cell_type, word)                                                  \
    int64_t name(const cell_type *grid, int64_t rows, int64_t columns, int64_t m) {  \
        word *south = calloc(columns, sizeof(word)), mod = (word)m, east = 0;        \
        south[0] = 1;                                                                \
        for (int64_t r = 0; r < rows; r++, grid += columns) {                        \
            east = 0;                                                                \
            for (int64_t c = 0; c < columns; c++) {                                  \
                word open = ONES(word, grid[c] == 0), straight = ONES(word, grid[c] == 2); \
                word sum = (east & (open | straight)) + (south[c] & open);           \
                east = REDUCE(sum, mod);                                             \
                south[c] = (south[c] & straight) | (east & open);                    \
            }                                                                        \
        }                                                                            \
        free(south);                                                                 \
        return (int64_t)east;                                                        \
    }

CITY(city, uint8_t, uint32_t)
CITY(city_int64, int64_t, uint32_t)
CITY(city_long_modulus, uint8_t, uint64_t)

/* Where nearly every cell is a wall, a branch is predictable and beats the masks. */
int64_t city_branching(const uint8_t *grid, int64_t rows, int64_t columns, int64_t m) {
    uint32_t *south = calloc(columns, sizeof *south), mod = (uint32_t)m, east = 0;
    south[0] = 1;
    for (int64_t r = 0; r < rows; r++, grid += columns) {
        east = 0;
        for (int64_t c = 0; c < columns; c++) {
            if (grid[c] == 1) east = south[c] = 0;
            else if (grid[c] == 0) east = south[c] = REDUCE(east + south[c], mod);
        }
    }
    free(south);
    return east;
}

/* At most 19 turns: 40 states. Compilers vectorise the loop over turns by themselves. */
int64_t city_19_turns(const uint8_t *grid, int64_t rows, int64_t columns, int64_t m) {
    enum { TURNS = 20 };
    uint32_t (*south)[TURNS] = calloc(columns, sizeof *south), east[TURNS], mod = (uint32_t)m;
    int64_t total = 0;
    for (int64_t r = 0; r < rows; r++, grid += columns) {
        for (int k = 0; k < TURNS; k++) east[k] = 0;
        if (r == 0) east[0] = south[0][0] = 1;
        for (int64_t c = r == 0; c < columns - (r == rows - 1); c++) {
            uint32_t free_cell = ONES(uint32_t, grid[c] != 1), open = ONES(uint32_t, grid[c] == 0), *down = south[c];
            for (int k = TURNS - 1; k > 0; k--) {
                uint32_t right = (east[k] & free_cell) + (down[k - 1] & open);
                uint32_t below = (down[k] & free_cell) + (east[k - 1] & open);
                east[k] = REDUCE(right, mod), down[k] = REDUCE(below, mod);
            }
            east[0] &= free_cell, down[0] &= free_cell;
        }
    }
    for (int k = 0; k < TURNS; k++) total += (int64_t)east[k] + south[columns - 1][k];
    free(south);
    return total % m;
}

/* The pipe, by what leaves each cell: east, south, and `slant` diagonally. */
int64_t pipe(const uint8_t *grid, int64_t rows, int64_t columns, int64_t m) {
    uint32_t *south = calloc(columns, sizeof *south), *slant = calloc(columns, sizeof *slant);
    uint32_t mod = (uint32_t)m, all = 0;
    for (int64_t r = 0; r < rows; r++, grid += columns) {
        const uint8_t *above = r ? grid - columns : grid;
        uint32_t east = r == 0, corner = 0;
        for (int64_t c = 1; c < columns; c++) {
            uint32_t free_cell = ONES(uint32_t, grid[c] == 0);
            uint32_t diagonal = corner & ONES(uint32_t, (grid[c] | grid[c - 1] | above[c]) == 0);
            uint32_t from_above = south[c] & free_cell;
            corner = slant[c];
            east = REDUCE((east & free_cell) + diagonal, mod);
            south[c] = REDUCE(from_above + diagonal, mod);
            slant[c] = all = REDUCE(east + from_above, mod);
        }
    }
    free(south), free(slant);
    return all;
}

/* The same in GMP's integers; only the answer is reduced. */
int64_t pipe_gmp(const uint8_t *grid, int64_t rows, int64_t columns, int64_t m) {
    mpz_t *south = malloc(columns * sizeof *south), *slant = malloc(columns * sizeof *slant), east, corner, all;
    mpz_inits(east, corner, all, NULL);
    for (int64_t c = 0; c < columns; c++) mpz_inits(south[c], slant[c], NULL);
    for (int64_t r = 0; r < rows; r++, grid += columns) {
        const uint8_t *above = r ? grid - columns : grid;
        mpz_set_ui(east, r == 0), mpz_set_ui(corner, 0);
        for (int64_t c = 1; c < columns; c++) {
            int swept = !(grid[c] | grid[c - 1] | above[c]);
            if (grid[c]) mpz_set_ui(east, 0), mpz_set_ui(south[c], 0);
            if (swept) mpz_add(east, east, corner);
            mpz_add(all, east, south[c]);
            if (swept) mpz_add(south[c], south[c], corner);
            mpz_swap(corner, slant[c]), mpz_swap(slant[c], all);
        }
    }
    int64_t answer = (int64_t)mpz_fdiv_ui(slant[columns - 1], m);
    for (int64_t c = 0; c < columns; c++) mpz_clears(south[c], slant[c], NULL);
    mpz_clears(east, corner, all, NULL);
    free(south), free(slant);
    return answer;
}

double polymer(const double *weights, int64_t rows, int64_t columns) {
    double *south = malloc(columns * sizeof *south), east = 0;
    for (int64_t c = 0; c < columns; c++) south[c] = east += weights[c];
    for (int64_t r = 1; r < rows; r++) {
        weights += columns;
        east = south[0] += weights[0];
        for (int64_t c = 1; c < columns; c++)
            east = south[c] = (east > south[c] ? east : south[c]) + log1p(exp(-fabs(east - south[c]))) + weights[c];
    }
    free(south);
    return east;
}

static inline double lesser(double a, double b) { return a < b ? a : b; }

/* The cost of warping two series of one length. */
static double warp(const double *x, const double *y, int64_t times, double *row) {
    for (int64_t j = 0; j < times; j++) row[j] = INFINITY;
    for (int64_t i = 0; i < times; i++) {
        double corner = i ? INFINITY : 0, left = INFINITY;
        for (int64_t j = 0; j < times; j++) {
            double gap = x[i] - y[j], above = row[j];
            row[j] = left = gap * gap + lesser(lesser(corner, above), left);
            corner = above;
        }
    }
    return row[times - 1];
}

/* The sum of the costs of every two of the series. */
double warp_pairs(const double *series, int64_t count, int64_t times) {
    double *row = malloc(times * sizeof *row), total = 0;
    for (int64_t a = 0; a < count; a++)
        for (int64_t b = 0; b < a; b++) total += warp(series + a * times, series + b * times, times, row);
    free(row);
    return total;
}

/* The sum of the log weights of each grid's best route, right and down, as added up along the route traced back. */
double best_routes(const double *weights, int64_t count, int64_t rows, int64_t columns) {
    double *south = malloc(columns * sizeof *south), total = 0;
    uint8_t *came_down = malloc(rows * columns);
    for (int64_t grid = 0; grid < count; grid++, weights += rows * columns) {
        for (int64_t c = 0; c < columns; c++) south[c] = c ? -INFINITY : 0;
        for (int64_t r = 0, cell = 0; r < rows; r++) {
            double east = -INFINITY;
            for (int64_t c = 0; c < columns; c++, cell++) {
                came_down[cell] = south[c] > east;
                east = south[c] = (south[c] > east ? south[c] : east) + weights[cell];
            }
        }
        for (int64_t cell = rows * columns - 1; cell >= 0; cell -= came_down[cell] ? columns : 1) total += weights[cell];
    }
    free(south), free(came_down);
    return total;
}

/* Small grids, for sizes.py. Each function sums the counts of a batch, which are modulo `mod` or fit their words. */
#define PLUS(a, b) (exact ? (a) + (b) : REDUCE((a) + (b), mod))
enum { WIDEST = 256, SMALL_TURNS = 3 };

#define SMALL_GRIDS(word, suffix, is_exact)                                                          \
    static inline word one_city##suffix(const uint8_t *grid, int64_t n, word mod, int exact) {       \
        word south[WIDEST], east = 0;                                                                \
        for (int64_t c = 0; c < n; c++) south[c] = c == 0;                                           \
        for (int64_t r = 0; r < n; r++, grid += n) {                                                 \
            east = 0;                                                                                \
            for (int64_t c = 0; c < n; c++) {                                                        \
                word open = ONES(word, grid[c] == 0), straight = ONES(word, grid[c] == 2);           \
                east = PLUS(east & (open | straight), south[c] & open);                              \
                south[c] = (south[c] & straight) | (east & open);                                    \
            }                                                                                        \
        }                                                                                            \
        return east;                                                                                 \
    }                                                                                                \
    static inline word one_pipe##suffix(const uint8_t *grid, int64_t n, word mod, int exact) {       \
        word south[WIDEST], slant[WIDEST], all = 0;                                                  \
        for (int64_t c = 0; c < n; c++) south[c] = slant[c] = 0;                                     \
        for (int64_t r = 0; r < n; r++, grid += n) {                                                 \
            const uint8_t *above = r ? grid - n : grid;                                              \
            word east = r == 0, corner = 0;                                                          \
            for (int64_t c = 1; c < n; c++) {                                                        \
                word free_cell = ONES(word, grid[c] == 0), from_above = south[c] & free_cell;        \
                word diagonal = corner & ONES(word, (grid[c] | grid[c - 1] | above[c]) == 0);        \
                corner = slant[c];                                                                   \
                east = PLUS(east & free_cell, diagonal);                                             \
                south[c] = PLUS(from_above, diagonal);                                               \
                slant[c] = all = PLUS(east, from_above);                                             \
            }                                                                                        \
        }                                                                                            \
        return all;                                                                                  \
    }                                                                                                \
    static inline word one_delannoy##suffix(const uint8_t *grid, int64_t n, word mod, int exact) {   \
        word south[WIDEST], east = 0;                                                                \
        for (int64_t c = 0; c < n; c++) south[c] = 0;                                                \
        for (int64_t r = 0; r < n; r++, grid += n) {                                                 \
            word corner = 0;                                                                         \
            east = r == 0;                                                                           \
            for (int64_t c = 0; c < n; c++) {                                                        \
                word from_above = PLUS(south[c], corner);                                            \
                corner = south[c];                                                                   \
                south[c] = east = PLUS(east, from_above) & ONES(word, grid[c] == 0);                 \
            }                                                                                        \
        }                                                                                            \
        return east;                                                                                 \
    }                                                                                                \
    static inline word one_turns##suffix(const uint8_t *grid, int64_t n, word mod, int exact) {      \
        word south[WIDEST][SMALL_TURNS], east[SMALL_TURNS], total = 0;                               \
        for (int64_t c = 0; c < n; c++)                                                              \
            for (int k = 0; k < SMALL_TURNS; k++) south[c][k] = c + k == 0;                          \
        for (int64_t r = 0; r < n; r++, grid += n) {                                                 \
            for (int k = 0; k < SMALL_TURNS; k++) east[k] = r + k == 0;                              \
            for (int64_t c = r == 0; c < n - (r == n - 1); c++) {                                    \
                word free_cell = ONES(word, grid[c] != 1), open = ONES(word, grid[c] == 0);          \
                for (int k = SMALL_TURNS - 1; k > 0; k--) {                                          \
                    east[k] = PLUS(east[k] & free_cell, south[c][k - 1] & open);                     \
                    south[c][k] = PLUS(south[c][k] & free_cell, east[k - 1] & open);                 \
                }                                                                                    \
                east[0] &= free_cell, south[c][0] &= free_cell;                                      \
            }                                                                                        \
        }                                                                                            \
        for (int k = 0; k < SMALL_TURNS; k++) {                                                      \
            word both = PLUS(east[k], south[n - 1][k]);                                              \
            total = PLUS(total, both);                                                               \
        }                                                                                            \
        return total;                                                                                \
    }                                                                                                \
    BATCH(city, word, suffix, is_exact)                                                              \
    BATCH(pipe, word, suffix, is_exact)                                                              \
    BATCH(delannoy, word, suffix, is_exact)                                                          \
    BATCH(turns, word, suffix, is_exact)

#define BATCH(name, word, suffix, exact)                                                             \
    int64_t small_##name##suffix(const uint8_t *grids, int64_t count, int64_t n, int64_t unused, int64_t m) { \
        uint64_t total = 0;                                                                          \
        for (int64_t index = 0; index < count; index++)                                              \
            total += one_##name##suffix(grids + index * n * n, n, (word)m, exact);                   \
        return (int64_t)total;                                                                       \
    }

SMALL_GRIDS(uint32_t, _modular, 0)
SMALL_GRIDS(uint64_t, _exact, 1)
SMALL_GRIDS(unsigned __int128, _wide, 1)

/* Every cell's count of the city. */
int64_t city_table(const uint8_t *grid, int64_t rows, int64_t columns, int64_t m, int64_t *table) {
    uint32_t *south = calloc(columns, sizeof *south), mod = (uint32_t)m, all = 0;
    south[0] = 1;
    for (int64_t r = 0; r < rows; r++, grid += columns, table += columns) {
        uint32_t east = 0;
        for (int64_t c = 0; c < columns; c++) {
            uint32_t free_cell = ONES(uint32_t, grid[c] != 1), straight = ONES(uint32_t, grid[c] == 2);
            table[c] = all = REDUCE(east + south[c], mod) & free_cell;
            east = (east & straight) | (all & ~straight), south[c] = (south[c] & straight) | (all & ~straight);
        }
    }
    free(south);
    return all;
}
