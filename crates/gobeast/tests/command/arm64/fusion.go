// Sums of products, in each of the shapes that gc fuses or does not.
package main

type point struct{ x, y float64 }

func times(x, y float64) float64 { return x * y }

func fSum(x, y, z float64) float64                  { return x*y + z }
func fSumSwapped(x, y, z float64) float64           { return z + x*y }
func fSingle(x, y, z float32) float32               { return x*y + z }
func fLessProduct(x, y, z float64) float64          { return z - x*y }
func fProductLess(x, y, z float64) float64          { return x*y - z }
func fNegated(x, y, z float64) float64              { return -(x * y) + z }
func fBothNegated(x, y, z float64) float64          { return -(x * y) - z }
func fTwoProducts(x, y, z, w float64) float64       { return x*y - z*w }
func fThroughVariable(x, y, z float64) float64      { p := x * y; z += p; return z }
func fThroughCall(x, y, z float64) float64          { return times(x, y) + z }
func fUsedTwice(x, y, z float64) (float64, float64) { return x * y, x*y + z }
func fInMemory(p *point, z float64) float64         { return p.x*p.y + z }
func fComplex(x, y complex128) complex128           { return x * y }
func fRounded(x, y, z float64) float64              { return float64(x*y) + z }
func fWidened(x, y float32, z float64) float64      { return float64(x*y) + z }

func main() {}
