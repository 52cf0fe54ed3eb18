//go:build c

// The loops of this package in C, with no bounds checks and no promise about aliasing.

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SLICE(T) struct { T *at; long len, cap; }
#define ARGUMENTS(R, X, Y, Z) struct { R result; X x; Y y; Z z; } *a = arguments
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))

typedef SLICE(int32_t) ints;
typedef SLICE(long) longs;
typedef SLICE(uint8_t) bytes;
typedef SLICE(float) floats;
typedef SLICE(double) doubles;
typedef SLICE(doubles) grid;
typedef struct { const uint8_t *at; long len; } string;
typedef struct { int32_t lo, hi; } range;
typedef struct { long rows, cols; doubles data; } matrix;
typedef struct { long width, height; bytes pix; } gray;
typedef struct { long weights[3][3]; unsigned long shift; } kernel;
typedef struct { double pos[3], vel[3], mass; } body;
typedef SLICE(body) bodies;

void total(void *arguments) {
	ARGUMENTS(long, ints, long, long);
	long sum = 0;
	for (long i = 0; i < a->x.len; i++) sum += a->x.at[i];
	a->result = sum;
}

void bounds(void *arguments) {
	ARGUMENTS(range, ints, long, long);
	range r = {INT32_MAX, INT32_MIN};
	for (long i = 0; i < a->x.len; i++) {
		r.lo = MIN(r.lo, a->x.at[i]);
		r.hi = MAX(r.hi, a->x.at[i]);
	}
	a->result = r;
}

void count_above(void *arguments) {
	ARGUMENTS(long, ints, int32_t, long);
	long n = 0;
	for (long i = 0; i < a->x.len; i++) n += a->x.at[i] > a->y;
	a->result = n;
}

void saxpy(void *arguments) {
	ARGUMENTS(long, float, floats, floats);
	float by = a->x;
	floats x = a->y, y = a->z;
	for (long i = 0; i < x.len; i++) y.at[i] += by * x.at[i];
}

void multiply(void *arguments) {
	ARGUMENTS(long, matrix *, matrix *, matrix *);
	matrix m = *a->x, p = *a->y, q = *a->z;
	memset(m.data.at, 0, m.data.len * sizeof(double));
	for (long i = 0; i < p.rows; i++)
		for (long k = 0; k < p.cols; k++) {
			double by = p.data.at[i * p.cols + k];
			for (long j = 0; j < q.cols; j++) m.data.at[i * m.cols + j] += by * q.data.at[k * q.cols + j];
		}
}

void relax(void *arguments) {
	ARGUMENTS(long, grid, grid, long);
	doubles *next = a->x.at, *g = a->y.at;
	for (long y = 1; y < a->y.len - 1; y++)
		for (long x = 1; x < g[y].len - 1; x++)
			next[y].at[x] = 0.25 * (g[y - 1].at[x] + g[y + 1].at[x] + g[y].at[x - 1] + g[y].at[x + 1]);
}

void primes(void *arguments) {
	ARGUMENTS(long, bytes, longs, long);
	uint8_t *composite = a->x.at;
	long limit = a->x.len, *found = a->y.at, n = 0;
	for (long i = 2; i * i < limit; i++)
		if (!composite[i])
			for (long j = i * i; j < limit; j += i) composite[j] = 1;
	for (long i = 2; i < limit; i++)
		if (!composite[i]) found[n++] = i;
	a->result = n;
}

// Unlike sqrt, it does not set errno.
static double root(double x) { return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))); }

void advance(void *arguments) {
	ARGUMENTS(long, bodies, double, long);
	body *all = a->x.at, *end = all + a->x.len;
	double dt = a->y;
	for (body *p = all; p < end; p++)
		for (body *q = p + 1; q < end; q++) {
			double d[3] = {p->pos[0] - q->pos[0], p->pos[1] - q->pos[1], p->pos[2] - q->pos[2]};
			double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01, pull = dt / (r2 * root(r2));
			for (int k = 0; k < 3; k++) p->vel[k] -= d[k] * (q->mass * pull);
			for (int k = 0; k < 3; k++) q->vel[k] += d[k] * (p->mass * pull);
		}
	for (body *p = all; p < end; p++)
		for (int k = 0; k < 3; k++) p->pos[k] += p->vel[k] * dt;
}

void convolve(void *arguments) {
	ARGUMENTS(long, gray *, gray *, kernel);
	gray dst = *a->x, src = *a->y;
	kernel k = a->z;
	for (long y = 1; y < src.height - 1; y++)
		for (long x = 1; x < src.width - 1; x++) {
			long sum = 0;
			for (int ky = 0; ky < 3; ky++)
				for (int kx = 0; kx < 3; kx++) sum += k.weights[ky][kx] * src.pix.at[(y + ky - 1) * src.width + x + kx - 1];
			dst.pix.at[y * dst.width + x] = MIN(MAX(sum >> k.shift, 0), 255);
		}
}

void equalize(void *arguments) {
	ARGUMENTS(long, bytes, bytes, long);
	bytes dst = a->x, src = a->y;
	long histogram[256] = {0}, seen = 0;
	uint8_t level[256];
	for (long i = 0; i < src.len; i++) histogram[src.at[i]]++;
	for (int v = 0; v < 256; v++) level[v] = (seen += histogram[v]) * 255 / src.len;
	for (long i = 0; i < src.len; i++) dst.at[i] = level[src.at[i]];
}

void upper_ascii(void *arguments) {
	ARGUMENTS(long, bytes, bytes, long);
	bytes dst = a->x, src = a->y;
	for (long i = 0; i < src.len; i++) {
		uint8_t c = src.at[i];
		dst.at[i] = 'a' <= c && c <= 'z' ? c - ('a' - 'A') : c;
	}
}

void checksum(void *arguments) {
	ARGUMENTS(long, bytes, long, long);
	bytes p = a->x;
	uint32_t sum = 0;
	for (long i = 0; i + 1 < p.len; i += 2) sum += p.at[i] << 8 | p.at[i + 1];
	if (p.len % 2) sum += p.at[p.len - 1] << 8;
	while (sum > 0xffff) sum = (sum >> 16) + (sum & 0xffff);
	a->result = (uint16_t)~sum;
}

void edit_distance(void *arguments) {
	ARGUMENTS(long, string, string, longs);
	string s = a->x, t = a->y;
	long *prev = a->z.at, *cur = prev + t.len + 1;
	for (long j = 0; j <= t.len; j++) prev[j] = j;
	for (long i = 1; i <= s.len; i++) {
		cur[0] = i;
		for (long j = 1; j <= t.len; j++)
			cur[j] = MIN(MIN(prev[j], cur[j - 1]) + 1, prev[j - 1] + (s.at[i - 1] != t.at[j - 1]));
		long *done = cur;
		cur = prev, prev = done;
	}
	a->result = prev[t.len];
}
