// Compiled as part of package runtime.
//
// These allocators take the next free slot of the span that the processor has cached, and leave everything else to
// mallocgc: refilling, sampling, assisting and starting the collector. They test all that first and write nothing
// until then, so the usual path needs no frame.
//
// Signals do not preempt the runtime, and nosplit code never yields. So the goroutine keeps its processor from the
// test to the end, whether or not the helpers are inlined.

package runtime

import (
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/runtime/gc"
	"internal/runtime/sys"
	"unsafe"
)

// mallocgcObject makes one typ that has pointers. Slot is as large as its size class.
func mallocgcObject[Slot any](typ *_type) unsafe.Pointer {
	var slot Slot
	if x, ok := takeScanned(classOfSlot(unsafe.Sizeof(slot)), unsafe.Sizeof(slot), typ.PtrBytes, *(*uintptr)(unsafe.Pointer(typ.GCData))); ok {
		return x
	}
	return mallocgc(typ.Size_, typ, true)
}

// mallocgcData makes a zeroed Slot, which has no pointers. It is tiny, or as large as a size class.
func mallocgcData[Slot any]() unsafe.Pointer {
	var slot Slot
	if x, ok := takeUnscanned(classOfSlot(unsafe.Sizeof(slot)), unsafe.Sizeof(slot), true); ok {
		return x
	}
	return mallocgc(unsafe.Sizeof(slot), nil, true)
}

func mallocgcFast(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	if size-1 < gc.MinSizeForMallocHeader {
		class := uintptr(gc.SizeToSizeClass8[(size+7)/8] % 64)
		slot := uintptr(gc.SizeClassToSize[class])
		if typ == nil || typ.PtrBytes == 0 {
			if size < maxTinySize {
				slot = size
			}
			if x, ok := takeUnscanned(class, slot, needzero); ok {
				return x
			}
		} else if typ.Size_ <= size {
			pointers := *(*uintptr)(unsafe.Pointer(typ.GCData))
			for covered := typ.Size_; covered < size; covered *= 2 {
				pointers |= pointers << (covered / goarch.PtrSize % 64)
			}
			if x, ok := takeScanned(class, slot, size-typ.Size_+typ.PtrBytes, pointers&lowBits(size/goarch.PtrSize)); ok {
				return x
			}
		}
	}
	return mallocgc(size, typ, needzero)
}

func convT64Fast(val uint64) unsafe.Pointer {
	if val < uint64(len(staticuint64s)) {
		return unsafe.Pointer(&staticuint64s[val])
	}
	if x, ok := takeTiny(unsafe.Sizeof(val)); ok {
		*(*uint64)(x) = val
		return x
	}
	x := mallocgc(unsafe.Sizeof(val), nil, false)
	*(*uint64)(x) = val
	return x
}

// growsliceAhead is growslice for one element, where appends will go on until the length is final. It gives the
// capacity that they would come to by themselves. A loop can end early by a panic, so it looks only so far ahead.
func growsliceAhead(array unsafe.Pointer, newLen, oldCap, final int, elem *_type) slice {
	const fewBytes, freeBytes, factor = 128, 64 << 10, 16
	// A short slice has hardly a step to save, and the runtime's tests count those steps.
	if final <= fewBytes/int(elem.Size_) {
		return growslice(array, newLen, oldCap, 1, elem)
	}
	limit := max(freeBytes/int(elem.Size_), factor*newLen)
	needed, room := newLen, oldCap
	for {
		grown := int(roundupsize(uintptr(nextslicecap(needed, room))*elem.Size_, elem.PtrBytes == 0) / elem.Size_)
		if grown >= final || grown >= limit {
			break
		}
		needed, room = grown+1, grown
	}
	skipped := needed - newLen
	s := growslice(array, needed, room, 1+skipped, elem)
	// The runtime leaves it to the caller to fill what is appended.
	if elem.PtrBytes == 0 {
		memclrNoHeapPointers(add(s.array, uintptr(newLen)*elem.Size_), uintptr(skipped)*elem.Size_)
	}
	s.len = newLen
	return s
}

// The size of a slot is that of a class, up to gc.MinSizeForMallocHeader.
//
//go:nosplit
func takeScanned(class, size, scanned, pointers uintptr) (unsafe.Pointer, bool) {
	c, ok := cacheWithCredit(size)
	if !ok {
		return nil, false
	}
	s := c.alloc[2*class]
	index, ok := nextSlot(c, s, size)
	if !ok {
		return nil, false
	}
	x := claimSlot(c, s, index, size)
	zeroSlot(s, x, size)
	// Every slot of one word is described as a pointer from the start.
	if size > goarch.PtrSize {
		describeSlot(s, index, size, pointers)
	}
	c.scanAlloc += scanned
	publishSlot(s, index, size)
	return x, true
}

//go:nosplit
func takeUnscanned(class, size uintptr, zeroed bool) (unsafe.Pointer, bool) {
	if size < maxTinySize {
		return takeTiny(size)
	}
	c, ok := cacheWithCredit(size)
	if !ok {
		return nil, false
	}
	s := c.alloc[2*class+1]
	index, ok := nextSlot(c, s, size)
	if !ok {
		return nil, false
	}
	x := claimSlot(c, s, index, size)
	if zeroed {
		zeroSlot(s, x, size)
	}
	publishSlot(s, index, size)
	return x, true
}

