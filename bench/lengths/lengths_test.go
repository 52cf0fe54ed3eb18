// Package lengths times other people's loops on very short and very long
// inputs. Build it with -tags noasm, or gonum uses its assembly.
package lengths

import (
	"bytes"
	"crypto/subtle"
	"encoding/ascii85"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/adler32"
	"hash/fnv"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

var sink any

// keep stops a result from being dropped.
func keep[T any](f func() T) func() {
	result := new(T)
	sink = result
	return func() { *result = f() }
}

func letters(n int) []byte {
	return generate(n, func(r *rand.Rand) byte { return 'a' + byte(r.IntN(26)) })
}
func ints(n int) []int32    { return generate(n, (*rand.Rand).Int32) }
func reals(n int) []float64 { return generate(n, (*rand.Rand).Float64) }

func generate[T any](n int, next func(*rand.Rand) T) []T {
	r, s := rand.New(rand.NewPCG(1, uint64(n))), make([]T, n)
	for i := range s {
		s[i] = next(r)
	}
	return s
}

func drawing(op draw.Op, source func(image.Rectangle) image.Image) func(int) func() {
	return func(n int) func() {
		area := image.Rect(0, 0, n, 1)
		dst, src := image.NewRGBA(area), source(area)
		return func() { draw.Draw(dst, area, src, image.Point{}, op) }
	}
}

func withReals(f func(dst, x, y []float64)) func(int) func() {
	return func(n int) func() {
		dst, x, y := reals(n), reals(n), reals(n + 1)[1:]
		return func() { f(dst, x, y) }
	}
}

func ofReals[T any](f func(x, y []float64) T) func(int) func() {
	return func(n int) func() {
		x, y := reals(n), reals(n)
		return keep(func() T { return f(x, y) })
	}
}

func ofInts[T any](f func(x, y []int32) T) func(int) func() {
	return func(n int) func() {
		x, y := ints(n), ints(n)
		return keep(func() T { return f(x, y) })
	}
}

// ofBytes gives f a roomy buffer, and two equal texts.
func ofBytes[T any](f func(buffer, x, y []byte) T) func(int) func() {
	return func(n int) func() {
		buffer, x, y := make([]byte, 4*n+8), letters(n), letters(n)
		return keep(func() T { return f(buffer, x, y) })
	}
}

func ofText[T any](f func(string) T) func(int) func() {
	return func(n int) func() {
		text := string(letters(n))
		return keep(func() T { return f(text) })
	}
}

var loops = []struct {
	name  string
	setup func(n int) func()
}{
	{"DrawFillOver", drawing(draw.Over, func(image.Rectangle) image.Image { return image.NewUniform(color.RGBA{9, 8, 7, 99}) })},
	{"DrawCopyOver", drawing(draw.Over, func(r image.Rectangle) image.Image {
		return &image.RGBA{Pix: letters(4 * r.Dx()), Stride: 4 * r.Dx(), Rect: r}
	})},
	{"DrawGray", drawing(draw.Src, func(r image.Rectangle) image.Image { return image.NewGray(r) })},
	{"DrawYCbCr", drawing(draw.Src, func(r image.Rectangle) image.Image { return image.NewYCbCr(r, image.YCbCrSubsampleRatio444) })},
	{"Adler32", ofBytes(func(_, x, _ []byte) uint32 { return adler32.Checksum(x) })},
	{"FNV", ofBytes(func(_, x, _ []byte) uint64 { h := fnv.New64a(); h.Write(x); return h.Sum64() })},
	{"HexEncode", ofBytes(func(buffer, x, _ []byte) int { return hex.Encode(buffer, x) })},
	{"ASCII85", ofBytes(func(buffer, x, _ []byte) int { return ascii85.Encode(buffer, x) })},
	{"ConstantTimeCompare", ofBytes(func(_, x, y []byte) int { return subtle.ConstantTimeCompare(x, y) })},
	{"ConstantTimeCopy", ofBytes(func(_, x, y []byte) int { subtle.ConstantTimeCopy(len(x)&1, x, y); return 0 })},
	{"BytesToUpper", ofBytes(func(_, x, _ []byte) []byte { return bytes.ToUpper(x) })},
	{"BytesEqualFold", ofBytes(func(_, x, y []byte) bool { return bytes.EqualFold(x, y) })},
	{"BytesLastIndexByte", ofBytes(func(_, x, _ []byte) int { return bytes.LastIndexByte(x, '!') })},
	{"StringsToLower", ofText(strings.ToLower)},
	{"RuneCount", ofText(utf8.RuneCountInString)},
	{"HeaderKey", ofText(textproto.CanonicalMIMEHeaderKey)},
	{"UTF16Encode", func(n int) func() {
		runes := bytes.Runes(letters(n))
		return keep(func() []uint16 { return utf16.Encode(runes) })
	}},
	{"BinaryEncode", func(n int) func() {
		buffer, data := make([]byte, 4*n), any(ints(n))
		return func() { binary.Encode(buffer, binary.BigEndian, data) }
	}},
	{"SlicesIndex", ofInts(func(x, _ []int32) int { return slices.Index(x, -1) })},
	{"SlicesEqual", ofInts(slices.Equal[[]int32])},
	{"SlicesMax", ofInts(func(x, _ []int32) int32 { return slices.Max(x) })},
	{"SlicesReverse", ofInts(func(x, _ []int32) int { slices.Reverse(x); return 0 })},
	{"FloatsAddTo", withReals(func(dst, x, y []float64) { floats.AddTo(dst, x, y) })},
	{"FloatsMulTo", withReals(func(dst, x, y []float64) { floats.MulTo(dst, x, y) })},
	{"FloatsDivTo", withReals(func(dst, x, y []float64) { floats.DivTo(dst, x, y) })},
	{"FloatsScaleTo", withReals(func(dst, x, _ []float64) { floats.ScaleTo(dst, 1.5, x) })},
	{"FloatsCumSum", withReals(func(dst, x, _ []float64) { floats.CumSum(dst, x) })},
	{"FloatsDot", ofReals(floats.Dot)},
	{"FloatsHasNaN", ofReals(func(x, _ []float64) bool { return floats.HasNaN(x) })},
	{"FloatsMaxIdx", ofReals(func(x, _ []float64) int { return floats.MaxIdx(x) })},
	{"StatVariance", ofReals(func(x, _ []float64) float64 { return stat.Variance(x, nil) })},
}

func BenchmarkLoop(b *testing.B) {
	for _, loop := range loops {
		for _, n := range []int{3, 16, 1000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", loop.name, n), func(b *testing.B) {
				op := loop.setup(n)
				b.ResetTimer()
				for range b.N {
					op()
				}
			})
		}
	}
}
