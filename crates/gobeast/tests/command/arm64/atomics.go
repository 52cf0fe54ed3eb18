// Each function named one... is one atomic operation. Those named around... have plain accesses that an optimizer
// would merge, drop or move if the atomic operation between them were not there.
package main

import (
	"sync/atomic"
	"unsafe"
)

func oneLoad32(p *uint32) uint32                      { return atomic.LoadUint32(p) }
func oneUnusedLoad32(p *uint32)                       { atomic.LoadUint32(p) }
func oneStore32(p *uint32, x uint32)                  { atomic.StoreUint32(p, x) }
func oneSwap32(p *uint32, x uint32) uint32            { return atomic.SwapUint32(p, x) }
func oneAdd32(p *uint32, x uint32) uint32             { return atomic.AddUint32(p, x) }
func oneUnusedAdd32(p *uint32)                        { atomic.AddUint32(p, 1) }
func oneAnd32(p *uint32, x uint32) uint32             { return atomic.AndUint32(p, x) }
func oneOr32(p *uint32, x uint32) uint32              { return atomic.OrUint32(p, x) }
func oneCompareAndSwap32(p *uint32, x, y uint32) bool { return atomic.CompareAndSwapUint32(p, x, y) }

func oneLoad64(p *uint64) uint64                      { return atomic.LoadUint64(p) }
func oneUnusedLoad64(p *uint64)                       { atomic.LoadUint64(p) }
func oneStore64(p *uint64, x uint64)                  { atomic.StoreUint64(p, x) }
func oneSwap64(p *uint64, x uint64) uint64            { return atomic.SwapUint64(p, x) }
func oneAdd64(p *uint64, x uint64) uint64             { return atomic.AddUint64(p, x) }
func oneUnusedAdd64(p *uint64)                        { atomic.AddUint64(p, 1) }
func oneAnd64(p *uint64, x uint64) uint64             { return atomic.AndUint64(p, x) }
func oneOr64(p *uint64, x uint64) uint64              { return atomic.OrUint64(p, x) }
func oneCompareAndSwap64(p *uint64, x, y uint64) bool { return atomic.CompareAndSwapUint64(p, x, y) }

func oneLoadPointer(p *unsafe.Pointer) unsafe.Pointer { return atomic.LoadPointer(p) }

type mailbox struct {
	flag         atomic.Uint32
	first, other uint16
	word, next   int
}

func aroundDeadStore(m *mailbox) {
	m.word = 1
	m.flag.Store(1)
	m.word = 2
}

func aroundForwardedStore(m *mailbox) int {
	m.word = 1
	m.flag.Swap(1)
	return m.word
}

func aroundRepeatedLoad(m *mailbox) int {
	before := m.word
	m.flag.Load()
	return before - m.word
}

func aroundMergedStores(m *mailbox) {
	m.first = 1
	m.flag.Add(1)
	m.other = 2
}

func aroundPairedStores(m *mailbox, x, y int) {
	m.word = x
	m.flag.Store(1)
	m.next = y
}

func aroundPairedLoads(m *mailbox) int {
	word := m.word
	m.flag.Load()
	return word + m.next
}

func aroundSunkLoad(m *mailbox) int {
	word := m.word
	if m.flag.CompareAndSwap(0, 1) {
		return word
	}
	return 0
}

func aroundHoistedLoad(m *mailbox) {
	for {
		m.flag.Load()
		if m.word != 0 {
			return
		}
	}
}

func main() {}
