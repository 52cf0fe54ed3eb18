// Compiled as part of package internal/runtime/maps.
//
// A key of up to 16 bytes is two words here. It is hashed by two multiplications with random keys, as the runtime
// hashes on processors without AES, and compared without a call. Every caller of the AES hashes gets these in their
// place, so all code agrees on where a key belongs.

package maps

import (
	"internal/abi"
	"unsafe"
)

const (
	shortBytes = 16
	// The smallest page of any target.
	pageBytes = 4096
	// The mask of a key's bytes starts that many bytes before the zeros.
	shortMasks = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
)

// A shortKey is padded with zeros.
type shortKey struct{ low, high, size uintptr }

// Reading past a key's end cannot fault while it stays in the page.
func isFarFromPageEnd(key string) bool {
	return uintptr(unsafe.Pointer(unsafe.StringData(key)))%pageBytes <= pageBytes-shortBytes
}

func isShort(key string) bool {
	return uint(len(key)-1) < shortBytes && isFarFromPageEnd(key) && UseAeshash
}

func words(text string, offset int) *[2]uintptr {
	return (*[2]uintptr)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), offset))
}

func readShort(key string) shortKey {
	mask := words(shortMasks, shortBytes-len(key))
	return shortKey{words(key, 0)[0] & mask[0], words(key, 0)[1] & mask[1], uintptr(len(key))}
}

// The other key has the same length.
func (k shortKey) equals(key string) bool {
	other := readShort(key)
	return (other.low^k.low)|(other.high^k.high) == 0
}

func (k shortKey) hash(seed uintptr) uintptr {
	return mix(m5^k.size, mix(k.low^hashkey[1], k.high^seed^hashkey[0]))
}

func memHashAESFast(p unsafe.Pointer, seed, size uintptr) uintptr {
	if size-1 >= shortBytes {
		return memHashAES(p, seed, size)
	}
	key := unsafe.String((*byte)(p), size)
	if !isFarFromPageEnd(key) {
		rarely()
		return hashAtPageEnd(key, seed)
	}
	return readShort(key).hash(seed)
}

//go:noinline
func hashAtPageEnd(key string, seed uintptr) uintptr {
	var padded [2]uintptr
	copy((*[shortBytes]byte)(unsafe.Pointer(&padded))[:], key)
	return shortKey{padded[0], padded[1], uintptr(len(key))}.hash(seed)
}

func memHash32AESFast(key uint32, seed uintptr) uintptr { return memHash32Fallback(key, seed) }

func memHash64AESFast(key uint64, seed uintptr) uintptr { return memHash64Fallback(key, seed) }

// A map of up to eight keys is one group, and comparing them takes less time than a hash. Vacant slots hold the empty
// string.
func (k shortKey) scan(typ *abi.MapType, group groupReference) (slot uintptr, found, decided bool) {
	for full := ^uint64(*group.ctrls()) & bitsetMSB; full != 0; full >>= 8 {
		if stored := *(*string)(group.key(typ, slot)); uintptr(len(stored)) == k.size {
			if !isFarFromPageEnd(stored) {
				rarely()
				return 0, false, false
			}
			if k.equals(stored) {
				return slot, true, true
			}
		}
		slot++
	}
	return 0, false, true
}

// probe looks at the first candidate in the first group, which settles most searches of a table.
func (k shortKey) probe(typ *abi.MapType, group groupReference, hash uintptr) (slot uintptr, found, decided bool) {
	candidates := group.ctrls().matchH2(h2(hash))
	if candidates == 0 {
		return 0, false, group.ctrls().matchEmpty() != 0
	}
	slot = candidates.first()
	stored := *(*string)(group.key(typ, slot))
	if uintptr(len(stored)) != k.size || !isFarFromPageEnd(stored) || !k.equals(stored) {
		rarely()
		return 0, false, false
	}
	return slot, true, true
}

func (t *table) firstGroup(typ *abi.MapType, hash uintptr) groupReference {
	return t.groups.group(typ, makeProbeSeq(h1(hash), t.groups.lengthMask).offset)
}

//go:linkname findString runtime.mapaccess2_faststrFast
func findString(typ *abi.MapType, m *Map, key string) (unsafe.Pointer, bool) {
	if m == nil || m.used == 0 {
		return unsafe.Pointer(&zeroVal), false
	}
	if m.writing == 0 && isShort(key) {
		k := readShort(key)
		if m.dirLen == 0 {
			group := groupReference{m.dirPtr}
			if slot, found, decided := k.scan(typ, group); found {
				return group.elem(typ, slot), true
			} else if decided {
				return unsafe.Pointer(&zeroVal), false
			}
		} else {
			hash := k.hash(m.seed)
			group := m.directoryAt(m.directoryIndex(hash)).firstGroup(typ, hash)
			if slot, found, decided := k.probe(typ, group, hash); found {
				return group.elem(typ, slot), true
			} else if decided {
				return unsafe.Pointer(&zeroVal), false
			}
		}
	}
	rarely()
	return runtime_mapaccess2_faststr(typ, m, key)
}

//go:linkname assignString runtime.mapassign_faststrFast
func assignString(typ *abi.MapType, m *Map, key string) unsafe.Pointer {
	if m != nil && m.writing == 0 && isShort(key) {
		m.writing ^= 1
		if m.dirPtr == nil {
			rarely()
			m.growToSmall(typ)
		}
		group, slot, isPlaced := m.place(typ, readShort(key))
		if isPlaced {
			// An equal key is replaced too: it may be part of a larger string, which it would keep alive.
			*(*string)(group.key(typ, slot)) = key
		}
		if m.writing == 0 {
			fatal("concurrent map writes")
		}
		m.writing ^= 1
		if isPlaced {
			return group.elem(typ, slot)
		}
	}
	rarely()
	return runtime_mapassign_faststr(typ, m, key)
}

// place finds the key's slot, or marks a vacant one as its own. It gives up where the map may have to grow.
func (m *Map) place(typ *abi.MapType, k shortKey) (groupReference, uintptr, bool) {
	if m.dirLen == 0 {
		group := groupReference{m.dirPtr}
		slot, found, decided := k.scan(typ, group)
		if found || !decided || m.used == abi.MapGroupSlots {
			return group, slot, found
		}
		return group, m.fill(group, k.hash(m.seed)), true
	}
	hash := k.hash(m.seed)
	t := m.directoryAt(m.directoryIndex(hash))
	group := t.firstGroup(typ, hash)
	slot, found, decided := k.probe(typ, group, hash)
	if found || !decided || t.growthLeft == 0 {
		return group, slot, found
	}
	t.used++
	t.growthLeft--
	return group, m.fill(group, hash), true
}

func (m *Map) fill(group groupReference, hash uintptr) uintptr {
	slot := group.ctrls().matchEmpty().first()
	group.ctrls().set(slot, ctrl(h2(hash)))
	m.used++
	return slot
}

// The compiler takes a path that calls this to be rare.
func rarely() {}
