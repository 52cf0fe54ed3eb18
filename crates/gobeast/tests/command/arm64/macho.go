// Prints what two Mach-O executables of one program must have in common, and checks their relocations.
package main

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
)

const dyldInfoOnly = 0x80000022

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rebases gives the address of each word that the loader moves along with the program.
func rebases(opcodes []byte, segments []*macho.Segment) (addresses []uint64) {
	reader, at := bytes.NewReader(opcodes), uint64(0)
	number := func() uint64 { return must(binary.ReadUvarint(reader)) }
	rebase := func(count uint64) {
		for range count {
			addresses, at = append(addresses, at), at+8
		}
	}
	for reader.Len() > 0 {
		switch opcode := must(reader.ReadByte()); opcode >> 4 {
		case 0, 1:
		case 2:
			at = segments[opcode&15].Addr + number()
		case 3:
			at += number()
		case 5:
			rebase(uint64(opcode & 15))
		default:
			panic(fmt.Sprintf("rebase opcode %#x", opcode))
		}
	}
	return addresses
}

func main() {
	file, image := must(macho.Open(os.Args[1])), must(os.ReadFile(os.Args[1]))
	fmt.Println(file.Cpu, file.Type, file.Flags, must(file.ImportedLibraries()))
	var segments []*macho.Segment
	var opcodes []byte
	for _, load := range file.Loads {
		word := func(index int) uint32 { return file.ByteOrder.Uint32(load.Raw()[4*index:]) }
		fmt.Printf("command %#x\n", word(0))
		if segment, ok := load.(*macho.Segment); ok {
			segments = append(segments, segment)
			fmt.Println(segment.Name, segment.Prot, segment.Flag)
		} else if word(0) == dyldInfoOnly {
			opcodes = image[word(2):][:word(3)]
		}
	}
	for _, section := range file.Sections {
		fmt.Println(section.Seg, section.Name, section.Flags)
	}
	holder := func(address uint64) *macho.Segment {
		for _, segment := range segments[1:] {
			if address-segment.Addr <= segment.Memsz-1 {
				return segment
			}
		}
		return nil
	}

	rebased, places := map[uint64]bool{}, map[string]bool{}
	for _, address := range rebases(opcodes, segments) {
		rebased[address], places["rebased in "+holder(address).Name] = true, true
	}
	symbols := map[uint64]bool{}
	for _, symbol := range file.Symtab.Syms {
		symbols[symbol.Value] = symbol.Sect != 0
	}
	for _, section := range file.Sections {
		// In these, two numbers side by side can look like an address.
		if section.Offset == 0 || slices.Contains([]string{"__text", "__gopclntab", "__go_type"}, section.Name) {
			continue
		}
		data := must(section.Data())
		for at := 0; at+8 <= len(data); at += 8 {
			if symbols[file.ByteOrder.Uint64(data[at:])] && !rebased[section.Addr+uint64(at)] {
				places["the address of a symbol is not rebased in "+section.Name] = true
			}
		}
	}
	fmt.Println(slices.Sorted(maps.Keys(places)))
}