// Tiny objects share a slot. Each is aligned to the lowest bit of its size.
//
//go:nosplit
func takeTiny(size uintptr) (unsafe.Pointer, bool) {
	c, ok := cacheWithCredit(maxTinySize)
	if !ok {
		return nil, false
	}
	align := size & -size
	if start := (c.tinyoffset + align - 1) & -align; start+size <= maxTinySize && c.tiny != 0 {
		c.tinyoffset = start + size
		c.tinyAllocs++
		return unsafe.Pointer(c.tiny + start), true
	}
	s := c.alloc[tinySpanClass]
	index, ok := nextSlot(c, s, maxTinySize)
	if !ok {
		return nil, false
	}
	x := claimSlot(c, s, index, maxTinySize)
	zeroSlot(s, x, maxTinySize)
	if c.tiny == 0 || size < c.tinyoffset {
		c.tiny, c.tinyoffset = uintptr(x), size
	}
	publishSlot(s, index, maxTinySize)
	return x, true
}

// The classes are 8 bytes apart, then 16, then 32.
//
//go:nosplit
func classOfSlot(size uintptr) uintptr {
	return min(size/8, size/16+2, size/32+10)
}

// The processor's cache, unless something observes allocations or the goroutine owes the collector work.
//
//go:nosplit
func cacheWithCredit(size uintptr) (*mcache, bool) {
	gp := getg()
	pp := gp.m.p.ptr()
	if pp == nil || debug.malloc {
		return nil, false
	}
	if writeBarrier.enabled {
		rarely()
		if gp.gcAssistBytes < int64(size) {
			return nil, false
		}
	}
	return pp.mcache, pp.mcache.memProfRate == MemProfileRate
}

// The last slot of each 64 is left to mallocgc, which then reads the next 64 free bits.
//
//go:nosplit
func nextSlot(c *mcache, s *mspan, size uintptr) (uintptr, bool) {
	if s.allocCache == 0 || c.nextSample < int64(size) {
		return 0, false
	}
	index := uintptr(s.freeindex) + uintptr(sys.TrailingZeros64(s.allocCache))
	return index, index < uintptr(s.nelems) && (index+1)%64 != 0
}

//go:nosplit
func claimSlot(c *mcache, s *mspan, index, size uintptr) unsafe.Pointer {
	s.allocCache >>= (index + 1 - uintptr(s.freeindex)) % 64
	s.freeindex = uint16(index + 1)
	s.allocCount++
	c.nextSample -= int64(size)
	return unsafe.Pointer(s.startAddr + index*size)
}

//go:nosplit
func zeroSlot(s *mspan, x unsafe.Pointer, size uintptr) {
	if size <= 64 || s.needzero != 0 {
		memclrNoHeapPointers(x, size)
	}
}

// The span's bitmap has one bit for each word, so a slot's bits can lie in two of its words.
//
//go:nosplit
func describeSlot(s *mspan, index, size, pointers uintptr) {
	bitmap := s.startAddr + pageSize - unsafe.Sizeof(spanInlineMarkBits{}) - pageSize/64
	words := size / goarch.PtrSize
	first := index * words
	at, shift := (*[2]uintptr)(unsafe.Pointer(bitmap+first/64*goarch.PtrSize)), first%64
	at[0] = at[0]&^(lowBits(words)<<shift) | pointers<<shift
	if words&(words-1) != 0 && shift+words > 64 {
		at[1] = at[1]&^(lowBits(words)>>(-shift%64)) | pointers>>(-shift%64)
	}
}

// From 1 to 64 of them.
//
//go:nosplit
func lowBits(count uintptr) uintptr {
	return ^uintptr(0) >> (-count % 64)
}

// While the collector marks, a new object counts as marked and scanned.
//
//go:nosplit
func publishSlot(s *mspan, index, size uintptr) {
	publicationBarrier()
	if !writeBarrier.enabled {
		s.freeIndexForScan = uint16(index + 1)
		return
	}
	rarely()
	gp := getg()
	gp.gcAssistBytes -= int64(size)
	gp.m.p.ptr().gcw.bytesMarked += uint64(size)

	// Slots of one word have a single bit each, outside the span.
	marked := (*uint8)(add(unsafe.Pointer(s.gcmarkBits), index/8))
	scanned := marked
	if size > goarch.PtrSize {
		bits := s.startAddr + pageSize - unsafe.Sizeof(spanInlineMarkBits{}) + index/8
		marked = (*uint8)(unsafe.Pointer(bits + unsafe.Offsetof(spanInlineMarkBits{}.marks)))
		scanned = (*uint8)(unsafe.Pointer(bits + unsafe.Offsetof(spanInlineMarkBits{}.scans)))
	}
	// No other thread has a bit to set in these bytes if each of their slots is done with, free, or this one.
	own := uint8(1) << (index % 8)
	if free := uint8(s.allocCache << (index%8 + 1)); *marked&*scanned|free|own == 0xff {
		*scanned |= own
		*marked |= own
	} else {
		atomic.Or8(scanned, own)
		atomic.Or8(marked, own)
	}
	arena, page := mheap_.arenas[0][arenaIndex(s.startAddr)%(1<<arenaL2Bits)], s.startAddr/pageSize%pagesPerArena
	if bit := uint8(1) << (page % 8); arena.pageMarks[page/8]&bit == 0 {
		atomic.Or8(&arena.pageMarks[page/8], bit)
	}
}

// The compiler takes a path that calls this to be rare.
//
//go:nosplit
func rarely() {}
